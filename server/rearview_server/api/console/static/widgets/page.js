import { h } from "../dom.js";
import { iconButton } from "./controls.js";
import { reloadAll } from "./region.js";

/**
 * The frame of every view.
 * @param {{title: string, about: string, action?: Child, fills?: boolean}} heading
 *   A page that `fills` takes the window's height, and scrolls its parts itself.
 * @param {Child[]} children
 */
export function page({ title, about, action, fills = false }, ...children) {
  const header = h(
    "header",
    "page-header",
    h("h1", {}, title),
    h("p", {}, about),
    action,
    iconButton("refresh", "Refresh", reloadAll),
  );
  return [header, h("div", fills ? "page fills" : "page", children)];
}

/**
 * A titled part. With nothing in it, it is left out.
 * @param {Child} title
 * @param {Child} content
 */
export function section(title, content) {
  const isEmpty = Array.isArray(content) ? !content.some(Boolean) : !content;
  return !isEmpty && h("section", "section", h("h2", {}, title), content);
}
