/** The generated messages, enums and grpc-js stubs of the whole API. */
export * from "./generated/index.google.protobuf.js";
export * from "./generated/index.rearview.v1.js";
