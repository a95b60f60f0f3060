import { type StatusObject, status } from "@grpc/grpc-js";
import { Backoff } from "./backoff.js";
import type { Connection } from "./connection.js";
import { CancelledError, type RearviewError, UnavailableError } from "./errors.js";
import {
  type Change,
  MemoryServiceService,
  type WatchRequest,
  type WatchResponse,
} from "./generated/index.rearview.v1.js";
import type { Input } from "./input.js";
import type { Operation } from "./operation.js";
import type { CallOptions } from "./options.js";
import { Replies } from "./replies.js";
import { type PreparedRequest, prepare } from "./requests.js";
import { timedOut } from "./status.js";

/**
 * A namespace's changes, each once and in order. It resumes by itself after a broken connection,
 * and keeps the process alive until it is closed. Leaving a `for await` loop closes it.
 */
export interface Watch extends AsyncIterableIterator<Change> {
  /**
   * The last revision whose changes you have all been given: at first, where the watch starts. A
   * new watch with this as its `afterRevision` misses nothing.
   */
  readonly revision: number;
  /** Ends the watch. An iteration in progress finishes with no error. */
  close(): void;
}

const METHOD = MemoryServiceService.watch;

export async function openWatch(
  connection: Connection,
  input: Input<WatchRequest>,
  options: CallOptions = {},
): Promise<Watch> {
  const watch = new ResumingWatch(connection, input, options);
  await watch.start();
  return watch;
}

class ResumingWatch implements Watch {
  readonly #connection: Connection;
  readonly #operation: Operation;
  readonly #timeoutMs: number;
  readonly #request: PreparedRequest<WatchRequest>;
  #changes: AsyncGenerator<Change, undefined> | undefined;
  #replies: Replies<WatchResponse> | undefined;
  /** When the current call must have sent its first message. */
  #confirmBy = Infinity;
  #revision = 0;
  #closed = false;

  constructor(connection: Connection, input: Input<WatchRequest>, options: CallOptions) {
    this.#connection = connection;
    this.#request = prepare(METHOD, input, connection.settings.namespace);
    this.#timeoutMs = connection.timeoutMs(options, false);
    this.#operation = connection.begin(options);
  }

  get revision(): number {
    return this.#revision;
  }

  async start(): Promise<void> {
    try {
      const confirmation = await this.#receive(performance.now() + this.#timeoutMs);
      this.#revision = this.#request.message.afterRevision ?? confirmation.revision;
      this.#changes = this.#changesFrom(confirmation);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async next(): Promise<IteratorResult<Change, undefined>> {
    return this.#changes?.next() ?? this.return();
  }

  async return(): Promise<IteratorResult<Change, undefined>> {
    this.close();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  close(): void {
    this.#closed = true;
    this.#changes = this.#replies = undefined;
    this.#operation.cancel(new CancelledError("The watch was closed."));
  }

  async *#changesFrom(first: WatchResponse): AsyncGenerator<Change, undefined> {
    let given = { revision: -1, index: -1 };
    try {
      for (let response = first; ; response = await this.#receive()) {
        for (const change of response.changes) {
          this.#operation.throwIfCancelled();
          const { revision, index } = change;
          // A resumed call sends an unfinished revision again from its start.
          if ((revision - given.revision || index - given.index) <= 0) continue;
          given = { revision, index };
          const isLast = change === response.changes.at(-1);
          this.#reach(Math.max(change.resumeRevision, isLast ? response.revision : 0));
          yield change;
        }
        this.#reach(response.revision);
      }
    } catch (error) {
      if (this.#closed) return undefined;
      this.close();
      throw error;
    }
  }

  #reach(revision: number): void {
    this.#revision = Math.max(this.#revision, revision);
  }

  /** The next message, from as many calls as it takes. Only the very first has a deadline. */
  async #receive(startBy?: number): Promise<WatchResponse> {
    const starting = startBy !== undefined;
    const backoff = new Backoff();
    for (;;) {
      this.#operation.throwIfCancelled();
      this.#replies ??= this.#open(startBy);
      const response = this.#replies.take();
      if (response) {
        this.#confirmBy = Infinity;
        return response;
      }
      const ending = this.#replies.status;
      if (!ending && performance.now() < this.#confirmBy) {
        await this.#operation.nextEvent(this.#confirmBy);
        continue;
      }
      if (!ending && starting) throw timedOut(this.#connection.settings.address);
      this.#replies = undefined;
      this.#operation.hold(undefined);
      const error = this.#errorFrom(ending);
      const retryTimeoutMs = starting
        ? this.#connection.retryTimeoutMs
        : (this.#connection.settings.retryTimeoutMs ?? Infinity);
      const pauseMs = backoff.pauseAfter(error, retryTimeoutMs, startBy);
      if (pauseMs === undefined) throw error;
      await this.#operation.pause(pauseMs);
    }
  }

  #open(startBy: number | undefined): Replies<WatchResponse> {
    let request = this.#request;
    if (startBy === undefined) {
      const message = { ...request.message, afterRevision: this.#revision };
      request = { ...request, message, bytes: METHOD.requestSerialize(message) };
    }
    this.#confirmBy = startBy ?? performance.now() + this.#timeoutMs;
    return new Replies(this.#connection.serverStream(METHOD, request), this.#operation);
  }

  /** A watch has no end of its own, so silence and a clean end are breaks too. */
  #errorFrom(ending: StatusObject | undefined): RearviewError {
    const server = `The Rearview server at ${this.#connection.settings.address}`;
    if (!ending) return new UnavailableError(`${server} did not resume the watch in time.`);
    if (ending.code === status.OK) return new UnavailableError(`${server} ended the watch.`);
    return this.#connection.errorFrom(ending);
  }
}
