import { createFileRegistry, type DescMethod, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { descriptors } from "./generated/descriptors.js";

const registry = createFileRegistry(
  fromBinary(FileDescriptorSetSchema, Buffer.from(descriptors, "base64")),
);

/** Every RPC of the API, by its path, such as "/rearview.v1.MemoryService/Write". */
export const methods: ReadonlyMap<string, DescMethod> = new Map(
  [...registry]
    .flatMap((type) => (type.kind === "service" ? type.methods : []))
    .map((method) => [`/${method.parent.typeName}/${method.name}`, method]),
);
