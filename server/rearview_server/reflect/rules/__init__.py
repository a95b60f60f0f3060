"""The reflector that needs no model."""
