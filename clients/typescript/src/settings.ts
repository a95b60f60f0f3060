import { checkedAddress, DEFAULT_ADDRESS } from "./address.js";
import { invalid, wrongType } from "./errors.js";
import { checkedNamespace } from "./messages.js";
import type { ClientOptions } from "./options.js";
import { checkedText } from "./values.js";

const TIMEOUT_MS = 30_000;
const WRITE_TIMEOUT_MS = 300_000;
/** 24 days. A timer of Node's, here or in a proxy, fires at once if it is set for 25. */
export const LONGEST_TIMER_MS = 24 * 86_400_000;

/** A client's options, checked, and completed from the environment. */
export interface Settings {
  readonly address: string;
  readonly namespace: string | undefined;
  readonly apiKey: string;
  readonly timeoutMs: number;
  readonly writeTimeoutMs: number;
  readonly retryTimeoutMs: number | undefined;
}

export function resolveSettings(options: ClientOptions, env = process.env): Settings {
  if (typeof options !== "object" || options === null) {
    throw wrongType("options", "an object", options);
  }
  const {
    address = env.REARVIEW_ADDRESS || DEFAULT_ADDRESS,
    namespace = env.REARVIEW_NAMESPACE,
    apiKey = env.REARVIEW_API_KEY ?? "",
    retryTimeoutMs,
  } = options;
  const timeoutMs = checkedTimeout(options.timeoutMs, "timeoutMs");
  const writeTimeoutMs = checkedTimeout(options.writeTimeoutMs, "writeTimeoutMs");
  if (
    retryTimeoutMs !== undefined &&
    !(typeof retryTimeoutMs === "number" && retryTimeoutMs >= 0)
  ) {
    throw invalid("retryTimeoutMs", "must be a number of milliseconds, 0 or more");
  }
  if (/[^\x20-\x7e]|^ | $/.test(checkedText(apiKey, "apiKey"))) {
    throw invalid("apiKey", "must be printable ASCII, with no space at either end");
  }
  return {
    address: checkedAddress(address),
    namespace: namespace === undefined ? undefined : checkedNamespace(namespace, "namespace"),
    apiKey,
    timeoutMs: timeoutMs ?? TIMEOUT_MS,
    writeTimeoutMs: writeTimeoutMs ?? timeoutMs ?? WRITE_TIMEOUT_MS,
    retryTimeoutMs,
  };
}

export function checkedTimeout(value: unknown, name: string): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && value > 0) return Math.min(value, LONGEST_TIMER_MS);
  throw invalid(name, "must be a number of milliseconds above 0");
}
