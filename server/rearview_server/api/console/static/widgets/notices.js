import { failedWith } from "../api.js";
import { h } from "../dom.js";
import { clip } from "../format.js";
import { iconButton } from "./controls.js";
import { icon } from "./icons.js";

const TONES = { info: "blue", warning: "amber", error: "red" };
const TOAST_MILLISECONDS = 6000;

// A screen reader announces what is added only to a region that was already there.
const toasts = h("div", { class: "toasts", role: "status" });
document.body.append(toasts);

/**
 * @param {keyof typeof TONES} level
 * @param {Child} message
 * @param {Child} [action]
 */
export function notice(level, message, action) {
  return h(
    "div",
    { class: "notice", "data-tone": TONES[level], role: level === "error" ? "alert" : "note" },
    icon(level === "info" ? "info" : "warning"),
    h("div", "notice-text", message),
    action,
  );
}

/** @param {string[]} messages */
export function warnings(messages) {
  const lines = messages.map((message) => h("p", {}, clip(message, 1000)));
  return lines.length > 0 && notice("warning", lines);
}

/** @param {unknown} error */
export function messageOf(error) {
  return clip(error instanceof Error ? error.message : String(error), 1000);
}

/**
 * @param {import("./icons.js").Icon} picture
 * @param {string} title
 * @param {Child} explanation
 * @param {Child} [action]
 */
export function emptyState(picture, title, explanation, action) {
  const emblem = h("span", "emblem", icon(picture));
  return h("div", "empty", emblem, h("h2", {}, title), h("p", {}, explanation), action);
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function errorState(error, retry) {
  const title = failedWith(error, "UNREACHABLE") ? "Cannot reach the server" : "That did not work";
  const button = h("button", { class: "button", onclick: retry }, icon("refresh"), "Try again");
  const state = emptyState("warning", title, messageOf(error), button);
  state.setAttribute("role", "alert");
  return state;
}

/**
 * A warning stays until it is dismissed: it tells of something left to do.
 * @param {string} message
 * @param {"info" | "warning" | "error"} level
 */
export function toast(message, level = "info") {
  const mark = icon(level === "info" ? "check" : "warning");
  const tone = level === "info" ? "green" : TONES[level];
  const element = h("div", { class: "toast", "data-tone": tone }, mark, h("span", {}, message));
  toasts.append(element);
  const remove = () => element.remove();
  if (level === "warning") {
    element.append(iconButton("close", "Dismiss", remove, { class: "button square bare" }));
  } else {
    setTimeout(remove, TOAST_MILLISECONDS * (level === "info" ? 1 : 2));
  }
}
