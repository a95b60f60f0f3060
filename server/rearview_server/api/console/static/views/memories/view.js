// Browses a namespace by layer.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { number } from "../../format.js";
import { LAYERS } from "../../memory/layers.js";
import { memoryListing } from "../../memory/listing.js";
import { draftsOf, go, linkTo, linkWith } from "../../route.js";
import { firstWrite } from "../../widgets/code.js";
import {
  inlineField,
  sessionSuggestions,
  TYPING_PAUSE,
  textInput,
  toggle,
} from "../../widgets/controls.js";
import { emptyState } from "../../widgets/notices.js";
import { page } from "../../widgets/page.js";
import { region } from "../../widgets/region.js";

/** @typedef {Api.Request<"list"> & {namespace: string}} Listing */

/** @param {import("../../route.js").Route} route */
export function memoriesView({ namespace, params }) {
  const layer = LAYERS.find(({ name }) => name === params.get("layer")) ?? LAYERS[0];
  const typed = { session: params.get("session") ?? "", tag: params.get("tag") ?? "" };

  /** @type {(kinds: string[]) => Listing} */
  const listing = (kinds) => ({
    namespace,
    newest_first: true,
    never_retrieved: params.has("unused"),
    filter: {
      kinds,
      session_id: typed.session,
      tags_all: typed.tag ? [typed.tag] : [],
      include_archived: params.has("archived"),
      include_superseded: params.has("superseded"),
      include_expired: params.has("expired"),
    },
  });

  function whenEmpty() {
    if (typed.session || typed.tag || params.has("unused")) {
      const href = linkTo("memories", { layer: layer.name });
      const clear = h("a", { class: "button", href }, "Clear the filters");
      return emptyState("search", "Nothing matches", "No memory passes these filters.", clear);
    }
    if (layer.name) {
      const origin = ["core", "raw"].includes(layer.name)
        ? "Agents write these themselves."
        : "Reflect makes these from turns and notes.";
      return emptyState("memories", `Nothing in the ${layer.title} layer`, origin);
    }
    const hint = "Write one, or include those that are archived, superseded or expired.";
    return emptyState("memories", "No current memories", hint, firstWrite(namespace));
  }

  const cards = LAYERS.map((each) => layerCard(each, each === layer, () => listing(each.kinds)));
  const memories = memoryListing(() => listing(layer.kinds), whenEmpty);
  const drafts = draftsOf(() => typed);

  // In place, and as it is typed: drawing anew on leaving the input would swallow that click.
  const [session, tag] = /** @type {const} */ (["session", "tag"]).map((name) => {
    const oninput = () => {
      typed[name] = input.value;
      drafts.note();
      for (const card of cards) card.refresh();
      memories.restart(TYPING_PAUSE);
    };
    const onchange = () => drafts.submit();
    const input = textInput(typed[name], {
      placeholder: "Any",
      "data-key": name,
      oninput,
      onchange,
    });
    return input;
  });
  return page(
    { title: "Memories", about: "What the agent knows, from distilled to raw" },
    h(
      "nav",
      { class: "layers", "aria-label": "Layers" },
      cards.map(({ element }) => element),
    ),
    filters(params, [
      inlineField("Session", session),
      sessionSuggestions(session, namespace),
      inlineField("Tag", tag),
    ]),
    memories.element,
  );
}

/**
 * @param {(typeof LAYERS)[number]} layer
 * @param {boolean} isCurrent
 * @param {() => Listing} listing
 */
function layerCard(layer, isCurrent, listing) {
  const total = async (/** @type {AbortSignal} */ signal) =>
    number((await call("list", { ...listing(), page_size: 1 }, signal)).total_size);
  const counter = region(total, { quiet: true });
  const href = () => linkWith({ layer: layer.name, memory: "" });
  const element = h(
    "a",
    {
      class: "layer",
      href: href(),
      "aria-current": isCurrent && "true",
      "data-tone": layer.tone,
      "data-key": `layer:${layer.name}`,
    },
    h("span", "layer-title", layer.title),
    counter.element,
    h("span", "layer-holds", layer.holds),
  );
  const refresh = () => {
    element.href = href();
    counter.reload(TYPING_PAUSE);
  };
  return { element, refresh };
}

/**
 * @param {URLSearchParams} params
 * @param {Child} inputs
 */
function filters(params, inputs) {
  /** @type {(title: string, name: string) => Child} */
  const flag = (title, name) => toggle(title, params.has(name), (isOn) => go({ [name]: isOn }));
  return h(
    "div",
    { class: "toolbar", role: "group", "aria-label": "Filters" },
    inputs,
    flag("Never retrieved", "unused"),
    h(
      "div",
      { class: "toolbar-end", role: "group", "aria-label": "Include" },
      h("span", "muted", "Include"),
      flag("Archived", "archived"),
      flag("Superseded", "superseded"),
      flag("Expired", "expired"),
    ),
  );
}
