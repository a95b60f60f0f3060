// The fields of a memory, as the panel shows them.

import { h } from "../dom.js";
import { dateRange, dayAndClock, json, label, percent, times } from "../format.js";
import { linkTo } from "../route.js";
import { codeBlock, copyButton } from "../widgets/code.js";
import { section } from "../widgets/page.js";
import { inParts } from "../widgets/paging.js";
import { definitions, excerpt, longText, meter, name, when } from "../widgets/text.js";
import { memoryLink, roleOf } from "./rows.js";

/** @param {Api.Memory} memory */
export function parts({ claim, experience, summary_parts: summary }) {
  return [
    claim &&
      section(
        "Claim",
        definitions([
          ["Subject", prose(claim.subject)],
          ["Attribute", prose(claim.attribute)],
          ["Value", prose(claim.value)],
          ["Additive", claim.additive && "Yes: it joins the other values"],
        ]),
      ),
    experience &&
      section(
        "Experience",
        definitions([
          ["Problem", prose(experience.problem)],
          ["Symptoms", bullets(experience.symptoms)],
          ["Decisions", bullets(experience.decisions)],
          ["Solution", prose(experience.solution)],
          ["Pitfalls", bullets(experience.pitfalls)],
        ]),
      ),
    summary &&
      section(
        "Parts",
        definitions([
          ["Requests", bullets(summary.requests)],
          ["Facts", bullets(summary.facts)],
          ["Open items", bullets(summary.open_items)],
          ["Preferences", bullets(summary.preferences)],
        ]),
      ),
  ];
}

/**
 * @param {Api.Memory} memory
 * @param {Api.Usage | undefined} used
 */
export function usage({ importance, track }, used) {
  const uses = Number(used?.use_count ?? 0);
  const reports = track && `${track.helpful_count} helpful, ${track.unhelpful_count} not`;
  return definitions([
    [
      "Retrieved",
      uses
        ? [label(times(uses)), uses > 1 ? ", the last " : ", ", when(used?.last_use_time)]
        : "Never",
    ],
    ["Weight", used && meter(used.weight)],
    ["Importance", importance !== undefined && meter(importance)],
    [
      "Success rate",
      track && meter(track.success_rate, `${percent(track.success_rate)} · ${reports}`),
    ],
    ["Archives", used?.archive_time && [when(used.archive_time), ", unless it is used"]],
  ]);
}

/** @param {Api.Memory} memory */
export function fields(memory) {
  const session = memory.session_id;
  const reflector = memory.reflector === "REFLECTOR_LLM" ? "the LLM" : "rule";
  return definitions([
    ["Id", h("span", "identifier", name(memory.id), copyButton("id", memory.id))],
    ["Session", session && chip(session, linkTo("sessions", { session }))],
    ["Speaker", memory.speaker && name(memory.speaker)],
    ["Role", roleOf(memory)],
    ["Tags", chips(memory.tags, (tag) => linkTo("memories", { tag }))],
    ["Entities", chips(memory.entities, (start) => linkTo("graph", { start, entity: start }))],
    ["Speaks of", memory.dates.map(dateRange).join(", ")],
    ["Happened", moment(memory.event_time)],
    ["Superseded", moment(memory.supersede_time)],
    ["Expires", moment(memory.expire_time)],
    ["Stored", moment(memory.create_time)],
    ["Updated", moment(memory.update_time)],
    ["Time zone", memory.time_zone],
    [
      "Made by",
      memory.reflector === "REFLECTOR_UNSPECIFIED" ? "A caller" : `Reflect, by ${reflector}`,
    ],
    ["State", label(memory.state)],
    ["Version", memory.version],
    ["Mentions", mentions(memory)],
  ]);
}

/** @param {Api.Memory} memory */
export function evidence(memory) {
  if (memory.evidence_count < 2) return null;
  const occasions = inParts(memory.evidence, ({ event_time, source_id, text }) =>
    h(
      "div",
      "occasion",
      h("span", "muted", moment(event_time)),
      source_id ? memoryLink(source_id, "link", "Source") : h("span", "muted", "Written"),
      text && excerpt(text),
    ),
  );
  return [h("p", {}, `Seen ${times(memory.evidence_count)}.`), occasions];
}

/** @param {Api.Memory} memory */
export function metadata(memory) {
  const isSet = Object.keys(memory.metadata ?? {}).length > 0;
  return isSet && codeBlock("JSON", json(memory.metadata));
}

/** @param {Api.Memory} memory */
function mentions({ entity_links }) {
  return inParts(entity_links, ({ entity, source_ids }) => {
    const links = source_ids.slice(0, 10).map((id, at) => memoryLink(id, "link", `[${at + 1}]`));
    return h("div", "chips", name(entity), links);
  });
}

/** @param {string | undefined} time */
function moment(time) {
  return time && h("time", { datetime: time }, dayAndClock(time));
}

/** @param {string} text */
function prose(text) {
  return text && longText(text, 600);
}

/** @param {string[]} lines */
function bullets(lines) {
  const items = inParts(lines, (line) => h("div", "bullet", prose(line)));
  return items.length > 0 && items;
}

/**
 * @param {string} text
 * @param {string} href
 */
function chip(text, href) {
  return h("a", { class: "chip", href }, name(text));
}

/**
 * @param {string[]} texts
 * @param {(text: string) => string} hrefOf
 */
function chips(texts, hrefOf) {
  const drawn = inParts(texts, (text) => chip(text, hrefOf(text)), 12);
  return drawn.length > 0 && h("div", "chips", drawn);
}
