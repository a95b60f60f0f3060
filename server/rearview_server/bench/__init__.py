"""Benchmarks that drive a real server."""
