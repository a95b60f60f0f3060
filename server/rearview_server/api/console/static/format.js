// Numbers, times and enum names, in words.

const LOCALE = "en";
const DAY = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(LOCALE, { timeStyle: "medium", hourCycle: "h23" });
const RELATIVE = new Intl.RelativeTimeFormat(LOCALE, { style: "narrow" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number | string} value */
export function number(value) {
  return Number(value).toLocaleString(LOCALE);
}

/**
 * @param {number | string} value
 * @param {string} one
 */
export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${Number(value) === 1 ? one : many}`;
}

/** @param {number | string} value */
export function memoryCount(value) {
  return count(value, "memory", "memories");
}

/** @param {number} value */
export function times(value) {
  return ["once", "twice"][value - 1] ?? count(value, "time");
}

/** @param {{first_day: string, last_day: string}} range */
export function dateRange({ first_day, last_day }) {
  return first_day === last_day ? first_day : `${first_day} to ${last_day}`;
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/** @param {string} time */
export function day(time) {
  return DAY.format(new Date(time));
}

/** @param {string} time */
export function clock(time) {
  return CLOCK.format(new Date(time));
}

/** @param {string} time */
export function dayAndClock(time) {
  return `${day(time)}, ${clock(time)}`;
}

/** @param {string} time */
export function relative(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  if (Math.abs(seconds) > 45 * 86_400) return day(time);
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  if (unit && length) return RELATIVE.format(Math.round(seconds / length), unit);
  return seconds > 2 ? RELATIVE.format(Math.round(seconds), "second") : "just now";
}

/**
 * "EFFECT_PASSED_OVER" gives "Passed over".
 * @param {string} name
 */
export function label(name) {
  const words = name.replace(/^(JOB_STATE|SECTION_KIND|[A-Z]+)_/, "").replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

/**
 * The start of a text, never ending in half a character.
 * @param {string} text
 * @param {number} length
 */
export function start(text, length) {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/**
 * @param {string} text
 * @param {number} length
 */
export function clip(text, length) {
  return text.length > length ? `${start(text, length)}…` : text;
}

/**
 * With sorted keys: the server gives a map's keys in any order, which would look like a change.
 * @param {unknown} data
 */
export function json(data) {
  const sort = (/** @type {string} */ _key, /** @type {unknown} */ value) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)))
      : value;
  // JavaScript pads a large integer with zeros, which makes it another. No string ends a line so.
  const largeInteger = /(?<= )-?\d{16,}(?=,?\n)/g;
  return JSON.stringify(data, sort, 2).replace(largeInteger, (it) => String(BigInt(Number(it))));
}
