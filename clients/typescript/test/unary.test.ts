import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { constants, createServer, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { promisify } from "node:util";
import { Metadata, status } from "@grpc/grpc-js";
import { CancelledError, RearviewClient, RearviewError } from "../src/index.js";
import { GetResponse, WriteResponse } from "../src/stubs.js";
import { failure, gate, serve } from "./fake-server.js";

test("a retry sends the same request under the same key", async (t) => {
  const failures = [
    { code: status.UNAVAILABLE },
    failure(status.RESOURCE_EXHAUSTED, "OVERLOADED"),
    failure(status.UNAVAILABLE, "STORAGE_UNAVAILABLE"),
  ];
  const seen: string[] = [];
  const client = await serve(t, {
    write({ request }, reply) {
      seen.push(`${request.idempotencyKey} ${request.memories[0]?.text}`);
      reply(failures.shift() ?? null, WriteResponse.create({ revision: 7 }));
    },
  });
  const memory = { text: "first" };
  const written = client.write({ memories: [memory] });
  memory.text = "changed";
  assert.equal((await written).revision, 7);
  assert.match(seen[0] ?? "", /^\S{32,} first$/);
  assert.deepEqual(seen, Array(4).fill(seen[0]));
});

test("other errors come at once, typed, with their details", async (t) => {
  const malformed = new Metadata();
  malformed.set("grpc-status-details-bin", Buffer.of(0x1a, 0xff));
  const cases = [
    [
      failure(status.INVALID_ARGUMENT, "INVALID_FIELD", { field: "memories[0].text" }),
      { name: "InvalidArgumentError", reason: "INVALID_FIELD", field: "memories[0].text" },
    ],
    [failure(status.UNAVAILABLE, "LLM_UNAVAILABLE"), { message: "It failed: LLM_UNAVAILABLE" }],
    [
      failure(status.RESOURCE_EXHAUSTED, "NEW_REASON", { retrySeconds: 2 }),
      { name: "ResourceExhaustedError", reason: "NEW_REASON", retryDelayMs: 2000 },
    ],
    [{ code: status.UNAUTHENTICATED }, { name: "UnauthenticatedError", reason: undefined }],
    [{ code: status.INTERNAL, details: "A fault" }, { name: "InternalError" }],
    [{ code: status.DATA_LOSS }, { name: "RearviewError", status: "DATA_LOSS" }],
    [{ code: status.NOT_FOUND, metadata: malformed }, { name: "NotFoundError" }],
  ] as const;
  let calls = 0;
  const client = await serve(t, { write: (_, reply) => reply(cases[calls++]?.[0] ?? null) });
  for (const [, expected] of cases) {
    const written = client.write({ idempotencyKey: "k" });
    await assert.rejects(written, { ...expected, idempotencyKey: "k" });
    await assert.rejects(written, (error) => error instanceof RearviewError && !!error.cause);
  }
  assert.equal(calls, cases.length);
});

test("a call that is broken off is retried, whatever status grpc-js gives it", async (t) => {
  const breaks: ((stream: ServerHttp2Stream) => void)[] = [
    (stream) => stream.close(constants.NGHTTP2_CANCEL),
    (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR),
    (stream) => stream.close(constants.NGHTTP2_NO_ERROR),
    (stream) => stream.session?.destroy(),
    (stream) => stream.respond({ "grpc-status": status.NOT_FOUND }, { endStream: true }),
  ];
  const server = createServer().on("stream", (stream: ServerHttp2Stream) => {
    breaks.shift()?.(stream.on("error", () => undefined).resume());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const client = new RearviewClient({ address: `127.0.0.1:${port}`, retryTimeoutMs: 30_000 });
  t.after(() => {
    client.close();
    server.close();
  });
  await assert.rejects(client.get({ id: "a" }), { status: "NOT_FOUND" });
});

test("with no server, the error says what to do, and why", async () => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  server.close();
  await once(server, "close");
  const client = new RearviewClient({ address, retryTimeoutMs: 0 });
  await assert.rejects(client.get({ id: "a" }), {
    name: "UnavailableError",
    message: new RegExp(`^Cannot reach a Rearview server at ${address}. Start one.*ECONNREFUSED`),
  });
  client.close();
});

test("a silent server meets the deadline, and a timeout of years works", async (t) => {
  const client = await serve(t, {
    search: () => undefined,
    get: (_, reply) => reply(null, GetResponse.create({ truncated: true })),
  });
  await assert.rejects(client.search({}, { timeoutMs: 50 }), { name: "DeadlineExceededError" });
  await assert.rejects(client.search({}, { timeoutMs: -1 }), { field: "timeoutMs" });
  for (const timeoutMs of [1e13, Infinity]) {
    assert.ok((await client.get({}, { timeoutMs })).truncated);
  }
});

test("messages have no limit on their size", async (t) => {
  const text = "a".repeat(5 << 20);
  const client = await serve(t, {
    get: ({ request }, reply) => reply(null, GetResponse.create({ memory: { text: request.id } })),
  });
  assert.equal((await client.get({ id: text })).memory?.text.length, text.length);
});

test("a signal cancels a call, a pause, or a call not yet begun", async (t) => {
  const [arrived, cancelled] = [gate(), gate()];
  const client = await serve(t, {
    write(call) {
      call.on("cancelled", cancelled.open);
      arrived.open();
    },
    get: (_, reply) =>
      reply(failure(status.RESOURCE_EXHAUSTED, "OVERLOADED", { retrySeconds: 20 })),
  });
  const controller = new AbortController();
  const written = client.write({ idempotencyKey: "k" }, controller);
  await arrived.opened;
  controller.abort("enough");
  await assert.rejects(written, { name: "CancelledError", cause: "enough", idempotencyKey: "k" });
  await cancelled.opened;
  await assert.rejects(client.write({}, controller), CancelledError);
  await assert.rejects(client.get({}, { signal: AbortSignal.timeout(100) }), CancelledError);
});

test("a finished call lets go of its signal", async (t) => {
  const client = await serve(t, { get: (_, reply) => reply(null, GetResponse.create()) });
  const { signal } = new AbortController();
  await client.get({}, { signal });
  assert.deepEqual(getEventListeners(signal, "abort"), []);
});

test("closing ends open calls, and refuses later ones", async (t) => {
  const client = await serve(t, { get: () => client.close() });
  await assert.rejects(client.get({}), { name: "CancelledError", message: /client was closed/ });
  await assert.rejects(client.get({}), { name: "FailedPreconditionError" });
});

test("a client that is never closed lets the process exit", async (t) => {
  const { address } = await serve(t, {
    get: (_, reply) => reply(null, GetResponse.create()),
    writeStream: (call) => call.on("data", () => call.write(WriteResponse.create())),
  });
  const script = `
    import { RearviewClient } from ${JSON.stringify(new URL("../src/index.js", import.meta.url))};
    const client = new RearviewClient({ address: "${address}" });
    await client.get({});
    for await (const _ of client.writeStream([{}, {}])) break;
    console.log("done");`;
  const args = ["--input-type=module", "--eval", script];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 25_000 });
  assert.equal(stdout, "done\n");
});
