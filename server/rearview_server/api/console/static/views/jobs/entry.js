// One job: a row that opens on what it made.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { count, dayAndClock, label, number } from "../../format.js";
import { memoryLink, memoryRow, rowList } from "../../memory/rows.js";
import { linkTo } from "../../route.js";
import { notice } from "../../widgets/notices.js";
import { section } from "../../widgets/page.js";
import { inParts } from "../../widgets/paging.js";
import { disclosure, region } from "../../widgets/region.js";
import { badge, definitions, excerpt, longText, name, when } from "../../widgets/text.js";

/** @type {Record<string, string>} */
const TONES = { JOB_STATE_RUNNING: "blue", JOB_STATE_SUCCEEDED: "green", JOB_STATE_FAILED: "red" };

export function jobHeadings() {
  const titles = [
    "State",
    "Session",
    "Started by",
    "Passed over",
    "LLM tokens",
    "Took",
    "Accepted",
  ];
  const cells = titles.map((title) => h("span", {}, title));
  return h("div", { class: "job-headings", "aria-hidden": "true" }, h("span", "job-row", cells));
}

/**
 * @param {string} namespace
 * @param {Api.Job} job
 * @param {boolean} isOpen
 * @param {(isOpen: boolean) => void} toggled
 */
export function jobEntry(namespace, job, isOpen, toggled) {
  const retry = job.retry_time
    ? ["Next try ", when(job.retry_time), "."]
    : "It will not be tried again.";
  const row = h(
    "span",
    "job-row",
    h("span", {}, badge(label(job.state), TONES[job.state])),
    job.session_id ? name(job.session_id) : h("span", "muted", "Every session"),
    h("span", {}, job.automatic ? "The server" : "A caller"),
    figure(job.passed_over.length, "passed over"),
    figure(job.tokens_used, "LLM tokens"),
    h("span", {}, duration(job)),
    when(job.create_time),
    job.error &&
      h(
        "span",
        "job-error",
        excerpt(job.error),
        h(
          "span",
          "muted",
          job.failed_attempts > 0 && [count(job.failed_attempts, "failed attempt"), ". ", retry],
        ),
      ),
  );
  const load = async (/** @type {AbortSignal} */ signal) =>
    results((await call("get_job", { namespace, id: job.id }, signal)).job ?? job);
  const entry = disclosure(row, () => region(load).element);
  entry.open = isOpen;
  entry.firstElementChild?.setAttribute("data-key", `job:${job.id}`);
  entry.firstElementChild?.addEventListener("click", () => toggled(!entry.open));
  return entry;
}

/** @param {Api.Job} job */
function results(job) {
  const made = inParts(job.memories, (memory) => memoryRow(memory));
  const session = job.session_id;
  const facts = definitions([
    ["Error", job.error && longText(job.error)],
    ["Next try", job.retry_time && dayAndClock(job.retry_time)],
    [
      "Session",
      session && h("a", { class: "chip", href: linkTo("sessions", { session }) }, name(session)),
    ],
    ["Accepted", job.create_time && dayAndClock(job.create_time)],
    ["Ended", job.finish_time && dayAndClock(job.finish_time)],
    ["Id", h("span", "identifier", name(job.id))],
  ]);
  const nothing = h("p", "muted", job.finish_time ? "Nothing that still exists." : "Nothing yet.");
  return [
    section("Made or changed", made.length > 0 ? rowList(made) : nothing),
    job.truncated && notice("info", "Some of its memories are too large to list here."),
    section(
      "Passed over",
      job.passed_over.length > 0 && rowList(inParts(job.passed_over, passedOver)),
    ),
    section("Details", facts),
  ];
}

/** @param {Api.Job["passed_over"][number]} item */
function passedOver({ reason, session_id, importance, source_ids }) {
  const details = h(
    "span",
    "details",
    session_id && name(session_id),
    importance !== undefined && h("span", {}, `importance ${importance.toFixed(2)}`),
    source_ids.slice(0, 8).map((id, at) => memoryLink(id, "link", `Turn ${at + 1}`)),
  );
  return h(
    "div",
    "trace-item",
    badge("Passed over"),
    h("span", "memory-body", h("span", "reason", excerpt(reason)), details),
  );
}

/**
 * @param {number | string} value
 * @param {string} unit For a screen reader, which has no column to go by.
 */
function figure(value, unit) {
  if (Number(value) === 0) return h("span", { class: "muted", "aria-hidden": "true" }, "–");
  return h("span", {}, number(value), h("span", "spoken", ` ${unit}`));
}

/** @param {Api.Job} job */
function duration({ create_time, finish_time }) {
  if (!create_time || !finish_time) return "";
  const milliseconds = Date.parse(finish_time) - Date.parse(create_time);
  return milliseconds < 1000
    ? `${milliseconds} ms`
    : `${number((milliseconds / 1000).toFixed(1))} s`;
}
