// The editor's controls. Each gives back what it was given, but for what is typed.

import { h } from "../dom.js";
import { label } from "../format.js";
import { field, iconButton, select, textInput } from "../widgets/controls.js";
import { keepLineEndings } from "../widgets/line-endings.js";
import { itemsOf, textOf } from "./editable.js";

/**
 * @typedef {import("./editable.js").Editable} Editable
 * @typedef {{element: HTMLElement, read: () => string | string[]}} Input
 */

const HUGE_WORD = 100_000;

/**
 * @param {Editable} editable
 * @param {Api.Memory} memory
 * @returns {Input}
 */
export function inputFor(editable, memory) {
  const { path, title, form, isList } = editable;
  const { element, read } = isList
    ? listInput(editable, itemsOf(memory, editable))
    : controlFor(form, textOf(memory, editable));
  const framed = isList ? element : field(title, element);
  framed.dataset.path = path;
  return { element: framed, read };
}

/**
 * A box for each item, since an item may hold line breaks. The last box is for a new one.
 * @param {Editable} editable
 * @param {string[]} items
 */
function listInput({ title, form }, items) {
  /** @type {Map<Element, () => string[]>} */
  const readers = new Map();

  /** @param {string} [item] */
  function row(item) {
    const { element: box, read } = controlFor(form, item ?? "");
    box.setAttribute("aria-label", title);
    if (item === undefined) box.setAttribute("placeholder", "Add");
    const remove = () => {
      const next = element.nextElementSibling?.firstElementChild;
      if (next instanceof HTMLElement) next.focus();
      element.remove();
      rows.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const oninput = () => element.nextElementSibling || rows.append(row());
    const button = iconButton("close", "Remove", remove, { class: "button square bare" });
    /** @type {HTMLElement} */
    const element = h("div", { class: "item", oninput }, box, button);
    readers.set(element, () => (read() === item || read().trim() ? [read()] : []));
    return element;
  }

  const rows = h("div", "items", [...items, undefined].map(row));
  const group = { class: "field", role: "group", "aria-label": title };
  return {
    element: h("div", group, h("span", {}, title), rows),
    read: () => [...rows.children].flatMap((each) => readers.get(each)?.() ?? []),
  };
}

/**
 * @param {Editable["form"]} form
 * @param {string} text
 * @returns {{element: HTMLElement, read: () => string}}
 */
function controlFor(form, text) {
  const line = lineControl(form, text);
  if (line) return { element: line, read: () => line.value };
  // A browser takes seconds to wrap a huge word.
  const wrap = text.split(/[^!-~]+/).some((word) => word.length > HUGE_WORD) && "off";
  const placeholder = form === "json" && '{"key": "value"}';
  const rows = form === "line" ? 2 : 4;
  const props = { class: form, wrap, dir: "auto", spellcheck: "false", placeholder, rows };
  const element = h("textarea", props);
  return { element, read: keepLineEndings(element, text) };
}

/**
 * None for what needs several lines: an input would drop the line breaks.
 * @param {Editable["form"]} form
 * @param {string} text
 */
function lineControl(form, text) {
  if (Array.isArray(form)) {
    return select(
      form.map((value) => [value, label(value)]),
      text,
    );
  }
  if (form === "share")
    return h("input", { type: "number", min: 0, max: 1, step: "any", value: text });
  if (form === "time") return h("input", { type: "datetime-local", step: 1, value: text });
  return form === "line" && !/[\r\n]/.test(text) ? textInput(text) : undefined;
}
