// Everything about one memory, beside whichever view is open.

import { call, failedWith } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { go } from "../route.js";
import { codeBlock } from "../widgets/code.js";
import { iconButton } from "../widgets/controls.js";
import { emptyState } from "../widgets/notices.js";
import { section } from "../widgets/page.js";
import { disclosure, region } from "../widgets/region.js";
import { longText } from "../widgets/text.js";
import { actions } from "./actions.js";
import { conflictCard } from "./conflict-card.js";
import { evidence, fields, metadata, parts, usage } from "./fields.js";
import { history } from "./history.js";
import { conflictsOf, supersededBy } from "./relatives.js";
import { kindBadge, memoryRow, rowList, stateBadges } from "./rows.js";
import { rowOfId, sourceTree } from "./sources.js";

/**
 * @param {string} namespace
 * @param {string} id
 */
export function memoryPanel(namespace, id) {
  const close = iconButton("close", "Close", () => go({ memory: "" }), {
    class: "button square bare panel-close",
  });
  const load = (/** @type {AbortSignal} */ signal) =>
    content(namespace, id, signal).catch((error) => {
      if (!failedWith(error, "MEMORY_NOT_FOUND")) throw error;
      return emptyState("trash", "No such memory", "It has been deleted, or the link is mistyped.");
    });
  return [close, region(load).element];
}

/**
 * @param {string} namespace
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function content(namespace, id, signal) {
  const request = { namespace, id, include_sources: true, include_history: true };
  const reply = await call("get", request, signal);
  const { memory } = reply;
  if (!memory) return null;
  const successor = memory.superseded_by && rowList(rowOfId(namespace, memory.superseded_by));
  return [
    h("header", "panel-header", h("h2", {}, kindBadge(memory.kind)), stateBadges(memory)),
    h(
      "div",
      "panel-body",
      h("div", "panel-text", longText(memory.text)),
      actions(namespace, memory),
      parts(memory),
      section("Superseded by", successor),
      region((signal) => relatives(namespace, memory, signal)).element,
      section("Sources", sourceTree(namespace, reply)),
      section("Evidence", evidence(memory)),
      section("History", history(namespace, memory, reply)),
      section("Usage", usage(memory, reply.usage)),
      section("Details", fields(memory)),
      section("Metadata", metadata(memory)),
      disclosure("Vector", () => region((signal) => vector(namespace, id, signal)).element),
    ),
  ];
}

/**
 * @param {string} namespace
 * @param {Api.Memory} memory
 * @param {AbortSignal} signal
 */
async function relatives(namespace, memory, signal) {
  const [conflicts, earlier] = await Promise.all([
    conflictsOf(namespace, [memory], signal),
    supersededBy(namespace, memory, signal),
  ]);
  return [
    section("Conflicts", conflicts.map(conflictCard)),
    section("Supersedes", earlier.length > 0 && rowList(earlier.map((fact) => memoryRow(fact)))),
  ];
}

/**
 * @param {string} namespace
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function vector(namespace, id, signal) {
  const { memory } = await call("get", { namespace, id, include_vector: true }, signal);
  if (!memory?.vector.length) return h("p", "muted", "It has none.");
  const text = `[${memory.vector.join(", ")}]`;
  return codeBlock(count(memory.vector.length, "dimension"), text, longText(text, 200));
}
