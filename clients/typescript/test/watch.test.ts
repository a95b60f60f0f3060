import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { type ServerWritableStream, status } from "@grpc/grpc-js";
import { CancelledError, Kind, OutOfRangeError, type WatchRequest } from "../src/index.js";
import { WatchResponse } from "../src/stubs.js";
import { collect, failure, gate, serve } from "./fake-server.js";

type Call = ServerWritableStream<WatchRequest, WatchResponse>;

/** Each change is a revision and an index. */
function send(call: Call, revision: number, ...changes: [number, number][]): void {
  call.write(
    WatchResponse.create({
      revision,
      changes: changes.map(([of, index]) => ({ revision: of, index, resumeRevision: of - 1 })),
    }),
  );
}

test("a watch resumes after its last complete revision, and repeats nothing", async (t) => {
  const calls: Call[] = [];
  const client = await serve(t, {
    watch(call) {
      send(call, call.request.afterRevision ?? 4);
      if (calls.push(call) === 1) send(call, 5, [5, 0], [6, 0], [6, 1]);
      else if (calls.length === 2) call.end();
      else send(call, 7, [6, 0], [6, 1], [6, 2], [7, 0]);
    },
  });
  const watch = await client.watch({ kinds: [Kind.FACT] });
  assert.equal(watch.revision, 4);
  const seen = [];
  for await (const { revision, index } of watch) {
    seen.push(`${revision}.${index} to ${watch.revision}`);
    if (seen.length === 3) calls[0]?.emit("error", failure(status.UNAVAILABLE, "SERVER_STOPPING"));
    if (revision === 7) break;
  }
  assert.deepEqual(seen, ["5.0 to 4", "6.0 to 5", "6.1 to 5", "6.2 to 5", "7.0 to 7"]);
  assert.deepEqual(
    calls.map(({ request }) => request.afterRevision),
    [undefined, 5, 5],
  );
  assert.deepEqual(calls[2]?.request.kinds, [Kind.FACT]);
});

test("a slow consumer holds back the server, and misses nothing", async (t) => {
  const total = 300;
  const memory = { text: "a".repeat(100_000) };
  let written = 0;
  const client = await serve(t, {
    async watch(call) {
      send(call, 0);
      while (written < total) {
        const revision = ++written;
        const response = WatchResponse.create({ revision, changes: [{ revision, memory }] });
        if (!call.write(response)) await once(call, "drain");
      }
    },
  });
  let taken = 0;
  for await (const { revision } of await client.watch()) {
    assert.equal(revision, ++taken);
    if (taken % 100 === 1) await sleep(200);
    assert.ok(written - taken < 64, `${written} written, ${taken} taken`);
    if (taken === total) break;
  }
  assert.equal(taken, total);
});

test("the timeout is for the start alone", async (t) => {
  const client = await serve(t, {
    watch(call) {
      if (call.request.namespace === "silent") return;
      send(call, 0);
      setTimeout(() => send(call, 1, [1, 0]), 1100);
    },
  });
  await assert.rejects(client.watch({ namespace: "silent" }, { timeoutMs: 50 }), {
    status: "DEADLINE_EXCEEDED",
  });
  const watch = await client.watch({}, { timeoutMs: 1000 });
  assert.equal((await watch.next()).value.revision, 1);
});

test("a refusal or the retry timeout ends a watch", async (t) => {
  let begun: Call | undefined;
  const client = await serve(
    t,
    {
      watch(call) {
        const { afterRevision } = call.request;
        if (afterRevision === 0)
          call.emit("error", failure(status.OUT_OF_RANGE, "REVISION_TOO_OLD"));
        else if (afterRevision) call.emit("error", { code: status.UNAVAILABLE });
        else {
          begun = call;
          send(call, 3);
        }
      },
    },
    { retryTimeoutMs: 100 },
  );
  await assert.rejects(client.watch({ afterRevision: 0 }), OutOfRangeError);
  const watch = await client.watch();
  begun?.end();
  await assert.rejects(collect(watch), { status: "UNAVAILABLE" });
  assert.equal(watch.revision, 3);
});

test("closing a watch ends it quietly, but a signal or closing the client throws", async (t) => {
  const cancelled = gate();
  const client = await serve(t, { watch: (call) => send(call.on("cancelled", cancelled.open), 0) });

  const closed = await client.watch();
  const changes = collect(closed);
  closed.close();
  assert.deepEqual(await changes, []);
  assert.deepEqual(await collect(closed), []);
  await cancelled.opened;

  const controller = new AbortController();
  const aborted = collect(await client.watch({}, controller));
  controller.abort("enough");
  await assert.rejects(aborted, { name: "CancelledError", cause: "enough" });

  const orphaned = await client.watch();
  client.close();
  await assert.rejects(collect(orphaned), CancelledError);
});
