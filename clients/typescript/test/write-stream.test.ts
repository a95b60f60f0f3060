import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { type ServerDuplexStream, type StatusObject, status } from "@grpc/grpc-js";
import { type Input, RearviewError, type WriteRequest } from "../src/index.js";
import { WriteResponse } from "../src/stubs.js";
import { collect, failure, gate, serve } from "./fake-server.js";

type Call = ServerDuplexStream<WriteRequest, WriteResponse>;

const batch = (number: number): Input<WriteRequest> => ({ memories: [{ text: `${number}` }] });
const batches = (count: number) => Array.from({ length: count }, (_, index) => batch(index + 1));
const numberOf = (request: Input<WriteRequest>) => Number(request.memories?.[0]?.text);
const revisions = (acks: WriteResponse[]) => acks.map(({ revision }) => revision);

/** Acknowledges each batch with its number, until `verdict` gives a status or says to stall. */
function writer(
  verdict: (request: WriteRequest, call: Call) => StatusObject | "stall" | undefined = () =>
    undefined,
) {
  return {
    writeStream(call: Call) {
      let over = false;
      call.on("data", (request: WriteRequest) => {
        if (over) return;
        const ending = verdict(request, call);
        over = ending !== undefined;
        if (!ending) call.write(WriteResponse.create({ revision: numberOf(request) }));
        else if (ending !== "stall") call.emit("error", ending);
      });
      call.on("end", () => over || call.end());
    },
  };
}

async function failureOf(stream: AsyncIterable<WriteResponse>) {
  const acks: WriteResponse[] = [];
  const error: unknown = await collect(stream, acks).catch((thrown) => thrown);
  assert.ok(error instanceof RearviewError);
  return { error, acked: revisions(acks), left: error.unacknowledged.map(numberOf) };
}

test("each batch is acknowledged in order, and an empty source makes no call", async (t) => {
  const calls = new Set<Call>();
  const client = await serve(
    t,
    writer((_, call) => void calls.add(call)),
  );
  assert.deepEqual(await collect(client.writeStream([])), []);
  assert.equal(calls.size, 0);
  const acks = await collect(client.writeStream(batches(50)));
  assert.deepEqual(revisions(acks), batches(50).map(numberOf));
  assert.deepEqual(
    [...calls].map(({ metadata }) => metadata.get("x-rearview-namespace")),
    [["alice"]],
  );
});

test("a slow consumer holds back the source, meets no timeout, and may stop early", async (t) => {
  const cancelled = gate();
  const client = await serve(
    t,
    writer((request, call) => {
      if (numberOf(request) === 1) call.on("cancelled", cancelled.open);
      return undefined;
    }),
  );
  let [drawn, taken, closed] = [0, 0, false];
  function* endless() {
    try {
      for (;;) yield batch(++drawn);
    } finally {
      closed = true;
    }
  }
  for await (const _ of client.writeStream(endless(), { timeoutMs: 2000 })) {
    await sleep(++taken === 1 ? 2100 : 0);
    assert.equal(drawn, taken + 8);
    if (taken === 12) break;
  }
  assert.ok(closed);
  await cancelled.opened;
});

test("a stream that is left early holds each batch whose acknowledgement was not taken", async (t) => {
  const keys: string[] = [];
  const client = await serve(
    t,
    writer((request) => void keys.push(request.idempotencyKey)),
  );
  for (const pauseMs of [0, 100]) {
    let drawn = 0;
    function* endless() {
      for (;;) yield batch(++drawn);
    }
    const stream = client.writeStream(endless());
    assert.equal(stream.unacknowledged.length, 0);
    for await (const { revision } of stream) {
      if (revision < 3) continue;
      // With a pause, acknowledgements arrive and lie untaken. Without, a draw is under way.
      if (pauseMs) await sleep(pauseMs);
      break;
    }
    const left = stream.unacknowledged;
    assert.deepEqual(left.map(numberOf), batches(drawn).slice(3).map(numberOf));
    assert.doesNotMatch(inspect(stream), /memories/);

    const again = client.writeStream(left);
    assert.deepEqual(revisions(await collect(again)), left.map(numberOf));
    assert.ok(left.every(({ idempotencyKey }) => keys.includes(idempotencyKey ?? "")));
    assert.deepEqual(again.unacknowledged, []);
  }
});

test("a stream that is left early holds the batch that was on its way", async (t) => {
  const client = await serve(t, writer());
  const leaving = gate();
  async function* slow() {
    yield batch(1);
    await leaving.opened;
    await sleep(20);
    yield batch(2);
  }
  const stream = client.writeStream(slow());
  for await (const _ of stream) {
    leaving.open();
    break;
  }
  assert.deepEqual(stream.unacknowledged.map(numberOf), [2]);
});

test("a source may wait for each acknowledgement, or outlast the timeout", async (t) => {
  const client = await serve(t, writer());
  let acknowledged = gate();
  async function* lockstep() {
    for (const next of batches(3)) {
      acknowledged = gate();
      const { opened } = acknowledged;
      yield next;
      await opened;
      if (numberOf(next) === 1) await sleep(2100);
    }
  }
  const seen = [];
  for await (const { revision } of client.writeStream(lockstep(), { timeoutMs: 2000 })) {
    seen.push(revision);
    acknowledged.open();
  }
  assert.deepEqual(seen, [1, 2, 3]);
});

