// The trace of a session as a timeline, with a tally of what has happened up to the current step.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { count, day, label, number } from "../../format.js";
import { emptyState, notice } from "../../widgets/notices.js";
import { section } from "../../widgets/page.js";
import { region } from "../../widgets/region.js";
import { eventEntry, toneOfEffect, toneOfEvent } from "./events.js";
import { player } from "./player.js";

const AT_A_TIME = 200;
const TALLIED = ["STORED", "MERGED", "PASSED_OVER", "SUPERSEDED", "RETRIEVED"].map(
  (effect) => `EFFECT_${effect}`,
);
const TRUNCATED =
  "The trace does not reach back to the start of this namespace: it is full, or the server keeps none (--trace-events). The memories are all listed below.";

/**
 * @param {string} namespace
 * @param {string} session Empty for all activity.
 * @param {() => Child} memories Lists the session's memories, for when the trace lacks some.
 */
export function replay(namespace, session, memories) {
  let wanted = AT_A_TIME;
  const loadEarlier = () => {
    wanted += AT_A_TIME;
    reload();
  };
  const { element, reload } = region(async (signal) => {
    const { events, earlier, truncated } = await latestEvents(namespace, session, wanted, signal);
    const more =
      earlier > 0 &&
      notice(
        "info",
        `The replay starts after ${count(earlier, "earlier event")}.`,
        h("button", { class: "button", onclick: loadEarlier }, "Load earlier"),
      );
    const hint = "Writes, retrievals and Reflect jobs show here as they happen.";
    return [
      truncated && notice("warning", TRUNCATED),
      more,
      events.length > 0 && timeline(events, session),
      events.length === 0 && !truncated && emptyState("sessions", "Nothing to replay", hint),
      truncated && section("Memories", memories()),
    ];
  });
  return element;
}

/**
 * @param {string} namespace
 * @param {string} session_id
 * @param {number} wanted
 * @param {AbortSignal} signal
 */
async function latestEvents(namespace, session_id, wanted, signal) {
  const request = { namespace, session_id, newest_first: true, page_size: AT_A_TIME };
  let reply = await call("list_trace", request, signal);
  const events = [...reply.events];
  while (reply.next_page_token && events.length < wanted) {
    reply = await call("list_trace", { ...request, page_token: reply.next_page_token }, signal);
    events.push(...reply.events);
  }
  const earlier = reply.next_page_token ? reply.total_size - events.length : 0;
  return { events: events.reverse(), earlier, truncated: reply.truncated };
}

/**
 * @param {Api.TraceEvent[]} events
 * @param {string} session
 */
function timeline(events, session) {
  const days = events.map(({ time }) => day(time ?? ""));
  const entries = events.map((event, at) =>
    eventEntry(event, session, days[at] === days[at - 1] ? "" : days[at]),
  );
  const figures = TALLIED.map(() => h("dd"));
  const tiles = TALLIED.map((effect, at) =>
    h("div", { "data-tone": toneOfEffect(effect) }, h("dt", {}, label(effect)), figures[at]),
  );

  /** @param {number} step How many events have happened. */
  function showUpTo(step) {
    for (const [at, entry] of entries.entries()) entry.classList.toggle("ahead", at >= step);
    for (const [at, effect] of TALLIED.entries()) {
      figures[at].textContent = number(tally(events.slice(0, step), effect));
    }
  }

  showUpTo(events.length);
  const controls = player(events.map(toneOfEvent), (step) => {
    showUpTo(step);
    for (const [at, entry] of entries.entries())
      entry.ariaCurrent = at === step - 1 ? "step" : null;
    entries[step - 1].scrollIntoView({ block: "nearest" });
  });
  return [h("div", "card deck", h("dl", "tallies", tiles), controls), h("ol", "timeline", entries)];
}

/**
 * @param {Api.TraceEvent[]} events
 * @param {string} effect
 */
function tally(events, effect) {
  const listed = events.flatMap(({ items }) => items).filter((item) => item.effect === effect);
  const unlisted = events.reduce((sum, event) => sum + event.omitted_count, 0);
  return listed.length + (effect === "EFFECT_RETRIEVED" ? unlisted : 0);
}
