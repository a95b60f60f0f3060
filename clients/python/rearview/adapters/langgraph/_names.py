"""How LangGraph's labels and keys become Rearview's namespaces and ids, with no two alike."""

import hashlib
import re
from typing import TypeAlias
from urllib.parse import quote, unquote

from rearview.adapters._text import head

Labels: TypeAlias = tuple[str, ...]

MAX_NAME_BYTES = 256
KEPT_BYTES = 200
"""How much of an overlong name stays, before its digest."""

# Escaping never gives this, so no name that fits can pass for a shortened one.
_DIGEST_MARK = "%~"
_RESERVED = re.compile("[%/\x00-\x1f\x7f\ud800-\udfff]")


def digest(text: str, length: int = 40) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def path_of(root: str, labels: Labels) -> str:
    """The whole name of a namespace, however long."""
    return "/".join([root, *map(_escaped, labels)])


def labels_of(root: str, path: str) -> Labels | None:
    """None for a path that no labels lead to, such as that of a namespace made by other means."""
    parts = path.removeprefix(root).split("/")[1:]
    try:
        labels = tuple(unquote(part, errors="surrogatepass") for part in parts)
    except UnicodeDecodeError:
        return None
    return labels if path_of(root, labels) == path else None


def id_of(key: str) -> str:
    return fitted(f"item/{_escaped(key)}")


def fitted(name: str) -> str:
    if len(name.encode()) <= MAX_NAME_BYTES:
        return name
    return head(name, KEPT_BYTES) + _DIGEST_MARK + digest(name)


def is_shortened(name: str) -> bool:
    return _DIGEST_MARK in name


def _escaped(label: str) -> str:
    return _RESERVED.sub(lambda found: quote(found[0], safe="", errors="surrogatepass"), label)
