"""Turns the replies of BuildContext and Chat into the client's types."""

from rearview._context import ChatResult, Context, ContextMemory, ContextSection
from rearview._decode import conflicts
from rearview._decode_memory import enum_member, stored_memory
from rearview._enums import SectionKind
from rearview.v1 import context_pb2 as pb


def context(reply: pb.BuildContextResponse) -> Context:
    return Context(
        text=reply.text,
        tokens=reply.tokens,
        max_tokens=reply.max_tokens,
        sections=[_section(item) for item in reply.sections],
        memories=[_memory(item) for item in reply.memories],
        warnings=list(reply.warnings),
        conflicts=conflicts(reply.conflicts),
        truncated=reply.truncated,
        stale=reply.stale,
    )


def chat(reply: pb.ChatResponse) -> ChatResult:
    return ChatResult(
        text=reply.text,
        citations=[_memory(item) for item in reply.citations],
        session_id=reply.session_id,
        user_turn_id=reply.user_turn_id,
        assistant_turn_id=reply.assistant_turn_id,
        tokens_used=reply.tokens_used,
        warnings=list(reply.warnings),
    )


def _section(message: pb.ContextSection) -> ContextSection:
    return ContextSection(
        kind=enum_member(message, "kind", SectionKind),
        text=message.text,
        tokens=message.tokens,
        omitted_count=message.omitted_count,
        omitted_ids=list(message.omitted_ids),
    )


def _memory(message: pb.ContextMemory) -> ContextMemory:
    section = enum_member(message, "section", SectionKind)
    return ContextMemory(
        memory=stored_memory(message.memory),
        namespace=message.namespace,
        section=section,
        number=message.number or None,
        confidence=message.confidence if section is SectionKind.EXPERIENCES else None,
        cut=message.cut,
    )
