"""The HTTP port: JSON for each unary RPC, its OpenAPI documents, and the way to MCP."""
