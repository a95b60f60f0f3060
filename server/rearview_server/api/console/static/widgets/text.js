// Shows what users wrote: of any length, in any direction, and without harm to what is around it.

import { fill, h } from "../dom.js";
import { clip, count, dayAndClock, relative, start } from "../format.js";

// Browsers lay out one very long paragraph slowly, and skip blocks that are out of sight.
const BLOCK_LENGTH = 16_000;

/**
 * One line, cut to its room.
 * @param {string} text
 */
export function name(text) {
  const shown = clip(text, 300);
  return h("bdi", { class: "name", title: shown }, shown);
}

/**
 * A few lines of the start.
 * @param {string} text
 */
export function excerpt(text) {
  const lines = clip(text, 400)
    .trim()
    .split(/(?<=[^:：]\n)(?!\n)/);
  return h(
    "span",
    { class: "excerpt", dir: "auto" },
    lines.map((line) => h("span", {}, line)),
  );
}

/**
 * The whole of a text, at once or on request.
 * @param {string} text
 */
export function longText(text, atOnce = 1500) {
  const body = h("div", { class: "long-text", dir: "auto" }, clip(text, atOnce));
  if (text.length <= atOnce) return body;
  const showAll = () => {
    const blocks = [];
    for (let at = 0; at < text.length; ) {
      const block = start(text.slice(at, at + BLOCK_LENGTH), BLOCK_LENGTH) || text.slice(at);
      blocks.push(h("div", {}, block));
      at += block.length;
    }
    fill(body, blocks);
    body.classList.add("whole");
    body.tabIndex = 0;
    body.focus({ preventScroll: true });
    more.remove();
  };
  const title = `Show all ${count(text.length, "character")}`;
  const more = h("button", { class: "link", type: "button", onclick: showAll }, title);
  return h("div", {}, body, more);
}

/** @param {string | undefined} time */
export function when(time) {
  return time && h("time", { datetime: time, title: dayAndClock(time) }, relative(time));
}

/**
 * @param {Child} content
 * @param {string} tone A colour of theme.css.
 */
export function badge(content, tone = "grey") {
  return h("span", { class: "badge", "data-tone": tone }, content);
}

/**
 * @param {number} share From 0 to 1.
 * @param {string} [text]
 */
export function meter(share, text = share.toFixed(2)) {
  return h("span", "meter", h("span", { class: "meter-track", vars: { share } }), text);
}

/**
 * Terms and their values. One with no value is left out.
 * @param {[Child, Child][]} pairs
 */
export function definitions(pairs) {
  const rows = pairs
    .filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value))
    .map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value)));
  return rows.length > 0 && h("dl", "definitions", rows);
}
