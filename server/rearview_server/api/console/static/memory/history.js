// The versions of a memory, and what each one changed.

import { call } from "../api.js";
import { h } from "../dom.js";
import { inParts } from "../widgets/paging.js";
import { disclosure, region } from "../widgets/region.js";
import { badge, longText, when } from "../widgets/text.js";
import { differences } from "./editable.js";

/**
 * @param {string} namespace
 * @param {Api.Memory} newest
 * @param {Api.Reply<"get">} reply With the versions before `newest`.
 * @returns {Child}
 */
export function history(namespace, newest, { history: earlier, truncated }) {
  const versions = [newest, ...earlier];
  const oldest = versions[versions.length - 1];
  const hasMore = truncated && Number(oldest.version) > 1;
  if (earlier.length === 0 && !hasMore) return null;
  const loadMore = async (/** @type {AbortSignal} */ signal) => {
    const paging = { include_history: true, history_before_version: oldest.version };
    const reply = await call("get", { namespace, id: oldest.id, ...paging }, signal);
    return history(namespace, oldest, reply);
  };
  // The oldest of a truncated reply waits for the version that it is compared with.
  const shown = [...(hasMore ? versions.slice(0, -1) : versions).entries()];
  return [
    inParts(shown, ([at, memory]) => version(memory, versions.at(at + 1))),
    hasMore && disclosure("Earlier versions", () => region(loadMore).element),
  ];
}

/**
 * @param {Api.Memory} before
 * @param {Api.Memory} after
 * @param {(path: string) => Child} [mark] Goes beside the title of a field.
 */
export function changeList(before, after, mark) {
  return differences(before, after).map(({ path, title, was, is }) =>
    h(
      "div",
      "change",
      h("span", "muted", title, mark?.(path)),
      was && h("del", {}, longText(was, 400)),
      is && h("ins", {}, longText(is, 400)),
    ),
  );
}

/**
 * @param {Api.Memory} memory
 * @param {Api.Memory | undefined} before
 */
function version(memory, before) {
  return h(
    "div",
    "version",
    h("div", "details", badge(`Version ${memory.version}`), when(memory.update_time)),
    before ? changeList(before, memory) : longText(memory.text, 400),
  );
}
