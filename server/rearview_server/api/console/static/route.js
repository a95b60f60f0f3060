// The address holds what is shown, as in #/memories?ns=acme%2Falice&layer=core&memory=m1.
// Names go only into the query part, where any character is safe.

/** @typedef {{view: string, namespace: string, params: URLSearchParams}} Route */
/** @typedef {Record<string, string | number | boolean>} Params Empty or false removes one. */

/** @returns {Route} */
export function currentRoute() {
  const [, view = "", query = ""] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const params = new URLSearchParams(query);
  return { view: view || "memories", namespace: params.get("ns") ?? "", params };
}

/**
 * A link to a view of the current namespace.
 * @param {string} view
 * @param {Params} [params]
 */
export function linkTo(view, params = {}) {
  return hashOf(view, new URLSearchParams(), { ns: currentRoute().namespace, ...params });
}

/**
 * A link to what is shown, with some changes.
 * @param {Params} changes
 */
export function linkWith(changes) {
  const { view, params } = currentRoute();
  return hashOf(view, params, changes);
}

/** @param {Params} changes */
export function go(changes) {
  location.hash = linkWith(changes);
}

let drawn = "";

/**
 * Notes a change that the view has drawn by itself.
 * @param {Params} changes
 * @param {{step?: boolean}} [options] With `step`, the back button undoes it.
 */
export function remember(changes, { step = false } = {}) {
  const hash = linkWith(changes);
  if (hash === location.hash) return;
  history[step ? "pushState" : "replaceState"](null, "", hash);
  drawn = linkWith({ memory: "" });
}

/**
 * For a form that acts as it is typed in: all up to a submission is one step for the back button.
 * @param {() => Params} read
 */
export function draftsOf(read) {
  let isOpen = false;
  let noted = JSON.stringify(read());
  return {
    note() {
      if (JSON.stringify(read()) === noted) return;
      remember(read(), { step: !isOpen });
      [isOpen, noted] = [true, JSON.stringify(read())];
    },
    submit() {
      this.note();
      isOpen = false;
    },
  };
}

/**
 * Calls `draw` now, and whenever the address changes.
 * @param {(route: Route, viewChanged: boolean) => void} draw
 */
export function followRoute(draw) {
  const follow = () => {
    // The panel of a memory opens and closes over a view that stays as it is.
    const before = drawn;
    drawn = linkWith({ memory: "" });
    draw(currentRoute(), drawn !== before);
  };
  addEventListener("hashchange", follow);
  follow();
}

/**
 * A number from the address, which anyone may have typed.
 * @param {URLSearchParams} params
 * @param {string} name
 * @param {{fallback: number, min: number, max: number}} range
 */
export function numberParam(params, name, { fallback, min, max }) {
  const number = Number.parseFloat(params.get(name) ?? "");
  return Number.isNaN(number) ? fallback : Math.min(max, Math.max(min, number));
}

/**
 * @param {string} view
 * @param {URLSearchParams} params
 * @param {Params} changes
 */
function hashOf(view, params, changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === "" || value === false) params.delete(name);
    else params.set(name, value === true ? "1" : String(value));
  }
  return `#/${view}?${params}`;
}
