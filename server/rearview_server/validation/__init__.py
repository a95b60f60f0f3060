"""Checks on requests. Each refusal names the field and the cause."""
