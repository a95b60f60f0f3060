// What each section of a context cost, what it holds and what it left out.

import { h } from "../../dom.js";
import { number, percent } from "../../format.js";
import { memoryRow, rowList } from "../../memory/rows.js";
import { rowOfId } from "../../memory/sources.js";
import { section } from "../../widgets/page.js";
import { inParts } from "../../widgets/paging.js";
import { disclosure } from "../../widgets/region.js";
import { badge } from "../../widgets/text.js";
import { FRAME, SECTIONS } from "./sections.js";

/**
 * @param {string} namespace
 * @param {Api.Reply<"build_context">} context
 */
export function budgetUse(namespace, context) {
  const { sections, tokens, max_tokens: budget } = context;
  const frame = Math.max(0, tokens - sections.reduce((sum, part) => sum + part.tokens, 0));

  /** @type {(tone: string, used: number) => Child} */
  const segment = (tone, used) =>
    used > 0 && h("span", { "data-tone": tone, vars: { width: used / budget } });

  /** @type {(look: typeof FRAME, used: number, omitted?: number) => Child} */
  const line = ({ title, tone }, used, omitted = 0) => [
    h("span", { class: "swatch", "data-tone": tone }, title),
    omitted > 0 && badge(`${number(omitted)} left out`, "orange"),
    h("span", "tokens", number(used)),
    h("span", "share", percent(used / budget)),
  ];

  const total = h(
    "div",
    "budget-total",
    h(
      "p",
      {},
      h("strong", {}, number(tokens)),
      ` of ${number(budget)} tokens`,
      h("span", {}, percent(Math.floor((100 * tokens) / budget) / 100)),
    ),
    h(
      "div",
      { class: "bar", "aria-hidden": "true" },
      sections.map((part) => segment(SECTIONS[part.kind].tone, part.tokens)),
      segment(FRAME.tone, frame),
    ),
  );
  const rows = sections.map((part) =>
    disclosure(line(SECTIONS[part.kind], part.tokens, part.omitted_count), () =>
      contents(namespace, context, part),
    ),
  );
  return h(
    "div",
    "card rows budget",
    total,
    rows,
    frame > 0 && h("div", "frame", line(FRAME, frame)),
  );
}

/**
 * @param {string} namespace
 * @param {Api.Reply<"build_context">} context
 * @param {Api.ContextSection} part
 */
function contents(namespace, { memories }, part) {
  const included = inParts(
    memories.filter((held) => held.section === part.kind),
    ({ memory, number: citation, cut, confidence }) => {
      const marks = [
        citation > 0 && badge(`[${citation}]`),
        cut && badge("Cut", "orange"),
        confidence > 0 && badge(`Confidence ${confidence.toFixed(2)}`),
      ];
      return h("div", {}, memory && memoryRow(memory, marks));
    },
  );
  const omitted = inParts(part.omitted_ids, (id) => rowOfId(namespace, id), 8, 20);
  if (included.length + omitted.length === 0) return h("p", "muted", "It cites no memory.");
  return [
    section("Included", included.length > 0 && rowList(included)),
    section("Left out, for want of room", omitted.length > 0 && rowList(omitted)),
  ];
}
