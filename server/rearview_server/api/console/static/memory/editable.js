// The fields that a caller can set, each as the text of a control and back again.

import { JsonText } from "../api.js";
import { json, label } from "../format.js";
import { KINDS } from "./layers.js";

/**
 * @typedef {object} Editable
 * @property {string} path Its path in an update mask.
 * @property {string} title
 * @property {"line" | "prose" | "json" | "share" | "time" | "flag" | string[]} form
 *   An array gives the values of an enum.
 * @property {boolean} [isList] Then `form` is that of each item.
 */

const ROLES = ["UNSPECIFIED", "USER", "ASSISTANT", "TOOL", "SYSTEM"].map((role) => `ROLE_${role}`);

/** @type {Editable[]} */
export const EDITABLE = [
  { path: "text", title: "Text", form: "prose" },
  { path: "claim.subject", title: "Subject", form: "line" },
  { path: "claim.attribute", title: "Attribute", form: "line" },
  { path: "claim.value", title: "Value", form: "line" },
  { path: "experience.problem", title: "Problem", form: "prose" },
  { path: "experience.solution", title: "Solution", form: "prose" },
  { path: "experience.symptoms", title: "Symptoms", form: "prose", isList: true },
  { path: "experience.decisions", title: "Decisions", form: "prose", isList: true },
  { path: "experience.pitfalls", title: "Pitfalls", form: "prose", isList: true },
  { path: "kind", title: "Kind", form: KINDS },
  { path: "session_id", title: "Session", form: "line" },
  { path: "importance", title: "Importance", form: "share" },
  { path: "speaker", title: "Speaker", form: "line" },
  { path: "role", title: "Role", form: ROLES },
  { path: "event_time", title: "Happened", form: "time" },
  { path: "expire_time", title: "Expires", form: "time" },
  { path: "tags", title: "Tags", form: "line", isList: true },
  { path: "entities", title: "Entities", form: "line", isList: true },
  { path: "metadata", title: "Metadata", form: "json" },
];

/** @type {Editable[]} Not in the editor, but a version may differ in them. */
const ALSO_VERSIONED = [
  { path: "state", title: "State", form: [] },
  { path: "pinned", title: "Pinned", form: "flag" },
  { path: "claim.additive", title: "Additive", form: "flag" },
  { path: "source_ids", title: "Sources", form: "line", isList: true },
];

/**
 * @param {Api.Memory} memory
 * @param {Editable} field
 * @returns {string}
 */
export function textOf(memory, { path, form, isList }) {
  const value = valueAt(memory, path);
  if (form === "flag") return value ? "Yes" : "No";
  if (value === undefined || value === null) return "";
  // Indented, or an item of two lines would read as two items.
  if (isList)
    return value.map((/** @type {string} */ it) => it.replaceAll("\n", "\n  ")).join("\n");
  if (form === "json") return Object.keys(value).length ? json(value) : "";
  if (form === "share") return String(Number(value.toFixed(3)));
  if (form === "time") return localTime(new Date(value));
  return value;
}

/**
 * @param {Api.Memory} memory
 * @param {Editable} field A list.
 * @returns {string[]}
 */
export function itemsOf(memory, { path }) {
  return valueAt(memory, path) ?? [];
}

/**
 * The part of an Update that sets these fields. An undefined value clears its field.
 * @param {[Editable, string | string[]][]} changes
 */
export function updateOf(changes) {
  /** @type {Record<string, any>} */
  const memory = {};
  for (const [field, typed] of changes) {
    const [name, part] = field.path.split(".");
    const value = Array.isArray(typed) ? typed : parse(field, typed);
    memory[name] = part ? { ...memory[name], [part]: value } : value;
  }
  return { memory, update_mask: changes.map(([{ path }]) => path) };
}

/**
 * @param {Api.Memory} before
 * @param {Api.Memory} after
 */
export function differences(before, after) {
  return [...EDITABLE, ...ALSO_VERSIONED].flatMap((field) => {
    const [was, is] = [before, after].map((memory) => {
      const text = textOf(memory, field);
      return Array.isArray(field.form) ? label(text) : text;
    });
    return was === is ? [] : [{ path: field.path, title: field.title, was, is }];
  });
}

/**
 * @param {Editable} field
 * @param {string} text
 */
function parse({ form, title }, text) {
  if (form === "share") return text ? Number(text) : undefined;
  if (form === "time") return text ? new Date(text).toISOString() : undefined;
  if (form !== "json") return text;
  try {
    return text.trim() ? new JsonText(text) : undefined;
  } catch (error) {
    throw new Error(`${title} is not valid JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * @param {Api.Memory} memory
 * @param {string} path
 * @returns {any}
 */
function valueAt(memory, path) {
  return path.split(".").reduce((/** @type {any} */ part, key) => part?.[key], memory);
}

/**
 * As a datetime-local input takes it.
 * @param {Date} time
 */
function localTime(time) {
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, "2025-01-01T00:00:00".length);
}
