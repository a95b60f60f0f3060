// Checks of the values that protobuf would change or drop without a word.
import { invalid, wrongType } from "./errors.js";

const MAX_EXACT_INTEGER = 2n ** 53n;
// A larger number is a measure, such as 6.02e23, and not a 64-bit id that has been rounded.
const LARGEST_ID = 2 ** 64;
// Protobuf cannot parse much deeper. This also ends the walk of an object that holds itself.
const MAX_DEPTH = 32;

export function checkedText(value: unknown, path: string): string {
  if (typeof value !== "string") throw wrongType(path, "a string", value);
  if (!value.isWellFormed()) throw invalid(path, "is not valid Unicode: it has a lone surrogate");
  return value;
}

export function checkedJsonObject(value: unknown, path: string, depth = 0): object {
  if (!isPlainObject(value)) throw wrongType(path, "a plain object", value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      if (!key.isWellFormed()) throw invalid(path, "has a key that is not valid Unicode");
      return [key, checkedJson(item, `${path}.${key}`, depth + 1)];
    }),
  );
}

export function checkedJson(value: unknown, path: string, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw invalid(path, "is nested too deeply, or holds itself");
  if (value === null || typeof value === "boolean") return value;
  if (typeof value === "string") return checkedText(value, path);
  if (typeof value === "number" || typeof value === "bigint") return exactNumber(value, path);
  if (Array.isArray(value)) {
    return Array.from(value, (item, index) => checkedJson(item, `${path}[${index}]`, depth + 1));
  }
  if (isPlainObject(value)) return checkedJsonObject(value, path, depth);
  throw wrongType(path, "a JSON value", value);
}

function exactNumber(value: number | bigint, path: string): number {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw invalid(path, `must be finite, not ${value}`);
  }
  if (typeof value === "number" && Math.abs(value) > LARGEST_ID) return value;
  // As a number, 2^53 may already be the rounding of 2^53 + 1.
  const limit = typeof value === "bigint" ? MAX_EXACT_INTEGER : Number.MAX_SAFE_INTEGER;
  if (value > limit || value < -limit) {
    throw invalid(path, "is an integer too large to be kept exactly: send it as a string");
  }
  return Number(value);
}

/** True also of an object from another realm, such as a test runner's. */
function isPlainObject(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
