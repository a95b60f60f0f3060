"""Reads a namespace or an id from a URL, losing no character and guessing none."""

from urllib.parse import parse_qsl, unquote

from rearview_server.errors import invalid, quote

_NOT_UTF8 = "must be percent-encoded UTF-8"


def decoded(field: str, part: str) -> str:
    try:
        return unquote(part, errors="strict")
    except UnicodeDecodeError:
        raise invalid(field, _NOT_UTF8) from None


def namespace_in(query: str, path: str = "") -> str | None:
    """A misspelt or empty one is refused: its memories would land in the default namespace."""
    try:
        pairs = parse_qsl(query, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise invalid("namespace", _NOT_UTF8) from None
    for key, _ in pairs:
        if key != "namespace":
            raise invalid("", f"the URL has the parameter {quote(key)}, but takes only namespace")
    names = {name for _, name in pairs} | ({decoded("namespace", path)} if path else set())
    if len(names) > 1:
        raise invalid("namespace", "the URL names more than one")
    if "" in names:
        raise invalid("namespace", "must not be empty: leave it out for the default")
    return next(iter(names), None)
