import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { describe, type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { status } from "@grpc/grpc-js";
import { type ClientOptions, RearviewClient } from "../src/index.js";
import { CONNECT_TIMEOUT_S } from "../src/redialing-channel.js";
import { GetRequest, GetResponse, WatchResponse, WriteResponse } from "../src/stubs.js";
import { collect, serve } from "./fake-server.js";

type Fate = "ignore" | "drop";

/** A client of a relay, whose first connections meet these fates. Later ones reach a server. */
async function behindRelay(t: TestContext, fates: Fate[], options: ClientOptions = {}) {
  const { address } = await serve(t, {
    get: (_, reply) => reply(null, GetResponse.create({ truncated: true })),
    watch: (call) => call.write(WatchResponse.create({ revision: 7 })),
    writeStream(call) {
      call.on("data", () => call.write(WriteResponse.create())).on("end", () => call.end());
    },
  });
  const sockets: Socket[] = [];
  const relay = createServer((socket) => {
    const fate = fates[sockets.push(socket.on("error", () => undefined)) - 1];
    if (fate === "drop") socket.destroy();
    if (fate) return;
    const upstream = connect(Number(address.split(":")[1]), "127.0.0.1");
    socket.pipe(upstream.on("error", () => undefined)).pipe(socket);
    socket.on("close", () => upstream.destroy());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const client = new RearviewClient({
    address: `127.0.0.1:${(relay.address() as AddressInfo).port}`,
    namespace: "alice",
    retryTimeoutMs: 30_000,
    ...options,
  });
  t.after(() => {
    client.close();
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  return { client, sockets };
}

// Each waits out the connect timeout, so they run together.
describe("connecting", { concurrency: true }, () => {
  test("calls and streams get past a silent connection", async (t) => {
    const { client, sockets } = await behindRelay(t, ["ignore"]);
    const [got, watch, acks] = await Promise.all([
      client.get({}),
      client.watch(),
      collect(client.writeStream([{}, {}])),
    ]);
    assert.deepEqual([got.truncated, watch.revision, acks.length, sockets.length], [true, 7, 2, 2]);
  });

  test("a silent connection that follows a failed one is replaced too", async (t) => {
    const { client } = await behindRelay(t, ["drop", "ignore"]);
    assert.ok((await client.get({})).truncated);
  });

  for (const tls of [false, true]) {
    test(`a silent ${tls ? "TLS" : "HTTP/2"} handshake is UNAVAILABLE`, async (t) => {
      const { client } = await behindRelay(t, ["ignore"], { tls, retryTimeoutMs: 0 });
      await assert.rejects(client.get({}), {
        status: "UNAVAILABLE",
        message: /^Cannot reach .* got no answer in 5 s\.$/,
      });
    });
  }

  test("a stub's call fails, and its next one dials again", async (t) => {
    const { memory } = (await behindRelay(t, ["ignore"])).client.stubs;
    const get = () =>
      promisify<GetRequest, GetResponse>(memory.get).call(memory, GetRequest.create());
    await assert.rejects(get(), { code: status.UNAVAILABLE });
    assert.ok((await get()).truncated);
  });

  test("a stub can wait for the replacement to be ready", async (t) => {
    const { client, sockets } = await behindRelay(t, ["ignore"]);
    const { admin } = client.stubs;
    await promisify(admin.waitForReady).call(admin, Date.now() + 30_000);
    assert.equal(sockets.length, 2);
  });

  test("a healthy connection is kept", async (t) => {
    const { client, sockets } = await behindRelay(t, []);
    await client.watch();
    await sleep((CONNECT_TIMEOUT_S + 1) * 1000);
    await client.get({});
    assert.equal(sockets.length, 1);
  });
});
