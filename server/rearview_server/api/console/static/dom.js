// Builds elements. A string child always becomes a text node, so it can never be read as HTML.

/**
 * A class name, or attributes. A function is a listener, as in `onclick`, and `vars` sets CSS
 * variables. An attribute that is false or undefined is left out.
 * @typedef {string | Record<string, unknown>} Props
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} [props]
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  return furnish(document.createElement(tag), props, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} [props]
 * @param {Child[]} children
 */
export function svg(tag, props = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}

/**
 * Replaces what an element holds. The focus moves to the new element of the same `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const key = focused?.getAttribute("data-key");
  parent.replaceChildren(...nodesOf(children));
  if (key) focusKey(parent, key);
}

/**
 * @param {Element} parent
 * @param {string} key
 */
export function focusKey(parent, key) {
  const keyed = /** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll("[data-key]"));
  const found = [...keyed].find((element) => element.dataset.key === key);
  found?.focus({ preventScroll: true });
  return Boolean(found);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Props} props
 * @param {Child[]} children
 */
function furnish(element, props, children) {
  const attributes = typeof props === "string" ? { class: props || undefined } : props;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), /** @type {EventListener} */ (value));
    } else if (name === "vars") {
      for (const [variable, setting] of Object.entries(value ?? {})) {
        element.style.setProperty(`--${variable}`, String(setting));
      }
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodesOf(children));
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [child instanceof Node ? child : String(child)];
}
