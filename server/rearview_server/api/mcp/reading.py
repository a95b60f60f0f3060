"""The tools that read: memory_search, memory_context and memory_list."""

from rearview.v1.context_pb2 import BuildContextRequest
from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import Kind
from rearview.v1.memory_service_pb2 import GetRequest, ListRequest
from rearview.v1.search_pb2 import SearchRequest
from rearview_server.api.mcp import results
from rearview_server.api.mcp.arguments import Arguments
from rearview_server.api.mcp.calls import Call
from rearview_server.api.mcp.results import Result
from rearview_server.api.mcp.wording import NOTES
from rearview_server.errors import invalid
from rearview_server.validation.page_tokens import make_page_token, read_page_token

# A larger limit widens Search's shortlist, which would reorder the pages already shown.
_DEEPEST_HIT = 64
_PART_CHARACTERS = 8000
_OFFSET_BYTES = 3


async def search(call: Call, arguments: Arguments) -> Result:
    """Search has no pages, so a later one asks for more hits and drops those that were shown."""
    request = SearchRequest(
        namespace=arguments["namespace"], query=arguments["query"], filter=_filter(arguments)
    )
    identity = request.SerializeToString(deterministic=True)
    start = _read_cursor(identity, arguments["cursor"])
    request.limit = end = min(start + arguments["limit"], _DEEPEST_HIT)
    request.session_id = arguments["session_id"]
    reply = await call("Search", request)

    hits = reply.hits[start:]
    shown = [results.preview_of(hit.memory) | {"score": round(hit.score, 2)} for hit in hits]
    seen = {hit.memory.id for hit in reply.hits[:start]}
    conflicts = (it for it in reply.conflicts if seen.isdisjoint(rival.id for rival in it.memories))
    too_large = [NOTES["too_large"]] if reply.truncated else []
    # To look one hit ahead would count it as recalled, so a full page always offers another.
    may_have_more = len(reply.hits) == end < _DEEPEST_HIT
    return {
        "memories": shown,
        "conflicts": results.conflicts_of(conflicts),
        "warnings": results.warnings_of([*reply.warnings, *too_large]),
        "note": results.note_on_cuts(shown),
        "next_cursor": _cursor(identity, end) if may_have_more else None,
    }


async def context(call: Call, arguments: Arguments) -> Result:
    reply = await call("BuildContext", BuildContextRequest(**arguments))
    ids = {f"[{each.number}]": each.memory.id for each in reply.memories if each.number}
    return {
        "context": reply.text,
        "tokens": reply.tokens,
        "ids": ids or None,
        "conflicts": results.conflicts_of(reply.conflicts),
        "warnings": results.warnings_of(reply.warnings),
    }


async def list_or_read(call: Call, arguments: Arguments) -> Result:
    if arguments["id"]:
        return await _read_whole(call, arguments)
    request = ListRequest(
        namespace=arguments["namespace"],
        filter=_filter(arguments, arguments["session_id"]),
        page_size=arguments["limit"],
        page_token=arguments["cursor"],
        newest_first=True,
    )
    reply = await call("List", request)
    shown = [results.preview_of(memory) for memory in reply.memories]
    return {
        "memories": shown,
        "total": reply.total_size,
        "note": results.note_on_cuts(shown),
        "next_cursor": reply.next_page_token or None,
    }


async def _read_whole(call: Call, arguments: Arguments) -> Result:
    for name in ("kinds", "tags", "session_id"):
        if arguments[name]:
            raise invalid(name, "filters a listing, and cannot go with id")
    request = GetRequest(namespace=arguments["namespace"], id=arguments["id"])
    memory = (await call("Get", request)).memory
    # With the text in it, a cursor cannot join the parts of two versions.
    identity = request.SerializeToString() + memory.text.encode()
    start = _read_cursor(identity, arguments["cursor"])
    part = results.text_of(memory, start, _PART_CHARACTERS)
    more = _cursor(identity, start + _PART_CHARACTERS) if "more_characters" in part else None
    return {"memories": [results.particulars_of(memory, None) | part], "next_cursor": more}


def _filter(arguments: Arguments, session_id: str = "") -> Filter:
    return Filter(
        kinds=[Kind.Value(f"KIND_{kind.upper()}") for kind in arguments["kinds"]],
        tags_all=arguments["tags"],
        session_id=session_id,
        include_archived=arguments["include_archived"],
        include_superseded=arguments["include_superseded"],
    )


def _cursor(identity: bytes, offset: int) -> str:
    return make_page_token(identity, offset.to_bytes(_OFFSET_BYTES))


def _read_cursor(identity: bytes, cursor: str) -> int:
    return int.from_bytes(read_page_token(identity, cursor))
