// What the browser keeps between visits. Storage may be blocked, and then nothing is kept.

/** @typedef {"theme" | "namespace"} Preference */

/** @param {Preference} name */
export function recall(name) {
  try {
    return localStorage.getItem(`rearview.${name}`) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {Preference} name
 * @param {string} value
 */
export function keep(name, value) {
  try {
    localStorage.setItem(`rearview.${name}`, value);
  } catch {
    // It lasts for this visit only.
  }
}
