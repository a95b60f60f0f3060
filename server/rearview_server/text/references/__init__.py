"""Tell what a vague query points back to, by rules for English and Chinese."""

from rearview_server.text.references.queries import Reference, read_reference
from rearview_server.text.references.resolution import Said, resolve

__all__ = ["Reference", "Said", "read_reference", "resolve"]
