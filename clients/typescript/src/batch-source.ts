import { randomUUID } from "node:crypto";
import { type RearviewError, wrongType } from "./errors.js";
import { MemoryServiceService, type WriteRequest } from "./generated/index.rearview.v1.js";
import type { Input } from "./input.js";
import { type PreparedRequest, prepare } from "./requests.js";

export type Batches = Iterable<Input<WriteRequest>> | AsyncIterable<Input<WriteRequest>>;

/** Draws the caller's batches one at a time, and makes each ready to send. */
export class BatchSource {
  /** No more batches will come. */
  ended = false;
  /** What the caller's iterator threw. It is boxed, as anything can be thrown. */
  thrown: { error: unknown } | undefined;
  /** The batch that could not be encoded, and why. */
  unsendable: { batch: Input<WriteRequest>; error: RearviewError } | undefined;
  readonly #iterator: Iterator<Input<WriteRequest>> | AsyncIterator<Input<WriteRequest>>;
  readonly #namespace: string | undefined;
  #drawing = false;
  #needsClosing = true;

  constructor(batches: Batches, namespace: string | undefined) {
    if (typeof batches === "object" && batches !== null && Symbol.asyncIterator in batches) {
      this.#iterator = batches[Symbol.asyncIterator]();
    } else if (typeof batches?.[Symbol.iterator] === "function") {
      this.#iterator = batches[Symbol.iterator]();
    } else {
      throw wrongType("batches", "an iterable", batches);
    }
    this.#namespace = namespace;
  }

  get isDrawing(): boolean {
    return this.#drawing;
  }

  /** Asks for a batch, unless one is on its way. `receive` gets none if the source has ended. */
  draw(receive: (batch: PreparedRequest<WriteRequest> | undefined) => void): void {
    if (this.#drawing || this.ended) return;
    this.#drawing = true;
    void this.#next().then((batch) => {
      this.#drawing = false;
      this.ended ||= batch === undefined;
      receive(batch);
    });
  }

  /** Lets the iterator clean up. One that is busy may never answer, so it is not waited for. */
  async close(): Promise<void> {
    this.ended = true;
    if (!this.#needsClosing) return;
    this.#needsClosing = false;
    // Its own failure must not replace the outcome of the stream.
    const closed = (async () => this.#iterator.return?.())().catch(() => undefined);
    if (!this.#drawing) await closed;
  }

  async #next(): Promise<PreparedRequest<WriteRequest> | undefined> {
    let next: IteratorResult<Input<WriteRequest>>;
    try {
      next = await this.#iterator.next();
    } catch (error) {
      this.thrown = { error };
      next = { done: true, value: undefined };
    }
    if (next.done) {
      this.#needsClosing = false;
      return undefined;
    }
    try {
      return prepare(MemoryServiceService.writeStream, next.value, this.#namespace);
    } catch (error) {
      const batch = { ...next.value, idempotencyKey: next.value?.idempotencyKey || randomUUID() };
      this.unsendable = { batch, error: error as RearviewError };
      return undefined;
    }
  }
}
