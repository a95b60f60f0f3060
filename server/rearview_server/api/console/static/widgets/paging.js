import { h } from "../dom.js";
import { number } from "../format.js";
import { iconButton } from "./controls.js";
import { region } from "./region.js";

/** @typedef {{content: Child, size: number, next: string, total?: number}} Page */

/**
 * A region with buttons for the pages before and after.
 * @param {(token: string, signal: AbortSignal) => Promise<Page>} loadPage
 */
export function pagedRegion(loadPage) {
  // Tokens only lead forward, so the way back is kept.
  let trail = [{ token: "", before: 0 }];

  /** @type {(signal: AbortSignal) => Promise<Child>} */
  const load = async (signal) => {
    const here = trail;
    const { token, before } = here[here.length - 1];
    const { content, size, next, total } = await loadPage(token, signal);
    if (size === 0 && token) {
      trail = here.slice(0, -1);
      return load(signal);
    }
    if (!token && !next) return content;
    const range = `${number(before + 1)}–${number(before + size)}`;
    const onward = [...here, { token: next, before: before + size }];
    const pager = h(
      "div",
      "pager",
      h("span", {}, total === undefined ? range : `${range} of ${number(total)}`),
      iconButton("left", "Previous page", () => turn(here.slice(0, -1)), { disabled: !token }),
      iconButton("right", "Next page", () => turn(onward), { disabled: !next }),
    );
    return [content, pager];
  };
  const { element, reload } = region(load);

  /** @param {typeof trail} to */
  async function turn(to) {
    trail = to;
    await reload();
    element.firstElementChild?.firstElementChild?.scrollIntoView({ block: "center" });
  }

  function restart(delay = 0) {
    trail = trail.slice(0, 1);
    return reload(delay);
  }

  return { element, reload, restart };
}

/**
 * The first few of a list, and a button for each further few.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Node} draw
 * @returns {Node[]}
 */
export function inParts(items, draw, first = 8, further = 50) {
  const drawn = items.slice(0, first).map((item) => draw(item));
  const rest = items.slice(first);
  if (rest.length === 0) return drawn;
  const onclick = () => more.replaceWith(...inParts(rest, draw, further, further));
  const title = `Show ${number(Math.min(rest.length, further))} more`;
  const more = h("button", { class: "link more", onclick }, title);
  return [...drawn, more];
}
