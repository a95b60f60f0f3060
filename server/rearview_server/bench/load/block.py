"""A thousand consecutive memories, drawn from the seed and the block's number alone."""

from functools import cache, cached_property

import numpy as np

from rearview_server.bench.load.geometry import Geometry, Vectors
from rearview_server.bench.load.language import MOST_SLOTS, SLOTS, VOICES, Language, zipf_ranks

BLOCK = 1000
YEAR_START = 1_735_689_600  # 2025-01-01
YEAR_SECONDS = 365 * 86_400
NOUN, PERSON = SLOTS.index("noun"), SLOTS.index("person")

_CHINESE_SHARE = 0.1
_TOPICS = 2000
_MOST_SENTENCES = 3
_SUBJECT_SHARE = 0.25
"""How often a slot takes the word that its session keeps coming back to."""
_SLOT_WEIGHTS = np.array([1, 0.9, 0.9, 1, 0.6, 0.6, 0.6, 0.5, 0.3, 0.2], np.float32)
_TEMPLATE_WEIGHT = 1.1


class Phrasebook:
    """Both languages' templates in one numbering, as arrays."""

    def __init__(self) -> None:
        self.languages = Language("english"), Language("chinese")
        groups = [language.templates[voice] for language in self.languages for voice in VOICES]
        self.templates = [template for group in groups for template in group]
        self.counts = np.array([len(group) for group in groups])
        self.firsts = np.cumsum(self.counts) - self.counts
        self.slots = np.array([s + [-1] * (MOST_SLOTS - len(s)) for _, s in self.templates])
        self.sizes = np.array([language.sizes for language in self.languages])
        self.is_open = np.array(self.languages[0].is_open)


phrasebook = cache(Phrasebook)


class Block:
    """Runs of 4 to 30 memories share a topic and a language. A run is a session, or else notes.

    RandomState is used because NumPy keeps its streams the same in every version.
    """

    def __init__(self, seed: int, number: int, turn_share: float) -> None:
        self._seed, self.number = seed, number
        random = np.random.RandomState([seed, 0, number])
        lengths = random.randint(4, 31, BLOCK // 4)
        self.run = run = np.repeat(np.arange(len(lengths)), lengths)[:BLOCK]
        runs = int(run[-1]) + 1
        step = np.arange(BLOCK) - (np.cumsum(lengths) - lengths)[run]
        self.is_turn = (random.random_sample(runs) < turn_share)[run]
        self.language = (random.random_sample(runs) < _CHINESE_SHARE).astype(np.int64)[run]
        self.topic = (_TOPICS ** random.random_sample(runs)).astype(np.int64)[run]
        self.voice = np.where(self.is_turn, 1 + step % 2, 0)
        begun = random.randint(YEAR_SECONDS - 3600, size=runs)[run] + 40 * step
        apart = random.randint(YEAR_SECONDS, size=BLOCK)
        self.event_time = YEAR_START + np.where(self.is_turn, begun, apart)
        self.bucket = random.permutation(BLOCK)
        self.speaker = zipf_ranks(np.full(runs, PERSON), random.random_sample(runs))[run]
        self._draw_sentences(random, runs)

    def _draw_sentences(self, random: np.random.RandomState, runs: int) -> None:
        book, shape = phrasebook(), (BLOCK, _MOST_SENTENCES)
        group = (self.language * len(VOICES) + self.voice)[:, None]
        picks = (random.random_sample(shape) * book.counts[group]).astype(np.int64)
        self._templates = book.firsts[group] + picks
        sentences = random.choice([1, 2, 3], BLOCK, p=[0.4, 0.42, 0.18])
        self._said = np.arange(_MOST_SENTENCES) < sentences[:, None]
        self._slots = np.where(self._said[..., None], book.slots[self._templates], -1)
        slots = self._slots.clip(0)
        ranks = zipf_ranks(slots, random.random_sample(slots.shape))
        every_slot = np.tile(np.arange(len(SLOTS)), (runs, 1))
        subjects = zipf_ranks(every_slot, random.random_sample(every_slot.shape))
        recurs = random.random_sample(slots.shape) < _SUBJECT_SHARE
        recurs &= np.arange(MOST_SLOTS) == random.randint(2, size=(*shape, 1))
        ranks = np.where(recurs, subjects[self.run[:, None, None], slots], ranks)
        sizes = book.sizes[self.language[:, None, None], slots].clip(1)
        # Each topic favours its own stretch of the listed nouns.
        shifted = (ranks + self.topic[:, None, None] * 37) % sizes
        ranks = np.where((slots == NOUN) & (ranks < sizes), shifted, ranks)
        self._ranks = np.where(book.is_open[slots], ranks, ranks % sizes)

    @cached_property
    def texts(self) -> list[str]:
        book, texts = phrasebook(), []
        columns = self.language, self._said.sum(axis=1), self._templates, self._ranks
        for tongue, count, templates, ranks in zip(*(c.tolist() for c in columns), strict=True):
            language, sentences = book.languages[tongue], []
            for index in range(count):
                text, slots = book.templates[templates[index]]
                sentences.append(text.format(*map(language.word, slots, ranks[index])))
            texts.append(language.between_sentences.join(sentences))
        return texts

    def key_words(self, row: int) -> list[str]:
        """The words of a memory that a question might use."""
        language = phrasebook().languages[self.language[row]]
        pairs = zip(
            self._slots[row].ravel().tolist(), self._ranks[row].ravel().tolist(), strict=True
        )
        words = (language.word(s, rank) for s, rank in pairs if s >= 0 and SLOTS[s] != "date")
        return list(dict.fromkeys(words))

    def vectors(self, geometry: Geometry) -> Vectors:
        keys = (self._ranks * len(SLOTS) + self._slots) * 2 + self.language[:, None, None]
        weights = np.where(self._slots >= 0, _SLOT_WEIGHTS[self._slots], 0)
        return geometry.memories(
            self.topic,
            self.number * BLOCK + self.run,
            np.hstack([keys.reshape(BLOCK, -1), -1 - self._templates]),
            np.hstack([weights.reshape(BLOCK, -1), self._said * _TEMPLATE_WEIGHT], dtype="float32"),
            np.random.RandomState([self._seed, 1, self.number]),
        )
