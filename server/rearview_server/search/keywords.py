"""BM25 over passages. A memory scores as its best passage does."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rearview_server.index import bm25
from rearview_server.index.arrays import NO_ROW, Floats, Ints, hashes, join, locate, runs
from rearview_server.index.postings import Lists
from rearview_server.search.corpus import Corpus, Part
from rearview_server.search.tally import FULL, Tally
from rearview_server.storage.entries import hash_of

# With more postings than this, only those of the candidates are read.
_MOST_READ_WHOLE = 8192
# Where a long list is sampled. An even stride could fall in step with a pattern of deletions.
_SAMPLED = np.sort(np.random.default_rng(0).random(512))
# Past so many, the terms that cost most for their weight nominate nothing, but are still scored.
_MOST_TALLIED = 262_144
_MOST_WEIGHT_UNTALLIED = 0.25
_MORE_FOR_UNTALLIED = 4


class _Postings(NamedTuple):
    """Live ones, as parallel arrays."""

    term: Ints
    passage: NDArray[np.int32]
    row: NDArray[np.int32]
    count_of_term: NDArray[np.uint8]

    def only(self, places: Ints) -> "_Postings":
        term, passage, row, count = self
        return _Postings(term[places], passage[places], row[places], count[places])


class KeywordMatch:
    """How some rows of a corpus match the terms. A place is a position among those rows."""

    def __init__(self) -> None:
        self.scores: NDArray[np.float64] = np.empty(0)
        self.term_of_posting: Ints = np.empty(0, np.int64)
        self.place_of_posting: Ints = np.empty(0, np.int64)
        self.by_passage: dict[Part, tuple[Ints, Ints, NDArray[np.float64]]] = {}
        """For a part with long memories: its rows, where each starts, and its passages' scores."""

    def best_passage(self, part: Part, row: int) -> int:
        rows, starts, scores = self.by_passage[part]
        start = starts[rows.searchsorted(row)]
        return int(scores[start : start + part.index.passage_count.values[row]].argmax())


