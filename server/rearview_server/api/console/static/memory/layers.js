// The kinds of memory, in layers from the most distilled to the raw.

export const LAYERS = [
  { name: "", title: "All", holds: "Every layer", tone: "accent", kinds: [] },
  { name: "core", title: "Core", holds: "Persona, rules", tone: "amber", kinds: ["KIND_CORE"] },
  { name: "pattern", title: "Pattern", holds: "Habits", tone: "violet", kinds: ["KIND_PATTERN"] },
  {
    name: "entity",
    title: "Entity",
    holds: "Facts, preferences",
    tone: "teal",
    kinds: ["KIND_FACT", "KIND_PREFERENCE"],
  },
  {
    name: "summary",
    title: "Summary",
    holds: "Summaries, experiences",
    tone: "blue",
    kinds: ["KIND_SUMMARY", "KIND_EXPERIENCE"],
  },
  {
    name: "raw",
    title: "Raw",
    holds: "Turns, notes",
    tone: "grey",
    kinds: ["KIND_TURN", "KIND_NOTE"],
  },
];

/** @type {string[]} */
export const KINDS = LAYERS.flatMap((layer) => layer.kinds);

/** @type {Api.Filter} */
export const IN_ANY_STATE = {
  include_archived: true,
  include_superseded: true,
  include_expired: true,
};

/** @param {string} kind */
export function toneOf(kind) {
  return LAYERS.find((layer) => layer.kinds.some((each) => each === kind))?.tone ?? "grey";
}
