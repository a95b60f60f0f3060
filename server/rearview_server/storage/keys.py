"""The layout of keys in RocksDB.

No key holds a user's words: RocksDB copies keys into its manifest, where they can outlive a
delete. A namespace's keys start with its random incarnation, so one range holds them all and no
name can be the prefix of another.
"""

import struct
from hashlib import blake2b

INCARNATION_BYTES = 12

FORMAT_VERSION = b"\x00format"
NAMESPACES = b"\x01"  # + hash(name) -> NamespaceRecord
UNFINISHED_JOBS = b"\x02"  # + incarnation + hash(job id) -> nothing
PENDING_VECTORS = b"\x03"  # + incarnation + sequence -> nothing
EXPIRIES = b"\x04"  # + time + the key of a receipt or of a finished job -> nothing
LOG_EXPIRIES = b"\x05"  # + time + the key of a part of the change log -> nothing
ERASURES = b"\x06"  # + hash(name) -> Erasure
_ERASURE_RECEIPTS = b"\x07"  # + hash(name) + hash(idempotency key) -> Receipt
PURGES = b"\x08"  # + time + incarnation -> the key of the namespace's record
API_KEYS = b"\x09"  # + the key's id -> ApiKeyRecord
MARKS = b"\x0a"  # + hash(name) -> how far a node's copy has come. See cluster/marks.py
CONTENTS = b"\x10"  # + incarnation + one of the tables below

_SEQUENCES_BY_ID = b"i"  # + hash(id) -> sequence
_SEQUENCES_BY_FINGERPRINT = b"f"  # + fingerprint or gist -> sequence
_RECORDS = b"r"  # + sequence -> MemoryRecord
_ENTRIES = b"e"  # + sequence -> IndexEntry
# Even and odd sets of vectors, so that a move to another model can fill one while the other serves.
_VECTORS = b"v", b"V"  # + sequence -> rows of float32
_WORD_CODES = b"w", b"W"  # + sequence + passage -> rows of sign bits
_UNMOVED = b"m"  # + the sequence of a memory that the move has passed, and must do again -> nothing
_HISTORY = b"h"  # + sequence + version -> Memory
_JOBS = b"j"  # + hash(job id) -> JobRecord
_RECEIPTS = b"k"  # + hash(idempotency key) -> Receipt
_LOG = b"c"  # + revision + part -> LogPart
_LEDGER = b"l"  # + one of the tables in ledger.py

USES = b"u"  # In the ledger: + sequence -> the time of the last use, and the count
TRACE = b"t"  # In the ledger: + the event's number -> TraceRecord

NUMBER_BYTES = 8
DIGEST_BYTES = 16
_PAIR = struct.Struct(">QQ")


def digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=DIGEST_BYTES).digest()


def pack(number: int) -> bytes:
    return number.to_bytes(NUMBER_BYTES, "big")


def unpack(data: bytes) -> int:
    """The number at the end of a key or value."""
    return int.from_bytes(data[-NUMBER_BYTES:], "big")


def name_digest(name: str) -> bytes:
    return digest(name.encode())


def namespace(name: str) -> bytes:
    return NAMESPACES + name_digest(name)


def erasure(name: str) -> bytes:
    return ERASURES + name_digest(name)


def erasure_receipt(name: str, idempotency_key: str) -> bytes:
    return erasure_receipts(name_digest(name)) + digest(idempotency_key.encode())


def erasure_receipts(name_digest: bytes) -> bytes:
    return _ERASURE_RECEIPTS + name_digest


def purge(micros: int, incarnation: bytes) -> bytes:
    return PURGES + pack(micros) + incarnation


def span(prefix: bytes) -> tuple[bytes, bytes]:
    """The start and end of the range of keys that have this prefix."""
    return prefix, prefix + b"\xff" * (DIGEST_BYTES + 1)


