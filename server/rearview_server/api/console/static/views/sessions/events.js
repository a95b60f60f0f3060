// One event of the trace, and what it did to each memory.

import { h } from "../../dom.js";
import { clock, label, memoryCount, number, times } from "../../format.js";
import { memoryLink, roleOf } from "../../memory/rows.js";
import { linkTo } from "../../route.js";
import { icon } from "../../widgets/icons.js";
import { inParts } from "../../widgets/paging.js";
import { badge, excerpt, name } from "../../widgets/text.js";

/** @type {Record<string, import("../../widgets/icons.js").Icon>} */
const ICONS = {
  ACTION_WRITE: "plus",
  ACTION_UPDATE: "edit",
  ACTION_DELETE: "trash",
  ACTION_FEEDBACK: "star",
  ACTION_REFLECT: "spark",
  ACTION_ARCHIVE: "archive",
  ACTION_SEARCH: "search",
  ACTION_BUILD_CONTEXT: "context",
  ACTION_CHAT: "chat",
  ACTION_EXPLORE: "graph",
};

/** @type {Record<string, string>} An event takes the colour of the first of these that it has. */
const TONES = {
  EFFECT_DELETED: "red",
  EFFECT_SUPERSEDED: "orange",
  EFFECT_MERGED: "violet",
  EFFECT_CHANGED: "teal",
  EFFECT_RESTORED: "teal",
  EFFECT_STORED: "green",
  EFFECT_RETRIEVED: "blue",
  EFFECT_HELPED: "amber",
  EFFECT_DID_NOT_HELP: "red",
};

/** @param {string} effect */
export function toneOfEffect(effect) {
  return TONES[effect] ?? "grey";
}

/** @param {Api.TraceEvent} event */
export function toneOfEvent({ items }) {
  const effects = new Set(items.map(({ effect }) => effect));
  return toneOfEffect(Object.keys(TONES).find((effect) => effects.has(effect)) ?? "");
}

/**
 * @param {Api.TraceEvent} event
 * @param {string} session The one that is replayed.
 * @param {string} newDay The date, for the first event of a day.
 */
export function eventEntry(event, session, newDay) {
  const { action, query, session_id, job_id, items, omitted_count, time = "" } = event;
  const elsewhere =
    session_id && session_id !== session
      ? h(
          "a",
          { class: "chip", href: linkTo("sessions", { session: session_id }) },
          icon("chat"),
          name(session_id),
        )
      : session && !session_id && h("span", "muted", "outside any session");
  const heading = h(
    "div",
    "event-heading",
    h("strong", {}, label(action)),
    query && h("q", {}, name(query)),
    elsewhere,
    job_id && h("a", { class: "link", href: linkTo("jobs", { job: job_id }) }, "Job"),
    h("time", { datetime: time }, newDay && `${newDay}, `, clock(time)),
  );
  const rows = [
    inParts(items, itemRow, 6),
    items.length === 0 && h("p", "gone", "Nothing came of it."),
    omitted_count > 0 && h("p", "gone", `And ${memoryCount(omitted_count)} more, not listed.`),
  ];
  const marker = h(
    "span",
    { class: "marker", "data-tone": toneOfEvent(event) },
    icon(ICONS[action] ?? "info"),
  );
  return h("li", {}, marker, heading, h("div", "card rows", rows));
}

/** @param {Api.TraceItem} item */
function itemRow(item) {
  const { effect, memory_id, namespace, related_ids } = item;
  const isOurs = Boolean(memory_id) && !namespace;
  const uses = Number(item.use_count);
  const relation = effect === "EFFECT_SUPERSEDED" ? "Newer fact" : "Turn";
  const details = h(
    "span",
    "details",
    item.kind !== "KIND_UNSPECIFIED" && h("span", {}, label(item.kind)),
    item.speaker ? name(item.speaker) : roleOf(item),
    item.importance !== undefined && h("span", {}, `importance ${item.importance.toFixed(2)}`),
    isOurs && uses > 0 && h("span", {}, `retrieved ${times(uses)}`),
    isOurs && uses === 0 && h("span", "unused", "never retrieved"),
    related_ids
      .slice(0, 5)
      .map((id, at) => memoryLink(id, "link", relation, related_ids.length > 1 && ` ${at + 1}`)),
    related_ids.length > 5 && h("span", {}, `+${number(related_ids.length - 5)}`),
  );
  return h(
    "div",
    "trace-item",
    badge(label(effect), toneOfEffect(effect)),
    h(
      "span",
      "memory-body",
      subject(item),
      item.reason && h("span", "reason", excerpt(item.reason)),
      details,
    ),
    item.score !== undefined &&
      h("span", { class: "score", title: "Score" }, item.score.toFixed(2)),
  );
}

/** @param {Api.TraceItem} item */
function subject({ memory_id: memory, namespace: ns, excerpt: text, deleted }) {
  if (deleted) return h("span", "muted", "A memory that has since been deleted");
  if (ns) {
    const href = linkTo("memories", { ns, memory });
    return h("a", { class: "link with-icon", href }, "A memory of the shared namespace", name(ns));
  }
  return memory ? memoryLink(memory, "subject", excerpt(text)) : text && excerpt(text);
}
