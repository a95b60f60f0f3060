"""Counts memories as used."""

from collections.abc import Iterable

from rearview_server.resources import Resources


def note_use(resources: Resources, namespace: str, memory_ids: Iterable[str]) -> None:
    """Call it with no lock held."""
