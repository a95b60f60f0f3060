import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import {
  type Input,
  Kind,
  type Memory,
  Op,
  QueryType,
  subQuery,
  toDate,
  toTimestamp,
  where,
} from "../src/index.js";
import { type Method, prepare } from "../src/requests.js";
import { AdminServiceService as admin, MemoryServiceService as service } from "../src/stubs.js";

type Decodable<Request> = Method<Request, unknown> & { requestDeserialize(bytes: Buffer): Request };

/** The request as a server reads it. */
function sent<Request>(method: Decodable<Request>, input: NoInfer<Input<Request>>): Request {
  return method.requestDeserialize(prepare(method, input, "alice").bytes);
}

function sentMemory(memory: Input<Memory>): Memory {
  return sent(service.write, { memories: [memory] }).memories[0] ?? assert.fail();
}

function refusal(field: string) {
  return { name: "InvalidArgumentError", reason: "INVALID_FIELD", field };
}

test("the namespace and a new key are filled in, on a copy", () => {
  const input = Object.freeze({ memories: Object.freeze([Object.freeze({ text: "a" })]) });
  assert.equal(sent(service.write, input).namespace, "alice");
  assert.notEqual(
    sent(service.write, input).idempotencyKey,
    sent(service.write, input).idempotencyKey,
  );
  assert.equal(sent(service.write, { idempotencyKey: "mine" }).idempotencyKey, "mine");
});

test("only an undefined namespace falls back", () => {
  assert.equal(sent(service.get, { namespace: undefined }).namespace, "alice");
  assert.throws(() => sent(service.get, { namespace: "" }), refusal("namespace"));
  assert.throws(() => sent(service.get, { namespace: null as never }), refusal("namespace"));
  assert.throws(
    () => sent(service.batchSearch, { searches: [{}, { namespace: "" }] }),
    refusal("searches[1].namespace"),
  );
  const batch = sent(service.batchSearch, { namespace: "bob", searches: [{}] });
  assert.deepEqual([batch.namespace, batch.searches[0]?.namespace], ["bob", ""]);
});

test("zeros that mean something are sent", () => {
  const queries = [subQuery.keyword("a", { weight: 0 }), subQuery.keyword("b")];
  assert.deepEqual(
    sent(service.search, { queries }).queries.map(({ weight }) => weight),
    [0, undefined],
  );
  assert.equal(sent(service.watch, { afterRevision: 0 }).afterRevision, 0);
  assert.equal(sent(service.watch, {}).afterRevision, undefined);
});

test("the helpers make sub-queries and conditions", () => {
  const { queries, filter } = sent(service.search, {
    queries: [
      subQuery.vector("a"),
      subQuery.vector(Float32Array.of(0.5, 1)),
      subQuery.entity("b", { hops: 2 }),
      subQuery.entitiesIn("c"),
    ],
    filter: { metadata: [where("a").eq(null), where("b").in([0, "", false]), where("c").lt(5n)] },
  });
  assert.deepEqual(
    queries.map(({ type, text, vector, entity, hops }) => [type, text, vector, entity, hops]),
    [
      [QueryType.VECTOR, "a", [], "", 0],
      [QueryType.VECTOR, "", [0.5, 1], "", 0],
      [QueryType.ENTITY, "", [], "b", 2],
      [QueryType.ENTITY, "c", [], "", 0],
    ],
  );
  assert.deepEqual(filter?.metadata, [
    { key: "a", op: Op.EQ, value: null },
    { key: "b", op: Op.IN, value: [0, "", false] },
    { key: "c", op: Op.LT, value: 5 },
  ]);
});

test("metadata and text arrive unchanged", () => {
  const json = `{"": null, "empty": {}, "list": [[], {}, null, -0, 0.1, "", false], "名": "张三😀",
    "__proto__": {"__proto__": 1}, "constructor": "c", "hasOwnProperty": {"seconds": 1, "nanos": 2},
    "largest": 9007199254740991}`;
  const memory = sentMemory({ text: "\ufeff我住在北京\0", metadata: JSON.parse(json) });
  assert.deepEqual(memory.metadata, JSON.parse(json));
  assert.equal(memory.text, "\ufeff我住在北京\0");
  assert.deepEqual(sentMemory(memory), memory);
  assert.deepEqual(sentMemory({ metadata: {} }).metadata, {});
  assert.deepEqual(sentMemory({ metadata: { n: -(2n ** 53n) } }).metadata, { n: -(2 ** 53) });
  assert.deepEqual(sentMemory({ metadata: runInNewContext("({a: [{}]})") }).metadata, { a: [{}] });
});

