import { CancelledError, type RearviewError, wrongType } from "./errors.js";

/**
 * One call or stream as its caller sees it, over all its tries. It holds the current gRPC call, so
 * that cancelling reaches it, and lets one loop sleep until there is something new to look at.
 */
export class Operation {
  /** Why it was cancelled, if it was. */
  cancellation: RearviewError | undefined;
  /** Runs on each event, even while nobody waits. */
  onEvent: (() => void) | undefined;
  #call: { cancel(): void } | undefined;
  #wake: (() => void) | undefined;
  readonly #signal: AbortSignal | undefined;
  readonly #open: Set<Operation>;

  constructor(open: Set<Operation>, signal: AbortSignal | undefined) {
    if (signal !== undefined && typeof signal?.addEventListener !== "function") {
      throw wrongType("signal", "an AbortSignal", signal);
    }
    this.#open = open.add(this);
    this.#signal = signal;
    if (signal?.aborted) this.#abort();
    else signal?.addEventListener("abort", this.#abort);
  }

  /** Makes this the current call, and cancels the one before. */
  hold(call: { cancel(): void } | undefined): void {
    this.#call?.cancel();
    this.#call = call;
  }

  /** Says that something has happened. */
  readonly notify = (): void => {
    this.onEvent?.();
    this.#wake?.();
  };

  /** Resolves at the next event, or at the given time of `performance.now()`. */
  nextEvent(until = Infinity): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#wake = undefined;
        resolve();
      };
      const timer =
        until === Infinity ? undefined : setTimeout(wake, Math.max(until - performance.now(), 1));
      this.#wake = wake;
    });
  }

  async pause(milliseconds: number): Promise<void> {
    const until = performance.now() + milliseconds;
    while (!this.cancellation && performance.now() < until) await this.nextEvent(until);
    this.throwIfCancelled();
  }

  throwIfCancelled(): void {
    if (this.cancellation) throw this.cancellation;
  }

  cancel(error: RearviewError): void {
    this.cancellation ??= error;
    this.end();
    this.notify();
  }

  /** Lets go of the call, the signal and the client. */
  end(): void {
    this.hold(undefined);
    this.#signal?.removeEventListener("abort", this.#abort);
    this.#open.delete(this);
  }

  readonly #abort = (): void => {
    this.cancel(new CancelledError("The call was aborted.", { cause: this.#signal?.reason }));
  };
}
