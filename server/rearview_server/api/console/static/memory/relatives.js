// Finds what no field of a memory names: its rivals, and the facts that it superseded.

import { ApiError, call } from "../api.js";
import { start } from "../format.js";
import { IN_ANY_STATE } from "./layers.js";

// An allergy is a fact, and rivals a liking.
const RIVAL_KINDS = [["KIND_PREFERENCE", "KIND_FACT"], ["KIND_EXPERIENCE"]];

/**
 * The conflicts in which these memories take a side. Search reports the rivals of its hits, so each
 * memory is looked for by its own words.
 * @param {string} namespace
 * @param {Api.Memory[]} memories
 * @param {AbortSignal} signal
 * @returns {Promise<Api.Conflict[]>}
 */
export async function conflictsOf(namespace, memories, signal) {
  const sides = memories.filter((memory) => rivalKinds(memory) && memory.state === "STATE_ACTIVE");
  if (sides.length === 0) return [];
  const searches = sides.map((memory) => ({
    queries: [{ type: "keyword", text: wordsOf(memory) }],
    filter: { kinds: rivalKinds(memory) },
    limit: 3,
  }));
  const { results } = await call("batch_search", { namespace, searches }, signal);
  return distinct(
    results.flatMap(({ response, failure }, position) => {
      if (failure) throw new ApiError(failure.reason, failure.message);
      const isOwn = (/** @type {Api.Memory} */ rival) => rival.id === sides[position].id;
      return response?.conflicts.filter((conflict) => conflict.memories.some(isOwn)) ?? [];
    }),
  );
}

/**
 * Each side finds the same conflict.
 * @param {Api.Conflict[]} conflicts
 */
export function distinct(conflicts) {
  const keyOf = (/** @type {Api.Conflict} */ { memories }) =>
    JSON.stringify(memories.map(({ id }) => id).sort());
  return [...new Map(conflicts.map((conflict) => [keyOf(conflict), conflict])).values()];
}

/**
 * @param {string} namespace
 * @param {Api.Memory} fact
 * @param {AbortSignal} signal
 */
export async function supersededBy(namespace, fact, signal) {
  if (fact.kind !== "KIND_FACT" || !fact.claim) return [];
  const { subject, attribute } = fact.claim;
  const queries = [
    { type: "entity", entity: start(subject, 64) },
    { type: "keyword", text: start(`${attribute} ${subject}`, 500) },
  ];
  const filter = { ...IN_ANY_STATE, kinds: ["KIND_FACT"] };
  const { hits } = await call("search", { namespace, queries, filter, limit: 200 }, signal);
  return hits.flatMap(({ memory }) => (memory?.superseded_by === fact.id ? [memory] : []));
}

/** @param {Api.Memory} memory */
function rivalKinds(memory) {
  return RIVAL_KINDS.find((kinds) => kinds.includes(memory.kind));
}

/** @param {Api.Memory} memory */
function wordsOf({ text, claim, experience }) {
  const parts = [text, claim?.subject, claim?.attribute, claim?.value, experience?.problem];
  return parts.map((part) => start(part ?? "", 400)).join(" ");
}
