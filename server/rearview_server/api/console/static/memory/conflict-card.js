import { h } from "../dom.js";
import { icon } from "../widgets/icons.js";
import { badge, excerpt, name, when } from "../widgets/text.js";
import { claimLine, memoryLink } from "./rows.js";

/**
 * @param {Api.Memory} memory
 * @param {Api.Conflict[]} conflicts
 */
export function conflictBadge(memory, conflicts) {
  const hasRival = conflicts.some(({ memories }) => memories.some(({ id }) => id === memory.id));
  return hasRival && badge([icon("conflicts"), "Conflict"], "red");
}

/**
 * The sides of a conflict, the last said first.
 * @param {Api.Conflict} conflict
 */
export function conflictCard({ memories }) {
  const problem = memories.at(0)?.experience?.problem;
  const title = problem ? "Rival solutions" : "Rival preferences";
  return h(
    "article",
    "card conflict",
    h("header", {}, icon("conflicts"), h("strong", {}, title), problem && name(problem)),
    h("div", "sides", memories.map(side)),
  );
}

/**
 * @param {Api.Memory} memory
 * @param {number} position
 */
function side(memory, position) {
  const { track } = memory;
  const reports = track ? track.helpful_count + track.unhelpful_count : 0;
  return memoryLink(
    memory.id,
    "conflict-side",
    excerpt(memory.experience?.solution || memory.text),
    memory.claim && claimLine(memory.claim),
    h(
      "span",
      "details",
      position === 0 && badge("Latest", "accent"),
      when(memory.evidence.at(-1)?.event_time ?? memory.event_time),
      track && reports > 0 && h("span", {}, `helped ${track.helpful_count} of ${reports} times`),
    ),
  );
}
