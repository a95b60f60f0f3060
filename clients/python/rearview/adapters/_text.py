"""Makes a framework's text fit the server's limits."""

MAX_QUERY_BYTES = 32 * 1024


def head(text: str, max_bytes: int) -> str:
    """The start of a text, in whole characters. A lone surrogate becomes "?"."""
    return text[:max_bytes].encode(errors="replace")[:max_bytes].decode(errors="ignore")


def pieces(text: str, max_bytes: int) -> list[str]:
    """All of a text, as the runs that head() gives."""
    found, start = [], 0
    while piece := head(text[start : start + max_bytes], max_bytes):
        found.append(piece)
        start += len(piece)
    return found
