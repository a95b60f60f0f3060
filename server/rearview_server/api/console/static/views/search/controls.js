// The query, and the plan to search it by.

import { h } from "../../dom.js";
import { percent } from "../../format.js";
import { LAYERS } from "../../memory/layers.js";
import { numberParam } from "../../route.js";
import { form, inlineField, segmented, select, textInput } from "../../widgets/controls.js";
import { icon } from "../../widgets/icons.js";
import { toneOfSignal } from "./hits.js";

const PLANS = [
  { value: "", label: "Default plan" },
  { value: "weighted", label: "Weighted sub-queries" },
];
const SUB_QUERIES = [
  { type: "vector", title: "Vector", weight: 0.5, hint: "The query, by meaning" },
  { type: "keyword", title: "Keyword", weight: 0.3, hint: "The query, by its words" },
  { type: "entity", title: "Entity", weight: 0.2, hint: "The entities in the query" },
];

/**
 * @param {URLSearchParams} params
 * @param {(isSubmitted: boolean) => void} changed
 */
export function searchControls(params, changed) {
  let plan = params.get("plan") === "weighted" ? "weighted" : "";
  const query = textInput(params.get("q") ?? "", {
    "aria-label": "Query",
    placeholder: "Ask as an agent would, in English or Chinese",
  });
  const layer = select(
    LAYERS.map(({ name, title }) => [name, title]),
    params.get("layer") ?? "",
  );
  const limit = select(
    ["10", "25", "50", "100"].map((each) => [each, each]),
    params.get("limit") ?? "",
  );
  const rows = SUB_QUERIES.map((each) => subQueryRow(each, params));
  const weighted = h(
    "div",
    { class: "sub-queries", hidden: !plan },
    rows.map((row) => row.element),
  );

  function showShares() {
    const total = rows.reduce((sum, row) => sum + row.weight.valueAsNumber, 0);
    for (const { weight, share } of rows) {
      weight.style.setProperty("--share", weight.value);
      const part = weight.valueAsNumber;
      share.textContent = part ? `${part.toFixed(2)} · ${percent(part / total)}` : "off";
    }
  }

  const oninput = (/** @type {InputEvent} */ event) => {
    showShares();
    // Half-typed pinyin is no query.
    if (!event.isComposing) changed(false);
  };
  const choosePlan = (/** @type {string} */ chosen) => {
    plan = chosen;
    weighted.hidden = !plan;
    changed(true);
  };
  const element = form(
    { class: "card console-form", role: "search", oninput, oncompositionend: oninput },
    () => changed(true),
    h("div", "query-bar", icon("search"), query, h("button", "button primary", "Search")),
    h(
      "div",
      "toolbar",
      segmented("Plan", PLANS, plan, choosePlan),
      h("div", "toolbar-end", inlineField("Layer", layer), inlineField("Limit", limit)),
    ),
    weighted,
  );
  showShares();

  return {
    element,

    /** @returns {import("../../route.js").Params} */
    params: () => ({
      q: query.value,
      plan,
      layer: layer.value,
      limit: limit.selectedIndex > 0 && limit.value,
      ...Object.fromEntries(
        rows.flatMap(({ type, text, weight }) => [
          [type, plan && text.value],
          [`${type}_weight`, plan && weight.value],
        ]),
      ),
    }),

    /** @returns {Api.Request<"search"> | null} Null while there is nothing to look for. */
    request() {
      const { kinds } = LAYERS[layer.selectedIndex];
      const rest = { filter: kinds.length ? { kinds } : undefined, limit: Number(limit.value) };
      if (!plan) return query.value.trim() ? { query: query.value, ...rest } : null;
      const queries = rows.flatMap(({ type, text, weight }) => {
        const own = text.value.trim();
        const sought = type === "entity" && own ? { entity: own } : { text: own || query.value };
        return own || query.value.trim() ? [{ type, ...sought, weight: weight.valueAsNumber }] : [];
      });
      return queries.some(({ weight }) => weight > 0) ? { queries, ...rest } : null;
    },
  };
}

/**
 * @param {(typeof SUB_QUERIES)[number]} subQuery
 * @param {URLSearchParams} params
 */
function subQueryRow({ type, title, weight: fallback, hint }, params) {
  const text = textInput(params.get(type) ?? "", {
    "aria-label": `${title} text`,
    placeholder: hint,
  });
  const value = numberParam(params, `${type}_weight`, { fallback, min: 0, max: 1 });
  const range = { type: "range", min: 0, max: 1, step: 0.05, value };
  const weight = h("input", { ...range, class: "slider", "aria-label": `${title} weight` });
  const share = h("span", "share");
  const props = { class: "sub-query", "data-tone": toneOfSignal(type) };
  const element = h("div", props, h("span", "swatch", title), text, weight, share);
  return { type, text, weight, share, element };
}
