"""Whether later memories go against an earlier one, by the rules that Write itself goes by."""

from collections.abc import Iterable

from rearview.v1.memory_pb2 import Memory
from rearview_server.index.assertions import Assertion, held_in, pack_assertions
from rearview_server.index.claims import own_assertion, read_assertions, statements_in
from rearview_server.storage.records_pb2 import IndexEntry


def assertions_of(memory: Memory) -> list[Assertion]:
    own = own_assertion(memory)
    stated = [own] if own else read_assertions(statements_in(memory), memory)
    # Packing adds what they imply, as that one who avoids tea does not like it.
    entry = IndexEntry(assertions=pack_assertions(stated))
    return [held.assertion for held in held_in(0, entry)]


def is_contradicted(earlier: list[Assertion], later: Iterable[Memory]) -> bool:
    return any(
        new.topic == old.topic and new.contradicts(old)
        for memory in later
        for new in assertions_of(memory)
        for old in earlier
    )
