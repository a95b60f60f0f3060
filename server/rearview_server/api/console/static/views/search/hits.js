// The hits of a search, each with its score taken apart.

import { h } from "../../dom.js";
import { conflictBadge } from "../../memory/conflict-card.js";
import { memoryRow } from "../../memory/rows.js";

/** Signals of one family share a colour. The default plan's set may change, so any other is grey. */
const FAMILIES = {
  violet: ["vector", "nearby_vector"],
  blue: ["keyword", "words", "all_terms"],
  sky: ["nearby_words", "earlier_words", "answers_question"],
  green: ["entity", "speaker"],
  amber: ["date", "date_mentioned", "recency"],
  pink: ["gives_time", "gives_name", "gives_amount"],
  teal: ["feedback", "current", "latest_rival"],
};
// Neighbours of one family are told apart by their strength.
const STRENGTHS = [1, 0.7, 0.45];

/** @param {string} name */
export function toneOfSignal(name) {
  return Object.entries(FAMILIES).find(([, names]) => names.includes(name))?.[0] ?? "grey";
}

/**
 * @param {Api.Hit[]} hits
 * @param {Api.Conflict[]} conflicts
 */
export function hitList(hits, conflicts) {
  const lengths = hits.map(({ signals }) => total(signals.filter(({ share }) => share > 0)));
  // Sub-queries score up to 1, and on that scale a slider's effect shows.
  const scale = Math.max(1, ...lengths);
  const entries = hits.map(({ memory, score, signals }, position) =>
    h(
      "li",
      "hit",
      h("span", "rank", position + 1),
      memory && memoryRow(memory, conflictBadge(memory, conflicts)),
      breakdown(signals, scale),
      h("span", { class: "score", title: "Score" }, score.toFixed(3)),
    ),
  );
  return h("ol", "card rows", entries);
}

/**
 * @param {Api.Signal[]} signals
 * @param {number} scale The share that fills the bar.
 */
function breakdown(signals, scale) {
  const order = Object.values(FAMILIES).flat();
  const place = (/** @type {Api.Signal} */ { name, share }) =>
    share < 0 ? order.length + 1 : order.includes(name) ? order.indexOf(name) : order.length;
  const sorted = signals.toSorted((one, other) => place(one) - place(other));
  const gains = sorted.filter(({ share }) => share > 0);
  const segments = gains.map((signal) => h("span", look(signal, { width: signal.share / scale })));
  // What counts against it is struck off the end, so that the solid part is as long as the score.
  const from = Math.max(0, total(signals)) / scale;
  const width = total(gains) / scale - from;
  const struck =
    gains.length < signals.length &&
    width > 1e-9 &&
    h("i", { "data-tone": "red", vars: { from, width } });
  const legend = sorted.map((signal) =>
    h(
      "span",
      { ...look(signal), class: "swatch" },
      signal.name.replaceAll("_", " "),
      h("b", {}, signal.share.toFixed(3).replace("-", "−")),
    ),
  );
  const bar = h("div", { class: "bar", "aria-hidden": "true" }, segments, struck);
  return h("div", "breakdown", bar, h("div", "legend", legend));
}

/**
 * @param {Api.Signal} signal
 * @param {Record<string, number>} [vars]
 */
function look({ name, share, raw_score }, vars) {
  const family = Object.values(FAMILIES).find((names) => names.includes(name)) ?? [name];
  return {
    "data-tone": share < 0 ? "red" : toneOfSignal(name),
    "data-against": share < 0,
    title: `${name}: ${share.toFixed(3)} of the score, from a raw ${raw_score.toFixed(3)}`,
    vars: { ...vars, strength: share < 0 ? 1 : STRENGTHS[family.indexOf(name)] },
  };
}

/** @param {Api.Signal[]} signals */
function total(signals) {
  return signals.reduce((sum, { share }) => sum + share, 0);
}
