version: v2
modules:
  - path: protos
lint:
  use:
    - STANDARD
    - COMMENTS
  # WriteStream carries Write's own messages, so that a batch can be retried through either.
  ignore_only:
    RPC_REQUEST_RESPONSE_UNIQUE: [protos/rearview/v1/memory_service.proto]
    RPC_REQUEST_STANDARD_NAME: [protos/rearview/v1/memory_service.proto]
    RPC_RESPONSE_STANDARD_NAME: [protos/rearview/v1/memory_service.proto]
breaking:
  use:
    - FILE
