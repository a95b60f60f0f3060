import { EventEmitter, once } from "node:events";
import type { TestContext } from "node:test";
import { promisify } from "node:util";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { Metadata, Server, ServerCredentials, type StatusObject, type status } from "@grpc/grpc-js";
import { type ClientOptions, RearviewClient } from "../src/index.js";
import {
  type AdminServiceServer,
  AdminServiceService,
  type MemoryServiceServer,
  MemoryServiceService,
} from "../src/stubs.js";

type Known<Handlers> = {
  [Name in keyof Handlers as string extends Name ? never : Name]?: Handlers[Name];
};

/** A client of a server in this process, on loopback. Both end with the test. */
export async function serve(
  test: TestContext,
  handlers: Known<MemoryServiceServer> & Known<AdminServiceServer>,
  options: ClientOptions = {},
): Promise<RearviewClient> {
  const server = new Server({ "grpc.max_receive_message_length": -1 });
  server.addService(MemoryServiceService, handlers);
  server.addService(AdminServiceService, handlers);
  const bind = promisify(server.bindAsync.bind(server));
  const port = await bind("127.0.0.1:0", ServerCredentials.createInsecure());
  const client = new RearviewClient({
    address: `127.0.0.1:${port}`,
    namespace: "alice",
    apiKey: "",
    ...options,
  });
  test.after(() => {
    client.close();
    server.forceShutdown();
  });
  return client;
}

function encode(fields: [number, string | Uint8Array][]): Uint8Array {
  const writer = new BinaryWriter();
  for (const [number, value] of fields) {
    writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(value));
  }
  return writer.finish();
}

/** A status with the details that Rearview sends. */
export function failure(
  code: status,
  reason: string,
  { field = "", retrySeconds = 0 } = {},
): StatusObject {
  const details: [string, Uint8Array][] = [["ErrorInfo", encode([[1, reason]])]];
  if (field) details.push(["BadRequest", encode([[1, encode([[1, field]])]])]);
  if (retrySeconds) {
    const delay = new BinaryWriter().tag(1, WireType.Varint).int64(retrySeconds).finish();
    details.push(["RetryInfo", encode([[1, delay]])]);
  }
  const packed = details.map(([name, value]): [number, Uint8Array] => [
    3,
    encode([
      [1, `type.googleapis.com/google.rpc.${name}`],
      [2, value],
    ]),
  ]);
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", Buffer.from(encode(packed)));
  return { code, details: `It failed: ${reason}`, metadata };
}

export async function collect<Item>(
  items: AsyncIterable<Item>,
  into: Item[] = [],
): Promise<Item[]> {
  for await (const item of items) into.push(item);
  return into;
}

/** Lets one part of a test wait for another. */
export function gate(): { open: () => void; opened: Promise<unknown> } {
  const emitter = new EventEmitter();
  return { open: () => emitter.emit("open"), opened: once(emitter, "open") };
}
