"""Reflect: durable jobs that distil turns."""
