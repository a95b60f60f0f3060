"""What learning must remember besides memories. No revision counts it.

It is keyed within its namespace, and changed through a change set like all else.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rearview_server.storage.keys import DIGEST_BYTES, USES, digest, pack, unpack
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import SessionRecord, Sighting

_SESSIONS = b"s"  # + hash(session id), or nothing for the loose notes -> SessionRecord
_SIGHTINGS = b"o"  # + habit + time, latest first + hash(source id) -> Sighting
_CHANGED_HABITS = b"c"  # + habit -> nothing
_SOURCES = b"d"  # + hash(source id) + one of the three below
_MADE = b"m"  # + the sequence of a memory made from it -> nothing
_SIGHTED = b"o"  # + habit -> the key of the sighting
_DISMISSED = b"x"  # + hash(topic) -> nothing

_USE = struct.Struct(">qq")


class Use(NamedTuple):
    micros: int = 0
    times: int = 0


def use_in(value: bytes) -> Use:
    return Use(*_USE.unpack(value))


class Ledger:
    """Its reads see the changes planned in `edits`, where None removes a key."""

    def __init__(
        self, stored: NamespaceReader, edits: dict[bytes, bytes | None] | None = None
    ) -> None:
        self._stored = stored
        self._edits = {} if edits is None else edits
        self._linked: dict[str, list[int]] = {}

    def session(self, session_id: str | None) -> SessionRecord:
        """None stands for the notes that belong to no session."""
        return SessionRecord.FromString(self._get(_session_key(session_id)) or b"")

    def set_session(self, session_id: str | None, record: SessionRecord) -> None:
        if record != self.session(session_id):
            self._edits[_session_key(session_id)] = record.SerializeToString()

    def link(self, source_id: str, sequence: int) -> None:
        self._edits[_source_key(source_id, _MADE, pack(sequence))] = b""
        self._linked.setdefault(source_id, []).append(sequence)

    def unlink(self, source_id: str, sequence: int) -> None:
        self._edits[_source_key(source_id, _MADE, pack(sequence))] = None

    def was_linked(self, source_id: str, sequence: int) -> bool:
        """Before the planned changes."""
        return self._stored.ledger_value(_source_key(source_id, _MADE, pack(sequence))) is not None

    def made_from(self, source_id: str) -> list[int]:
        """The sequences of memories, which may since have gone."""
        stored = [unpack(key) for key, _ in self._scan(_source_key(source_id, _MADE))]
        return stored + self._linked.get(source_id, [])

    def dismiss(self, source_id: str, topic: str) -> None:
        self.dismiss_by_digest(source_id, digest(topic.encode()))

    def dismiss_by_digest(self, source_id: str, topic_digest: bytes) -> None:
        self._edits[_source_key(source_id, _DISMISSED, topic_digest)] = b""

    def dismissals(self, source_id: str) -> list[bytes]:
        """The stored ones, as digests of their topics."""
        return [key[-DIGEST_BYTES:] for key, _ in self._scan(_source_key(source_id, _DISMISSED))]

    def is_dismissed(self, source_id: str, topic: str) -> bool:
        return self._get(_source_key(source_id, _DISMISSED, digest(topic.encode()))) is not None

    def has_sighted(self, source_id: str, habit: bytes) -> bool:
        return self._get(_source_key(source_id, _SIGHTED, habit)) is not None

    def sight(self, habit: bytes, sighting: Sighting) -> None:
        if not self.has_sighted(sighting.source_id, habit):
            link = _source_key(sighting.source_id, _SIGHTED, habit)
            latest_first = pack(2**63 - sighting.event_micros)
            key = _SIGHTINGS + habit + latest_first + digest(sighting.source_id.encode())
            self._edits |= {key: sighting.SerializeToString(), link: key}
            self._edits[_CHANGED_HABITS + habit] = b""

    def sightings(self, habit: bytes, limit: int) -> list[Sighting]:
        """The latest stored ones, oldest first."""
        latest = islice(self._scan(_SIGHTINGS + habit), limit)
        return [Sighting.FromString(value) for _, value in latest][::-1]

    def sightings_in(self, source_id: str) -> Iterator[tuple[bytes, Sighting]]:
        """The stored ones, each with its habit."""
        for link, key in self._scan(_source_key(source_id, _SIGHTED)):
            if (value := self._get(key)) is not None:
                yield link[-DIGEST_BYTES:], Sighting.FromString(value)

    def is_habit_changed(self, habit: bytes) -> bool:
        return self._get(_CHANGED_HABITS + habit) is not None

    def changed_habits(self, limit: int) -> list[bytes]:
        return [key[-DIGEST_BYTES:] for key, _ in islice(self._scan(_CHANGED_HABITS), limit)]

    def settle_habit(self, habit: bytes) -> None:
        self._edits[_CHANGED_HABITS + habit] = None

    def forget_source(self, source_id: str, keeps_dismissals: bool) -> list[int]:
        """Drops what hangs on a source, and returns the sequences of what was made from it."""
        prefix, made = _source_key(source_id), []
        for key, value in list(self._scan(prefix)):
            sort = key[len(prefix) : len(prefix) + 1]
            if sort == _MADE:
                made.append(unpack(key))
            elif sort == _SIGHTED:
                self._edits |= {value: None, _CHANGED_HABITS + key[-DIGEST_BYTES:]: b""}
            elif keeps_dismissals:
                continue
            self._edits[key] = None
        return made

    def use(self, sequence: int) -> Use:
        value = self._get(USES + pack(sequence))
        return Use() if value is None else use_in(value)

    def set_use(self, sequence: int, use: Use) -> None:
        self._edits[USES + pack(sequence)] = _USE.pack(*use)

    def uses(self) -> Iterator[tuple[int, Use]]:
        return ((unpack(key), use_in(value)) for key, value in self._scan(USES))

    def _get(self, key: bytes) -> bytes | None:
        return self._edits[key] if key in self._edits else self._stored.ledger_value(key)

    def _scan(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        for key, stored in self._stored.ledger_items(prefix):
            if (value := self._edits.get(key, stored)) is not None:
                yield key, value


def _session_key(session_id: str | None) -> bytes:
    return _SESSIONS + (b"" if session_id is None else digest(session_id.encode()))


def _source_key(source_id: str, sort: bytes = b"", rest: bytes = b"") -> bytes:
    return _SOURCES + digest(source_id.encode()) + sort + rest
