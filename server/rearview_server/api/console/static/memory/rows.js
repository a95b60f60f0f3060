// A memory in a list. Wherever one is shown, it opens the panel.

import { h } from "../dom.js";
import { count, label, times } from "../format.js";
import { currentRoute, go, linkWith } from "../route.js";
import { icon } from "../widgets/icons.js";
import { badge, excerpt, name, when } from "../widgets/text.js";
import { toneOf } from "./layers.js";

/**
 * @param {string} id
 * @param {string} className
 * @param {Child[]} children
 */
export function memoryLink(id, className, ...children) {
  // The view may have changed the address since this link was drawn.
  const onclick = (/** @type {MouseEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ memory: id });
  };
  const props = {
    class: className,
    href: linkWith({ memory: id }),
    "data-key": `memory:${id}`,
    "aria-current": currentRoute().params.get("memory") === id && "true",
    onclick,
  };
  return h("a", props, children);
}

/** @param {string} id */
export function markOpenMemory(id) {
  for (const link of document.querySelectorAll("a[data-key^='memory:']")) {
    link.ariaCurrent = link.getAttribute("data-key") === `memory:${id}` ? "true" : null;
  }
}

/**
 * @param {Api.Memory} memory
 * @param {Child} [marks] Further badges.
 */
export function memoryRow(memory, marks) {
  const details = h(
    "span",
    "details",
    stateBadges(memory),
    marks,
    memory.speaker ? name(memory.speaker) : memory.kind === "KIND_TURN" && roleOf(memory),
    memory.session_id && h("span", "with-icon", icon("chat"), name(memory.session_id)),
    memory.tags.slice(0, 4).map((tag) => h("span", "tag", name(tag))),
    memory.tags.length > 4 && h("span", {}, `+${memory.tags.length - 4}`),
    memory.source_ids.length > 0 && h("span", {}, count(memory.source_ids.length, "source")),
    memory.evidence_count > 1 && h("span", {}, `seen ${times(memory.evidence_count)}`),
  );
  return memoryLink(
    memory.id,
    memory.state === "STATE_ACTIVE" ? "memory-row" : "memory-row retired",
    kindBadge(memory.kind),
    h("span", "memory-body", excerpt(memory.text), details),
    when(memory.event_time),
  );
}

/** @param {Child} rows */
export function rowList(rows) {
  return h("div", "card rows", rows);
}

/** @param {string} kind */
export function kindBadge(kind) {
  return h("span", { class: "badge kind", "data-tone": toneOf(kind) }, label(kind));
}

/** @param {Api.Memory} memory */
export function stateBadges(memory) {
  const hasExpired = memory.expire_time && Date.parse(memory.expire_time) <= Date.now();
  return [
    memory.pinned && badge([icon("pin"), "Pinned"], "accent"),
    memory.state === "STATE_SUPERSEDED" && badge("Superseded", "orange"),
    memory.state === "STATE_ARCHIVED" && badge("Archived"),
    hasExpired && badge("Expired"),
  ];
}

/** @param {{role: string}} speaker */
export function roleOf({ role }) {
  return role !== "ROLE_UNSPECIFIED" && h("span", {}, label(role));
}

/** @param {Api.Claim} claim */
export function claimLine({ subject, attribute, value }) {
  return h("span", "claim", name(subject), h("span", "attribute", name(attribute)), name(value));
}
