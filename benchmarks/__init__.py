"""Benchmarks that need other systems installed, and so are no part of the package."""