class Keywords:
    """Statistics are those of the live memories, whatever the filter."""

    def __init__(
        self, corpus: Corpus, terms: Mapping[str, float], counts_entities: bool = False
    ) -> None:
        """With `counts_entities`, a memory also holds the words of the entities given with it."""
        self._corpus, self._counts_entities = corpus, counts_entities
        keys = hashes(map(hash_of, terms))
        self._lists = {part: part.index.terms.lists(keys) for part in corpus.parts}
        self._read: dict[Part, _Postings] = {}
        self.holders: NDArray[Any] = np.zeros(len(keys))
        passage_count = term_count = 0
        for part, lists in self._lists.items():
            index = part.index
            passage_count += index.live_passages
            term_count += index.live_terms
            if sum(lists.sizes) <= _MOST_READ_WHOLE:
                self._read[part] = postings = self._live(part, *lists.whole())
                self.holders += np.bincount(postings.term, minlength=len(keys))
            else:
                sizes = list(map(partial(self._count_live, part), lists.documents, lists.values))
                self.holders += np.bincount(lists.which, sizes, len(keys))
        self._mean_length = max(term_count, 1) / max(passage_count, 1)
        # A term that no memory holds is as rare as any, and no rarer.
        self.weights = bm25.rarity(np.maximum(self.holders, 1), max(passage_count, 1))
        self.weights *= list(terms.values())

    def match(self, rows: Ints) -> KeywordMatch:
        """For sorted rows."""
        match, start = KeywordMatch(), 0
        scores, terms, places = [], [], []
        for part, own in self._corpus.split(rows):
            index = part.index
            postings, at = self._postings_of(part, own)
            counts = postings.count_of_term
            lengths = index.passage_length.values.take(postings.passage)
            gains = self.weights.take(postings.term) * bm25.gains(
                counts, lengths, self._mean_length
            )
            if index.has_long and len(own):
                sizes = index.passage_count.values.take(own)
                starts = sizes.cumsum() - sizes
                numbers = starts[at] + postings.passage - index.first_passage.values[postings.row]
                of_passages = _sums(numbers, gains, sizes.sum())
                scores.append(np.maximum.reduceat(of_passages, starts))
                match.by_passage[part] = own, starts, of_passages
            else:
                scores.append(_sums(at, gains, len(own)))
            terms.append(postings.term)
            places.append(at + start if start else at)
            start += len(own)
        match.scores = join(scores)
        match.term_of_posting, match.place_of_posting = join(terms), join(places)
        return match

    def scores(self, rows: Ints) -> NDArray[np.float64]:
        return self.match(rows).scores

    @property
    def depth(self) -> int:
        """How many times more rows the tally must nominate, for what it leaves out."""
        is_whole = np.count_nonzero(self._tallied_weights) == np.count_nonzero(self.holders)
        return 1 if is_whole else _MORE_FOR_UNTALLIED

    @cached_property
    def tally(self) -> Tally:
        tally, weights = Tally(self._corpus), self._tallied_weights
        # Each term may be rounded up by 1.
        most = FULL - np.count_nonzero(weights)
        shares = (weights * (most / max(weights.sum(), 1e-30))).tolist()
        for part, lists in self._lists.items():
            for term, passages, values in _each_list(lists):
                if share := shares[term]:
                    gains = _scaled_impacts(values, share)
                    if not self._counts_entities:
                        gains *= bm25.counts_in(values) > 0
                    np.add.at(tally.of_part[part], passages, gains)
        return tally

    @cached_property
    def _tallied_weights(self) -> NDArray[np.float64]:
        weights: NDArray[np.float64] = self.weights * (self.holders > 0)
        if (excess := self.holders.sum() - _MOST_TALLIED) > 0:
            order = (weights / np.maximum(self.holders, 1)).argsort()
            is_needed = self.holders[order].cumsum() - self.holders[order] < excess
            is_slight = weights[order].cumsum() <= _MOST_WEIGHT_UNTALLIED * weights.sum()
            weights[order[is_needed & is_slight]] = 0
        return weights

    def _count_live(
        self, part: Part, passages: NDArray[np.int32], values: NDArray[np.uint16]
    ) -> float:
        """Exact for a short list, and else from a sample."""
        index, size = part.index, len(passages)
        has_dead = index.live_passages < len(index.row_of_passage)
        if self._counts_entities and not has_dead:
            return size
        if is_sampled := size > len(_SAMPLED):
            places = (_SAMPLED * size).astype(np.intp)
            passages, values = passages.take(places), values.take(places)
        counts = bm25.counts_in(values) >= (0 if self._counts_entities else 1)
        if has_dead:
            counts &= index.row_of_passage.values.take(passages) != NO_ROW
        # A sample may miss the last few, which must still nominate.
        return max(int(np.count_nonzero(counts)) * size / len(counts), is_sampled)

    def _postings_of(self, part: Part, rows: Ints) -> tuple[_Postings, Ints]:
        """And the place of each among the rows."""
        index, postings = part.index, self._read.get(part)
        if postings is None:
            firsts, counts = index.first_passage.values[rows], index.passage_count.values[rows]
            wanted = (runs(firsts, counts) if index.has_long else firsts).astype(np.int32)
            postings = self._live(part, *self._lists[part].among(wanted))
        if len(rows) == len(index):
            return postings, postings.row.astype(np.int64)
        places, is_there = locate(rows, postings.row)
        kept = is_there.nonzero()[0]
        return postings.only(kept), places.take(kept)

    def _live(
        self, part: Part, terms: Ints, passages: NDArray[np.int32], values: NDArray[np.uint16]
    ) -> _Postings:
        index = part.index
        rows, counts = index.row_of_passage.values.take(passages), bm25.counts_in(values)
        if self._counts_entities:
            counts = np.maximum(counts, 1)
        postings = _Postings(terms, passages, rows, counts)
        has_dead = index.live_passages < len(index.row_of_passage)
        if not has_dead and np.count_nonzero(counts) == len(counts):
            return postings
        kept = ((rows != NO_ROW) & (counts > 0)).nonzero()[0]
        return postings.only(kept)


def _sums(places: Ints, gains: NDArray[Any], size: int) -> NDArray[np.float64]:
    return np.bincount(places, gains, size).astype(np.float64, copy=False)


def _each_list(lists: Lists) -> "zip[tuple[int, NDArray[np.int32], NDArray[Any]]]":
    return zip(lists.which, lists.documents, lists.values, strict=True)


def _scaled_impacts(values: NDArray[np.uint16], share: float) -> NDArray[np.uint16]:
    """So that the greatest impact would be `share`, or a little less, and none is 0."""
    impacts = bm25.impacts_in(values)
    if share >= 8 * bm25.MOST_IMPACT:
        impacts *= np.uint16(share // bm25.MOST_IMPACT)
        return impacts
    scaled: Floats = impacts * np.float32(share / bm25.MOST_IMPACT)
    return scaled.astype(np.uint16) + np.uint16(1)
