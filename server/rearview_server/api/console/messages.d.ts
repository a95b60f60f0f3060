// The API's JSON, derived from the TypeScript client's stubs, so that `tsc` holds the console to
// the protos. Nothing here runs.

import type * as stubs from "../../../../clients/typescript/src/generated/index.rearview.v1.js";

type Snake<S> = S extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `_${Lowercase<First>}`}${Snake<Rest>}`
  : "";

type Int64Field = "version" | "expectedVersion" | "historyBeforeVersion" | "useCount";

type Json<T> = T extends number
  ? `${number}` extends `${T}`
    ? number
    : string
  : T extends { seconds: unknown; nanos: unknown }
    ? string
    : T extends (infer Item)[]
      ? Json<Item>[]
      : T extends object
        ? string extends keyof T
          ? Record<string, unknown>
          : { [K in keyof T as Snake<K>]: K extends Int64Field ? string : Json<T[K]> }
        : T;

type Sparse<T> = T extends (infer Item)[]
  ? Sparse<Item>[]
  : T extends object
    ? { [K in keyof T]?: Sparse<T[K]> }
    : T;

type Methods = typeof stubs.MemoryServiceService & typeof stubs.AdminServiceService;

type Rpcs = {
  [K in keyof Methods as Snake<K>]: {
    request: Sparse<Json<Parameters<Methods[K]["requestSerialize"]>[0]>>;
    reply: Json<Parameters<Methods[K]["responseSerialize"]>[0]>;
  };
};

declare global {
  namespace Api {
    type Rpc = keyof Rpcs;
    type Request<R extends Rpc> = Rpcs[R]["request"];
    type Reply<R extends Rpc> = Rpcs[R]["reply"];

    type Claim = Json<stubs.Claim>;
    type Conflict = Json<stubs.Conflict>;
    type ContextSection = Json<stubs.ContextSection>;
    type Entity = Json<stubs.Entity>;
    type Filter = Sparse<Json<stubs.Filter>>;
    type Hit = Json<stubs.Hit>;
    type Job = Json<stubs.Job>;
    type Memory = Json<stubs.Memory>;
    type Namespace = Json<stubs.Namespace>;
    type Session = Json<stubs.Session>;
    type Signal = Json<stubs.Signal>;
    type TraceEvent = Json<stubs.TraceEvent>;
    type TraceItem = Json<stubs.TraceItem>;
    type Usage = Json<stubs.Usage>;
  }

  /** What an element can hold. A string is always text. */
  type Child = Node | string | number | false | null | undefined | Child[];
}
