"""The Rearview memory server."""