def expiry(queue: bytes, stored_micros: int, key: bytes) -> bytes:
    """The queue is EXPIRIES or LOG_EXPIRIES."""
    return queue + pack(stored_micros) + key


def expiring_key(queue: bytes, expiry_key: bytes) -> bytes:
    return expiry_key[len(queue) + NUMBER_BYTES :]


def is_past(key: bytes) -> bool:
    """Whether it is of an earlier version, the log or a receipt. So is a finished job's."""
    if key.startswith(CONTENTS):
        return _table_of(key) in (_HISTORY, _LOG, _RECEIPTS)
    return key.startswith(_ERASURE_RECEIPTS)


def is_job(key: bytes) -> bool:
    return key.startswith(CONTENTS) and _table_of(key) == _JOBS


def _table_of(key: bytes) -> bytes:
    return key[len(CONTENTS) + INCARNATION_BYTES :][:1]


class NamespaceKeys:
    """The keys of one incarnation of a namespace."""

    def __init__(self, incarnation: bytes, vector_set: int = 0) -> None:
        self._contents = CONTENTS + incarnation
        self.all_vectors = self._contents + _VECTORS[vector_set % 2]
        self.all_word_codes = self._contents + _WORD_CODES[vector_set % 2]
        self.unmoved = self._contents + _UNMOVED
        self.unfinished_jobs = UNFINISHED_JOBS + incarnation
        self.pending_vectors = PENDING_VECTORS + incarnation
        self.ids = self._contents + _SEQUENCES_BY_ID
        self.fingerprints = self._contents + _SEQUENCES_BY_FINGERPRINT
        self.records = self._contents + _RECORDS
        self.entries = self._contents + _ENTRIES
        self.histories = self._contents + _HISTORY
        self.log = self._contents + _LOG
        self.jobs = self._contents + _JOBS
        self.ledger = self._contents + _LEDGER

    def prefixes(self) -> list[bytes]:
        """Of all the namespace's keys, in order."""
        return [self.unfinished_jobs, self.pending_vectors, self._contents]

    def ranges(self) -> list[tuple[bytes, bytes]]:
        """The start and end of each range that holds the namespace's keys."""
        return list(map(span, self.prefixes()))

    def vector_ranges(self) -> list[tuple[bytes, bytes]]:
        """Those of its set of vectors, and of the notes of a move."""
        return list(map(span, (self.all_vectors, self.all_word_codes, self.unmoved)))

    def by_id(self, memory_id: str) -> bytes:
        return self.ids + digest(memory_id.encode())

    def by_fingerprint(self, fingerprint: bytes) -> bytes:
        return self.fingerprints + fingerprint

    def record(self, sequence: int) -> bytes:
        return self.records + pack(sequence)

    def entry(self, sequence: int) -> bytes:
        return self.entries + pack(sequence)

    def vectors(self, sequence: int) -> bytes:
        return self.all_vectors + pack(sequence)

    def word_codes(self, sequence: int, passage: int) -> bytes:
        return self.all_word_codes + _PAIR.pack(sequence, passage)

    def all_history(self, sequence: int) -> bytes:
        return self._contents + _HISTORY + pack(sequence)

    def history(self, sequence: int, version: int) -> bytes:
        return self.histories + _PAIR.pack(sequence, version)

    def log_part(self, revision: int, part: int) -> bytes:
        return self.log + _PAIR.pack(revision, part)

    def job(self, job_id: str) -> bytes:
        return self.job_by_digest(digest(job_id.encode()))

    def job_by_digest(self, job_digest: bytes) -> bytes:
        return self.jobs + job_digest

    def unfinished_job(self, job_id: str) -> bytes:
        return self.unfinished_jobs + digest(job_id.encode())

    def pending_vector(self, sequence: int) -> bytes:
        return self.pending_vectors + pack(sequence)

    def receipt(self, idempotency_key: str) -> bytes:
        return self._contents + _RECEIPTS + digest(idempotency_key.encode())
