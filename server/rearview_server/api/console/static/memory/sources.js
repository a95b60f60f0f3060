// Drills down from a memory to those that it came from, and on to theirs.

import { call, failedWith } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { inParts } from "../widgets/paging.js";
import { disclosure, region } from "../widgets/region.js";
import { name } from "../widgets/text.js";
import { memoryRow } from "./rows.js";

/**
 * @param {string} namespace
 * @param {Api.Reply<"get">} reply With its sources.
 * @returns {Child}
 */
export function sourceTree(namespace, { memory, sources }) {
  if (!memory?.source_ids.length) return null;
  const loaded = new Map(sources.map((source) => [source.id, source]));
  const branches = inParts(memory.source_ids, (id) => {
    // One that the reply lacks was deleted, or too large for it.
    const source = loaded.get(id);
    return source ? branch(namespace, source) : rowOfId(namespace, id, branch);
  });
  return h("div", "card rows", branches);
}

/**
 * The row of a memory of which only the id is at hand.
 * @param {string} namespace
 * @param {string} id
 * @param {(namespace: string, memory: Api.Memory) => Child} draw
 */
export function rowOfId(namespace, id, draw = (_, memory) => memoryRow(memory)) {
  return region(async (signal) => {
    try {
      const { memory } = await call("get", { namespace, id }, signal);
      return memory && draw(namespace, memory);
    } catch (error) {
      if (!failedWith(error, "MEMORY_NOT_FOUND")) throw error;
      return h("p", "gone", name(id), " no longer exists.");
    }
  }).element;
}

/**
 * @param {string} namespace
 * @param {Api.Memory} source
 */
function branch(namespace, source) {
  const load = async (/** @type {AbortSignal} */ signal) => {
    const request = { namespace, id: source.id, include_sources: true };
    return sourceTree(namespace, await call("get", request, signal));
  };
  const { length } = source.source_ids;
  const deeper =
    length > 0 && disclosure(`From ${count(length, "source")}`, () => region(load).element);
  return h("div", "branch", memoryRow(source), deeper);
}
