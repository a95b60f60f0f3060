"""The MCP front door. It also runs apart from the engine, so it imports none of that."""