test("metadata that would change is refused by its path", () => {
  const numbers = [Number.NaN, -Infinity, 2 ** 53, -(2 ** 60), 2n ** 53n + 1n];
  const others = [undefined, new Date(), new Map(), Buffer.of(1), () => 1, Symbol(), "\ud800"];
  for (const value of [...numbers, ...others, { "\udc00": 1 }]) {
    const metadata = { a: [value as never] };
    assert.throws(() => sentMemory({ metadata }), refusal("memories[0].metadata.a[0]"));
  }
  const cycle: Record<string, never> = {};
  cycle.self = cycle as never;
  assert.throws(() => sentMemory({ metadata: cycle }), /holds itself/);
});

test("times keep their nanoseconds, and may be Dates", () => {
  const eventTime = { seconds: 1_700_000_000, nanos: 123_456_789 };
  assert.deepEqual(sentMemory({ eventTime }).eventTime, eventTime);
  assert.equal(toDate(eventTime).toISOString(), "2023-11-14T22:13:20.123Z");
  assert.deepEqual(toTimestamp(new Date(-1)), { seconds: -1, nanos: 999_000_000 });
  for (const date of [new Date(0), new Date(-1), new Date("9999-12-31T23:59:59.999Z")]) {
    assert.deepEqual(toDate(sentMemory({ eventTime: date }).eventTime), date);
  }
  assert.throws(() => sentMemory({ eventTime: new Date("?") }), refusal("memories[0].event_time"));
});

test("an enum value of a newer server passes both ways", () => {
  assert.equal(sentMemory({ kind: 99 as Kind }).kind, 99);
});

test("mistakes are caught by the compiler, and again when run", () => {
  const refused = (memory: Input<Memory>, field: string) =>
    assert.throws(() => sentMemory(memory), refusal(`memories[0].${field}`));
  // @ts-expect-error
  refused({ txet: "a" }, "txet");
  // @ts-expect-error
  refused({ claim: { subjekt: "a" } }, "claim.subjekt");
  // @ts-expect-error
  refused({ tags: "a" }, "tags");
  // @ts-expect-error
  refused({ kind: "fact" }, "kind");
  // @ts-expect-error
  refused({ eventTime: "2025" }, "event_time");
  // @ts-expect-error
  refused({ metadata: { a: new Date() } }, "metadata.a");
  // @ts-expect-error
  assert.throws(() => sent(service.watch, { kinds: Float32Array.of(Kind.FACT) }), refusal("kinds"));
  // @ts-expect-error
  assert.throws(() => sent(service.search, "tea"), /The request must be an object, not string/);
});

test("numbers that do not fit their field are refused", () => {
  for (const limit of [1.5, 2 ** 31, Number.NaN]) {
    assert.throws(() => sent(service.search, { limit }), refusal("limit"));
  }
  assert.throws(() => sent(service.watch, { afterRevision: 2 ** 53 }), refusal("after_revision"));
  assert.throws(() => sentMemory({ vector: [1, 1e39] }), refusal("memories[0].vector"));
});

test("a mask may name fields in camel case, and keeps metadata keys as they are", () => {
  const { updateMask } = sent(service.update, { updateMask: ["eventTime", "metadata.orderId"] });
  assert.deepEqual(updateMask, ["event_time", "metadata.orderId"]);
});

test("changes, and calls that wait on a job or a model, get the write timeout", () => {
  assert.ok(prepare(service.chat, {}, "a").slow);
  assert.ok(prepare(admin.configureNamespace, {}, "a").slow);
  assert.ok(prepare(service.getJob, { wait: true }, "a").slow);
  assert.ok(prepare(service.search, { rewrite: true }, "a").slow);
  assert.ok(prepare(service.batchSearch, { searches: [{}, { rerank: true }] }, "a").slow);
  assert.ok(!prepare(service.getJob, {}, "a").slow);
  assert.ok(!prepare(service.search, {}, "a").slow);
});
