"""The tools that change: memory_write, memory_commit, memory_delete and memory_feedback."""

import uuid

from rearview.v1.memory_pb2 import KIND_EXPERIENCE, Experience, Kind, Memory, Role
from rearview.v1.memory_service_pb2 import (
    OUTCOME_BELOW_THRESHOLD,
    DeleteRequest,
    FeedbackRequest,
    Outcome,
    WriteRequest,
    WriteResponse,
)
from rearview_server.api.mcp import results
from rearview_server.api.mcp.arguments import Arguments
from rearview_server.api.mcp.calls import Call
from rearview_server.api.mcp.results import Result
from rearview_server.api.mcp.retries import report_once, write_once
from rearview_server.api.mcp.wording import NOTES

_EXPERIENCE_PARTS = ("problem", "solution", "symptoms", "decisions", "pitfalls")


async def write(call: Call, arguments: Arguments) -> Result:
    memory = Memory(
        text=arguments["text"],
        kind=Kind.Value(f"KIND_{arguments['kind'].upper()}"),
        role=Role.Value(f"ROLE_{arguments['role'].upper() or 'UNSPECIFIED'}"),
        speaker=arguments["speaker"],
    )
    return _outcome_of(await write_once(call, _request_for(memory, arguments)))


async def commit(call: Call, arguments: Arguments) -> Result:
    experience = Experience(**{part: arguments[part] for part in _EXPERIENCE_PARTS})
    request = _request_for(Memory(kind=KIND_EXPERIENCE, experience=experience), arguments)
    request.judge_experiences = True
    return _outcome_of(await write_once(call, request))


async def delete(call: Call, arguments: Arguments) -> Result:
    # The key is for the gRPC client's own retries, which would otherwise report no deletion.
    reply = await call("Delete", DeleteRequest(**arguments, idempotency_key=uuid.uuid4().hex))
    return {
        "deleted": reply.deleted_count,
        "derived_deleted": reply.derived_deleted_count or None,
        "note": NOTES["not_found"] if reply.deleted_count < len(set(arguments["ids"])) else None,
    }


async def feedback(call: Call, arguments: Arguments) -> Result:
    reply = await report_once(call, FeedbackRequest(**arguments))
    return {
        "helpful_count": reply.helpful_count,
        "unhelpful_count": reply.unhelpful_count,
        "success_rate": round(reply.success_rate, 2),
    }


def _request_for(memory: Memory, arguments: Arguments) -> WriteRequest:
    memory.tags.extend(arguments["tags"])
    memory.session_id = arguments["session_id"]
    return WriteRequest(
        namespace=arguments["namespace"], memories=[memory], force=arguments["force"]
    )


def _outcome_of(reply: WriteResponse) -> Result:
    (result,) = reply.results
    is_kept = result.outcome != OUTCOME_BELOW_THRESHOLD
    return {
        "outcome": results.word_for(Outcome, result.outcome) if is_kept else "not_kept",
        "id": result.id or None,
        "reason": result.reason or None,
        "warnings": results.warnings_of(reply.warnings),
    }
