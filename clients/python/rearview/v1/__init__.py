"""Messages and stubs generated from protos/rearview/v1."""
