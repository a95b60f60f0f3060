/** @type {Record<string, {title: string, tone: string}>} */
export const SECTIONS = {
  SECTION_KIND_CORE: { title: "Core memory", tone: "amber" },
  SECTION_KIND_SUMMARY: { title: "Session summary", tone: "blue" },
  SECTION_KIND_TURNS: { title: "Latest turns", tone: "violet" },
  SECTION_KIND_ENTITIES: { title: "Entities", tone: "teal" },
  SECTION_KIND_MEMORIES: { title: "Relevant memories", tone: "pink" },
  SECTION_KIND_EXPERIENCES: { title: "Reference cases", tone: "green" },
};

/** The text that belongs to no section. */
export const FRAME = { title: "Fence around the data", tone: "grey" };
