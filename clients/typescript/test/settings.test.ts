import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { test } from "node:test";
import { rootCertificates } from "node:tls";
import { inspect } from "node:util";
import { isThisMachine } from "../src/address.js";
import { callHeaders } from "../src/headers.js";
import { type ClientOptions, RearviewClient } from "../src/index.js";
import { resolveSettings } from "../src/settings.js";

test("options come before the environment, and that before the defaults", () => {
  assert.deepEqual(resolveSettings({}, {}), {
    address: "127.0.0.1:50051",
    namespace: undefined,
    apiKey: "",
    timeoutMs: 30_000,
    writeTimeoutMs: 300_000,
    retryTimeoutMs: undefined,
  });
  const env = { REARVIEW_ADDRESS: "[::1]:1", REARVIEW_NAMESPACE: "bob", REARVIEW_API_KEY: "k" };
  const settings = resolveSettings({ namespace: "alice", timeoutMs: 5 }, env);
  assert.deepEqual(
    [settings.address, settings.namespace, settings.apiKey, settings.writeTimeoutMs],
    ["[::1]:1", "alice", "k", 5],
  );
  assert.throws(() => resolveSettings({}, { REARVIEW_NAMESPACE: "" }), { field: "namespace" });
});

test("a bad option is refused by its name", () => {
  const cert = rootCertificates[0];
  const { privateKey } = generateKeyPairSync("ed25519");
  const key = privateKey.export({ type: "pkcs8", format: "pem" });
  const cases: [ClientOptions, string][] = [
    ["localhost:1" as never, "options"],
    [{ address: "localhost" }, "address"],
    [{ address: "http://localhost:1" }, "address"],
    [{ address: "localhost:70000" }, "address"],
    [{ namespace: "" }, "namespace"],
    [{ apiKey: "key\n" }, "apiKey"],
    [{ timeoutMs: 0 }, "timeoutMs"],
    [{ writeTimeoutMs: Number.NaN }, "writeTimeoutMs"],
    [{ retryTimeoutMs: -1 }, "retryTimeoutMs"],
    [{ tls: "false" as never }, "tls"],
    [{ tls: { ca: "ca.pem" } }, "tls.ca"],
    [{ tls: { cert } }, "tls.key"],
    [{ tls: { key } }, "tls.cert"],
    [{ tls: { cert, key: cert } }, "tls.key"],
  ];
  for (const [options, field] of cases) {
    assert.throws(() => new RearviewClient(options), { name: "InvalidArgumentError", field });
  }
});

test("neither a printed client nor a refusal shows the key", () => {
  const client = new RearviewClient({ address: "127.0.0.1:1", apiKey: "hunter2" });
  assert.doesNotMatch(inspect([client, client.stubs], { depth: 20, showHidden: true }), /hunter2/);
  client.close();
  assert.throws(
    () => new RearviewClient({ apiKey: "hunter2é" }),
    (error) => !inspect(error).includes("hunter2"),
  );
});

test("loopback is told from other hosts", () => {
  for (const address of [
    "LocalHost.:1",
    "127.1.2.3:1",
    "[::1]:1",
    "dns:///localhost:1",
    "unix:a",
  ]) {
    assert.ok(isThisMachine(address), address);
  }
  for (const address of ["localhost.example:1", "192.0.2.1:1", "dns:///memory.example"]) {
    assert.ok(!isThisMachine(address), address);
  }
});

test("the namespace header escapes all but unreserved bytes", () => {
  const header = (name: string) => callHeaders("", name).getMap()["x-rearview-namespace"];
  assert.equal(header("acme/张三"), "acme%2F%E5%BC%A0%E4%B8%89");
  assert.equal(header("aZ9-._~ !'()*%"), "aZ9-._~%20%21%27%28%29%2A%25");
  assert.equal(header("a".repeat(256)), "a".repeat(256));
  assert.equal(header("张".repeat(86)), undefined);
  assert.equal(header(""), undefined);
});
