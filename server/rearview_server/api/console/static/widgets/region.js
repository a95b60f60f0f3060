// A part of the page that loads by itself, and shows that it is loading or has failed.

import { ApiError } from "../api.js";
import { fill, h } from "../dom.js";
import { errorState } from "./notices.js";

/**
 * @param {(signal: AbortSignal) => Promise<Child>} load
 * @param {{quiet?: boolean}} [options] A quiet one shows nothing while it loads, or if it fails.
 */
export function region(load, { quiet = false } = {}) {
  const lines = [1, 2, 3].map(() => h("span"));
  const skeleton = h("div", { class: "skeleton", role: "img", "aria-label": "Loading" }, lines);
  const element = h("div", { class: "region", onreload: () => reload() }, !quiet && skeleton);
  let latest = new AbortController();

  /**
   * What is shown stays until the new content comes. Only the latest load is ever shown.
   * @param {number} delay Milliseconds to wait first, in case another follows.
   */
  async function reload(delay = 0) {
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    element.ariaBusy = "true";
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    // The view may have been left meanwhile.
    if (signal.aborted || (delay && !element.isConnected)) return;
    const content = await load(signal).catch((error) => {
      if (!signal.aborted && !(error instanceof ApiError)) reportError(error);
      return !quiet && errorState(error, reloadAll);
    });
    if (signal.aborted) return;
    if (content !== element.firstChild) fill(element, content);
    element.ariaBusy = "false";
  }

  // After the caller has finished building what `load` reads.
  element.ariaBusy = "true";
  queueMicrotask(reload);
  return { element, reload };
}

/** Loads everything on the page again. A region inside another is made anew by that one. */
export function reloadAll() {
  for (const element of document.querySelectorAll(".region:not(.region .region)")) {
    element.dispatchEvent(new Event("reload"));
  }
}

/**
 * A disclosure whose content is made when it is first opened.
 * @param {Child} summary
 * @param {() => Child} make
 */
export function disclosure(summary, make) {
  const details = h("details", "disclosure", h("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(h("div", "disclosed", make())), {
    once: true,
  });
  return details;
}
