import { Metadata } from "@grpc/grpc-js";

const NAMESPACE_HEADER = "x-rearview-namespace";
const MAX_NAMESPACE_BYTES = 256;

/** A copy of `given`, with the key and the namespace where it has none of its own. */
export function callHeaders(apiKey: string, namespace: unknown, given = new Metadata()): Metadata {
  const headers = given.clone();
  const setIfAbsent = (name: string, value: string) => {
    if (headers.get(name).length === 0) headers.set(name, value);
  };
  if (apiKey) setIfAbsent("authorization", `Bearer ${apiKey}`);
  // A name that is too long would break the call before the server could say what is wrong.
  if (typeof namespace === "string" && namespace !== "") {
    if (Buffer.byteLength(namespace) <= MAX_NAMESPACE_BYTES) {
      setIfAbsent(NAMESPACE_HEADER, percentEncoded(namespace));
    }
  }
  return headers;
}

function percentEncoded(name: string): string {
  return encodeURIComponent(name.toWellFormed()).replace(
    /[!'()*]/g,
    (spared) => `%${spared.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
