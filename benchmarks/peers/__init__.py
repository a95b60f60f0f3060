"""Rearview beside mem0, Hindsight and Chroma, on the same data in one run."""