test("a blocked source holds up neither an early stop nor an error", async (t) => {
  const refusal = failure(status.INVALID_ARGUMENT, "INVALID_FIELD");
  const client = await serve(
    t,
    writer((request) => (numberOf(request) === 2 ? refusal : undefined)),
  );
  async function* blocked(number: number) {
    yield batch(number);
    await gate().opened;
  }
  for await (const _ of client.writeStream(blocked(1))) break;
  assert.deepEqual((await failureOf(client.writeStream(blocked(2)))).left, [2]);
});

test("an error holds the batch that was on its way, and each as it was drawn", async (t) => {
  const refusal = failure(status.INVALID_ARGUMENT, "INVALID_FIELD");
  const refused = gate();
  const client = await serve(
    t,
    writer(() => {
      refused.open();
      return refusal;
    }),
  );
  const vector = [1];
  async function* refilling() {
    yield { memories: [{ text: "1", vector }] };
    await refused.opened;
    await sleep(20);
    vector[0] = 2;
    yield { memories: [{ text: "2", vector }] };
  }
  const { error } = await failureOf(client.writeStream(refilling()));
  const vectors = error.unacknowledged?.map((left) => left.memories?.[0]?.vector);
  assert.deepEqual(vectors, [[1], [2]]);
});

test("a source's error follows the acknowledgements of what it gave", async (t) => {
  const client = await serve(t, writer());
  const thrown = new Error("The file is cut short.");
  function* broken() {
    yield* batches(3);
    throw thrown;
  }
  const acks: WriteResponse[] = [];
  await assert.rejects(collect(client.writeStream(broken()), acks), (error) => error === thrown);
  assert.deepEqual(revisions(acks), [1, 2, 3]);
});

test("an unsendable batch fails after those before it", async (t) => {
  const client = await serve(t, writer());
  const unsendable = { memories: [{ text: "3", metadata: { n: Number.NaN } }] };
  const { error, acked, left } = await failureOf(
    client.writeStream([...batches(2), unsendable, batch(4)]),
  );
  assert.deepEqual([error.field, acked, left], ["memories[0].metadata.n", [1, 2], [3]]);
  assert.ok(error.idempotencyKey);
});

test("the refused batch comes first, even if grpc-js drops the replies before an error", async (t) => {
  const refusal = failure(status.INVALID_ARGUMENT, "INVALID_FIELD");
  let calls = 0;
  const client = await serve(t, {
    writeStream(call) {
      // The loss depends on how the bytes arrive, so here the first call never sends those replies.
      const losesReplies = ++calls === 1;
      call.on("data", (request: WriteRequest) => {
        const revision = numberOf(request);
        if (revision === 5) call.emit("error", refusal);
        else if (revision < 5 && !losesReplies) call.write(WriteResponse.create({ revision }));
      });
    },
  });
  const { error, acked, left } = await failureOf(client.writeStream(batches(7)));
  assert.deepEqual([error.reason, acked, left], ["INVALID_FIELD", [1, 2, 3, 4], [5, 6, 7]]);
  assert.equal(error.idempotencyKey, error.unacknowledged[0]?.idempotencyKey);
  assert.doesNotMatch(inspect(error), /memories/);
});

test("a broken stream is sent again under the same keys", async (t) => {
  const keys = new Set<string>();
  const breakAt = new Set([3, 4, 15]);
  const client = await serve(
    t,
    writer((request) => {
      keys.add(request.idempotencyKey);
      const breaks = breakAt.delete(numberOf(request));
      return breaks ? failure(status.UNAVAILABLE, "SERVER_STOPPING") : undefined;
    }),
  );
  const acks = await collect(client.writeStream(batches(20)));
  assert.deepEqual(revisions(acks), batches(20).map(numberOf));
  assert.deepEqual([keys.size, breakAt.size], [20, 0]);
});

test("a server that stays away gives its last error", async (t) => {
  const away = writer(() => failure(status.UNAVAILABLE, "SERVER_STOPPING"));
  const client = await serve(t, away, { retryTimeoutMs: 100 });
  const { error, left } = await failureOf(client.writeStream(batches(20)));
  assert.deepEqual([error.reason, left], ["SERVER_STOPPING", [1, 2, 3, 4, 5, 6, 7, 8]]);
});

test("a clean end with acknowledgements owed is an error", async (t) => {
  const client = await serve(t, { writeStream: (call) => call.once("data", () => call.end()) });
  const { error, left } = await failureOf(client.writeStream(batches(2)));
  assert.deepEqual([error.status, left], ["INTERNAL", [1, 2]]);
});

test("a timeout, a signal and closing each end a stalled stream", async (t) => {
  let onBatch = () => {};
  const client = await serve(
    t,
    writer(() => {
      onBatch();
      return "stall";
    }),
  );
  const late = await failureOf(client.writeStream(batches(2), { timeoutMs: 50 }));
  assert.deepEqual([late.error.status, late.left], ["DEADLINE_EXCEEDED", [1, 2]]);

  const aborted = await failureOf(
    client.writeStream(batches(2), { signal: AbortSignal.timeout(50) }),
  );
  assert.deepEqual([aborted.error.status, aborted.left], ["CANCELLED", [1, 2]]);

  onBatch = () => client.close();
  const closed = await failureOf(client.writeStream(batches(2)));
  assert.deepEqual([closed.error.status, closed.left], ["CANCELLED", [1, 2]]);
});
