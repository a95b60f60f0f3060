import { fromBinary } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { AnySchema, DurationSchema, durationMs } from "@bufbuild/protobuf/wkt";
import type { Metadata } from "@grpc/grpc-js";
import type { RearviewErrorOptions } from "./errors.js";

/** Reads the google.rpc.Status in a call's trailers. Three fields do not warrant its stubs. */
export function readDetails(trailers: Metadata): RearviewErrorOptions {
  const [status] = trailers.get("grpc-status-details-bin");
  const found: RearviewErrorOptions = {};
  if (status === undefined || typeof status === "string") return found;
  try {
    for (const detail of fieldValues(status, 3)) {
      const { typeUrl, value } = fromBinary(AnySchema, detail);
      switch (typeUrl.split("/").at(-1)) {
        case "google.rpc.ErrorInfo":
          found.reason = text(firstField(value));
          break;
        case "google.rpc.BadRequest":
          found.field = text(firstField(firstField(value)));
          break;
        case "google.rpc.RetryInfo":
          found.retryDelayMs = durationMs(fromBinary(DurationSchema, firstField(value)));
          break;
      }
    }
  } catch {
    // Malformed details must not hide the status that they came with.
  }
  return found;
}

function* fieldValues(message: Uint8Array, fieldNumber: number): Generator<Uint8Array> {
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === fieldNumber && type === WireType.LengthDelimited) yield reader.bytes();
    else reader.skip(type, number);
  }
}

function firstField(message: Uint8Array): Uint8Array {
  const [value = new Uint8Array()] = fieldValues(message, 1);
  return value;
}

function text(bytes: Uint8Array): string | undefined {
  return new TextDecoder().decode(bytes) || undefined;
}
