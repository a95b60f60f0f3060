// The Reflect jobs of a namespace.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { label } from "../../format.js";
import { go, remember } from "../../route.js";
import { segmented } from "../../widgets/controls.js";
import { icon } from "../../widgets/icons.js";
import { emptyState } from "../../widgets/notices.js";
import { page, section } from "../../widgets/page.js";
import { pagedRegion } from "../../widgets/paging.js";
import { region, reloadAll } from "../../widgets/region.js";
import { jobEntry, jobHeadings } from "./entry.js";
import { askToReflect } from "./reflect.js";

const STATES = ["", "pending", "running", "succeeded", "failed"];
const POLL_MILLISECONDS = 1500;

/** @param {import("../../route.js").Route} route */
export function jobsView({ namespace, params }) {
  const state = STATES.find((each) => each === params.get("state")) ?? "";
  const linked = params.get("job") ?? "";
  const open = new Set([linked]);

  /** @param {Api.Job} job */
  const entry = (job) =>
    jobEntry(namespace, job, open.has(job.id), (isOpen) => {
      open[isOpen ? "add" : "delete"](job.id);
      remember({ job: [...open].at(-1) ?? "" });
    });

  /** A link may name a job that is on another page, or is no longer kept. */
  function linkedJob() {
    const load = async (/** @type {AbortSignal} */ signal) => {
      const { job } = await call("get_job", { namespace, id: linked }, signal);
      return job && h("div", "card rows jobs", entry(job));
    };
    return section("The linked job", region(load).element);
  }

  const jobs = pagedRegion(async (page_token, signal) => {
    const request = { namespace, state: state || undefined, page_size: 50, page_token };
    const list = () => call("list_jobs", request, signal);
    const reply = await list();
    const { jobs: listed, total_size, next_page_token } = reply;
    // Drawn again only on a change, so that what is open can be read in peace.
    const poll = async () => {
      const latest = jobs.element.isConnected && (await list().catch(() => undefined));
      if (signal.aborted || !jobs.element.isConnected) return;
      if (JSON.stringify(latest) === JSON.stringify(reply)) setTimeout(poll, POLL_MILLISECONDS);
      else reloadAll();
    };
    if (listed.some(isUnderWay)) setTimeout(poll, POLL_MILLISECONDS);
    const hint =
      "A job distils turns into summaries, facts, patterns and experiences. One starts after enough turns, or when you ask.";
    const content = [
      linked && !page_token && !listed.some(({ id }) => id === linked) && linkedJob(),
      listed.length
        ? h("div", "card rows jobs", jobHeadings(), listed.map(entry))
        : emptyState("jobs", state ? `No ${state} jobs` : "No jobs yet", hint),
    ];
    return { content, size: listed.length, total: total_size, next: next_page_token };
  });

  const choices = STATES.map((value) => ({ value, label: label(value) || "All" }));
  const filter = segmented("State", choices, state, (chosen) => go({ state: chosen, job: "" }));
  const onclick = () => askToReflect(namespace);
  const action = h("button", { class: "button primary", onclick }, icon("spark"), "Reflect");
  const about = "What Reflect made, what it passed over, and what went wrong";
  return page({ title: "Jobs", about, action }, h("div", "toolbar", filter), jobs.element);
}

/** @param {Api.Job} job */
function isUnderWay({ state, retry_time }) {
  return state === "JOB_STATE_PENDING" || state === "JOB_STATE_RUNNING" || Boolean(retry_time);
}
