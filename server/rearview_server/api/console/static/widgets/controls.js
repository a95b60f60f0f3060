import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { icon } from "./icons.js";

/** Milliseconds after a keystroke, or a slider's move, before the server is asked. */
export const TYPING_PAUSE = 120;

/**
 * @param {import("./icons.js").Icon} picture
 * @param {string} title
 * @param {() => void} onclick
 * @param {Record<string, unknown>} [props]
 */
export function iconButton(picture, title, onclick, props = {}) {
  const named = { title, "aria-label": title, "data-key": title };
  const all = { class: "button square", type: "button", ...named, onclick, ...props };
  return h("button", all, icon(picture));
}

/**
 * One choice of a few.
 * @param {string} title
 * @param {{value: string, label: Child, title?: string}[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function segmented(title, choices, chosen, choose) {
  const buttons = choices.map((choice, position) =>
    h(
      "button",
      {
        type: "button",
        title: choice.title,
        "aria-label": choice.title,
        "aria-pressed": String(choice.value === chosen),
        "data-key": `${title}:${choice.value}`,
        onclick: () => {
          for (const [at, button] of buttons.entries()) button.ariaPressed = `${at === position}`;
          choose(choice.value);
        },
      },
      choice.label,
    ),
  );
  return h("div", { class: "segmented", role: "group", "aria-label": title }, buttons);
}

/**
 * @param {string} title
 * @param {boolean} isOn
 * @param {(isOn: boolean) => void} set
 */
export function toggle(title, isOn, set) {
  const onchange = () => set(box.checked);
  const box = h("input", { type: "checkbox", checked: isOn, "data-key": title, onchange });
  return h("label", "toggle", box, title);
}

/**
 * @param {string} value
 * @param {Record<string, unknown>} [props]
 */
export function textInput(value, props = {}) {
  const plain = { type: "text", dir: "auto", autocomplete: "off", spellcheck: "false" };
  return h("input", { ...plain, value, ...props });
}

/**
 * @param {[string, string][]} options Each value, and its label.
 * @param {string} chosen
 * @param {Record<string, unknown>} [props]
 */
export function select(options, chosen, props = {}) {
  const drawn = options.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", props, drawn);
}

/**
 * A control under its label.
 * @param {string} title
 * @param {Child} control
 */
export function field(title, control) {
  return h("label", "field", h("span", {}, title), control);
}

/**
 * A control that shares one frame with its label.
 * @param {string} title
 * @param {Child} control
 */
export function inlineField(title, control) {
  return h("label", "inline-field", h("span", {}, title), control);
}

/**
 * Has an input suggest the latest sessions. Put the result anywhere beside it.
 * @param {HTMLInputElement} input
 * @param {string} namespace
 */
export function sessionSuggestions(input, namespace) {
  const list = h("datalist", { id: `sessions-${Math.random().toString(36).slice(2)}` });
  input.setAttribute("list", list.id);
  const suggest = async () => {
    // The input works without them, and the view reports a server that is away.
    const page = await call("list_sessions", { namespace }).catch(() => undefined);
    fill(
      list,
      page?.sessions.map(({ id }) => h("option", { value: id })),
    );
  };
  input.addEventListener("focus", suggest, { once: true });
  return list;
}

/**
 * @param {Record<string, unknown>} props
 * @param {() => void} submit
 * @param {Child[]} children
 */
export function form(props, submit, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { ...props, onsubmit }, children);
}
