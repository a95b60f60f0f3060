"""A seeded corpus of agents' memories, of any size, and distinct queries about it.

A memory depends only on the seed and its position, so any stretch can be made again:

    corpus = Corpus(seed=1)
    request = corpus.write_request("fleet", 0, 500, vectors=True)  # A serialised WriteRequest.
    queries = corpus.queries(100, range(500))
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from google.protobuf.struct_pb2 import Value
from numpy.typing import NDArray

from rearview.v1.filter_pb2 import OP_LT, Filter, MetadataCondition
from rearview.v1.memory_pb2 import KIND_NOTE, KIND_TURN, ROLE_ASSISTANT, ROLE_USER, Memory
from rearview.v1.memory_service_pb2 import WriteRequest
from rearview_server.bench.load.block import BLOCK, NOUN, PERSON, Block, phrasebook
from rearview_server.bench.load.geometry import Geometry, Vectors
from rearview_server.storage.wire import field_header

BUCKETS = BLOCK
"""The metadata key "bucket" takes each value below this once in a block, whatever the text."""

_SOURCES = ("chat", "email", "ticket", "tool", "import")
_LABELS = ("work", "personal", "follow-up", "decision", "support")
_MOST_QUERY_BLOCKS = 64
_TRIES_AT_WORDING = 20

_geometry = lru_cache(maxsize=2)(Geometry)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    vector: NDArray[np.float32]
    source: int
    """The position of the memory that it was drawn from."""


class Corpus:
    """`turn_share` is the share of memories that are turns of sessions. The rest are notes."""

    def __init__(self, seed: int = 1, dimension: int = 384, turn_share: float = 0.5) -> None:
        self.seed, self.dimension, self.turn_share = seed, dimension, turn_share
        self._block = lru_cache(maxsize=4)(lambda number: Block(seed, number, turn_share))
        self._vectors = lru_cache(maxsize=4)(lambda n: self._block(n).vectors(self._geometry))
        self._asked: set[str] = set()
        self._draws = 0

    @cached_property
    def _geometry(self) -> Geometry:
        return _geometry(self.seed, self.dimension)

    def texts(self, start: int, stop: int) -> list[str]:
        return [text for n, rows in _stretches(start, stop) for text in self._block(n).texts[rows]]

    def vectors(self, start: int, stop: int) -> Vectors:
        """Unit vectors, a row for each memory."""
        return np.vstack([self._vectors(n)[rows] for n, rows in _stretches(start, stop)])

    def buckets(self, start: int, stop: int) -> NDArray[np.int64]:
        return np.hstack([self._block(n).bucket[rows] for n, rows in _stretches(start, stop)])

    def memories(self, start: int, stop: int, vectors: bool = False) -> list[Memory]:
        return [Memory.FromString(data) for data in self._serialised(start, stop, vectors)]

    def write_request(self, namespace: str, start: int, stop: int, vectors: bool = False) -> bytes:
        """A serialised WriteRequest. Each memory's id is `memory_id` of its position."""
        parts = [WriteRequest(namespace=namespace).SerializeToString()]
        for data in self._serialised(start, stop, vectors):
            parts += field_header(WriteRequest.MEMORIES_FIELD_NUMBER, len(data)), data
        return b"".join(parts)

    def queries(self, count: int, among: range) -> list[Query]:
        """Queries about random memories at those positions, from at most 64 blocks."""
        chance = random.Random(f"{self.seed} sources {self._draws}")
        first, last = among.start // BLOCK, (among.stop - 1) // BLOCK
        if last - first < _MOST_QUERY_BLOCKS:
            return self.queries_about(chance.choices(among, k=count))
        blocks = chance.choices(range(first + 1, last), k=_MOST_QUERY_BLOCKS)
        sources = [
            n * BLOCK + int(chance.random() * BLOCK) for n in chance.choices(blocks, k=count)
        ]
        return self.queries_about(sources)

    def queries_about(self, sources: Sequence[int]) -> list[Query]:
        """A query about each position. One Corpus never gives the same text or vector twice."""
        self._draws += 1
        chance = random.Random(f"{self.seed} wording {self._draws}")
        texts = [""] * len(sources)
        vectors = np.empty((len(sources), self.dimension), np.float32)
        for index in sorted(range(len(sources)), key=sources.__getitem__):
            number, row = divmod(sources[index], BLOCK)
            texts[index] = self._question(self._block(number), row, chance)
            vectors[index] = self._vectors(number)[row]
        vectors = self._geometry.near(vectors, np.random.RandomState([self.seed, 2, self._draws]))
        return [Query(*parts) for parts in zip(texts, vectors, sources, strict=True)]

    def _question(self, block: Block, row: int, chance: random.Random) -> str:
        language, words = phrasebook().languages[block.language[row]], block.key_words(row)
        tries = 0
        while True:
            chosen = sorted(words, key=lambda _: chance.random())[: 2 + int(chance.random() * 3)]
            # A short memory runs out of questions, so later ones bring in other words.
            for _ in range(tries // _TRIES_AT_WORDING):
                chosen.append(language.word(NOUN, int(chance.random() * language.sizes[NOUN])))
            links = ["", *chance.choices(language.between_words, k=len(chosen) - 1)]
            subject = "".join(link + word for link, word in zip(links, chosen, strict=True))
            text = chance.choices(language.questions)[0].format(subject)
            if text not in self._asked:
                self._asked.add(text)
                return text
            tries += 1

    def _serialised(self, start: int, stop: int, vectors: bool) -> Iterator[bytes]:
        # Messages merge when joined, which spares protobuf the floats and the metadata.
        header = field_header(Memory.VECTOR_FIELD_NUMBER, 4 * self.dimension)
        for number, rows in _stretches(start, stop):
            block = self._block(number)
            floats = self._vectors(number).astype("<f4", copy=False) if vectors else None
            for row in range(rows.start, rows.stop):
                data = _memory(block, row).SerializeToString() + _metadata(int(block.bucket[row]))
                yield data if floats is None else data + header + floats[row].tobytes()


def memory_id(position: int) -> str:
    return f"m{position}"


def position_of(memory_id: str) -> int:
    return int(memory_id[1:])


def buckets_in(share: float) -> int:
    """The buckets below this number hold that share of the memories."""
    return round(share * BUCKETS)


def share_filter(share: float) -> Filter:
    """Passes that share of the memories, in steps of 0.001."""
    below = Value(number_value=buckets_in(share))
    return Filter(metadata=[MetadataCondition(key="bucket", op=OP_LT, value=below)])


def _memory(block: Block, row: int) -> Memory:
    english, topic = phrasebook().languages[0], int(block.topic[row])
    memory = Memory(id=memory_id(block.number * BLOCK + row), text=block.texts[row], kind=KIND_NOTE)
    memory.event_time.seconds = int(block.event_time[row])
    memory.tags.append(english.word(NOUN, topic * 37 % english.sizes[NOUN]))
    if row % 3 == 0:
        memory.tags.append(_LABELS[(topic + row) % len(_LABELS)])
    if block.is_turn[row]:
        memory.kind, memory.session_id = KIND_TURN, f"s{block.number}-{block.run[row]}"
        if block.voice[row] == 1:
            language = phrasebook().languages[block.language[row]]
            memory.role, memory.speaker = ROLE_USER, language.word(PERSON, int(block.speaker[row]))
        else:
            memory.role, memory.speaker = ROLE_ASSISTANT, "assistant"
    return memory


@cache
def _metadata(bucket: int) -> bytes:
    parts = [Memory(), Memory()]  # A key in each, since a map's order is not fixed.
    parts[0].metadata["bucket"] = bucket
    parts[1].metadata["source"] = _SOURCES[bucket % len(_SOURCES)]
    return b"".join(part.SerializeToString() for part in parts)


def _stretches(start: int, stop: int) -> Iterator[tuple[int, slice]]:
    """Each block that the positions touch, and their rows in it."""
    for number in range(start // BLOCK, (stop - 1) // BLOCK + 1):
        yield number, slice(max(start - number * BLOCK, 0), min(stop - number * BLOCK, BLOCK))
