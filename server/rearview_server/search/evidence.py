"""What the indexes say of each candidate for a plain query, before any costly matching."""

from collections.abc import Iterator

import numpy as np

from rearview.v1.memory_pb2 import KIND_TURN
from rearview_server.index.arrays import Floats, Ints, Mask
from rearview_server.index.sessions import NO_ROW
from rearview_server.index.speakers import NO_SPEAKER
from rearview_server.index.traits import has_trait
from rearview_server.models.embedder import EmbeddedQuery
from rearview_server.search import signals
from rearview_server.search.corpus import Corpus, join
from rearview_server.search.entities import entity_scores
from rearview_server.search.keywords import KeywordScores
from rearview_server.search.query_terms import WeightedTerms
from rearview_server.search.question import Question, named_speakers, set_aside
from rearview_server.search.ranking import best_rows, candidates, scaled
from rearview_server.search.similarity import Similarity
from rearview_server.storage.entries import Trait, hash_of
from rearview_server.text.entities import entity_candidates
from rearview_server.text.statements import USER

_NEAR_THE_DATE = 0.3


class Evidence:
    """Each array has a value for each of `rows`."""

    def __init__(
        self,
        question: Question,
        corpus: Corpus,
        limit: int,
        embedded: EmbeddedQuery | None,
        comparable: set[str],
        trust_in_vector: float,
    ) -> None:
        self.question, self.corpus, self.comparable = question, corpus, comparable
        self._speakers = speakers = named_speakers(question, corpus)
        given = set_aside(question.terms, speakers.terms)
        self.keywords = KeywordScores(corpus, given, counts_entities=True)
        self.terms = WeightedTerms(given, self.keywords, embedded)
        self.similarity = None
        if embedded is not None:
            self.similarity = Similarity(corpus, self.terms.focus(embedded.vector), comparable)
        self._entities = entity_scores(corpus, question.entity_keys + _aliased(question, corpus))

        self.rows = rows = candidates(corpus, limit, self._nominate)
        self.keyword: Floats = scaled(self.keywords.by_row[rows]) * self.terms.strength
        self.entity: Floats = self._entities[rows]
        self.has_vector = np.zeros(len(rows), np.bool_)
        self.vector: Floats = np.zeros(len(rows), np.float32)
        if self.similarity is not None:
            standardised = self.similarity.standardised(rows)
            self.has_vector = ~np.isnan(standardised)
            np.multiply(standardised, trust_in_vector, out=self.vector, where=self.has_vector)

        self.is_turn = corpus.values(lambda index: index.kind, rows) == KIND_TURN
        self.traits = corpus.values(lambda index: index.traits, rows)
        self.length = corpus.values(lambda index: index.term_count, rows).astype(np.float32)
        self.speaker, self.by_named_speaker = self._speaker_fit(rows)
        self.date = question.dates.fit(corpus, rows)

        # Places among the rows. A memory with no neighbour here is its own.
        self.place_of_row = np.full(corpus.size + 1, NO_ROW)
        self.place_of_row[rows] = places = np.arange(len(rows))
        before = self.place_of_row[corpus.linked(lambda index: index.sessions.previous, rows)]
        after = self.place_of_row[corpus.linked(lambda index: index.sessions.next, rows)]
        self.before: Ints = np.where(before == NO_ROW, places, before)
        self.after: Ints = np.where(after == NO_ROW, places, after)
        # A memory that is no turn stands alone, as a session of one.
        sessions = [
            part.index.sessions.of_row.values[own] + part.first_session
            for part, own in corpus.split(rows)
        ]
        self.session: Ints = np.where(self.is_turn, join(sessions), corpus.session_count + places)

    def _nominate(self, count: int) -> Iterator[Ints]:
        allowed = self.corpus.allowed
        found = [
            best_rows(scores, count, allowed) for scores in (self.keywords.by_row, self._entities)
        ]
        narrower = []
        if self.question.dates.ranges:
            fit = (
                self.question.dates.fit(self.corpus, np.arange(self.corpus.size)).nearness * allowed
            )
            found.append(best_rows(fit, count, allowed))
            narrower.append(fit > _NEAR_THE_DATE)
        if self._speakers.fit:
            narrower.append(self._speaker_fit(np.arange(self.corpus.size))[1] & allowed)
            found.append(np.flatnonzero(narrower[-1])[-count:])
        found += [best_rows(self.keywords.by_row, count, among) for among in narrower]
        if self.similarity is not None:
            found += [self.similarity.nearest(count, among) for among in (allowed, *narrower)]
        yield (rows := np.unique(np.concatenate(found)))
        before = self.corpus.linked(lambda index: index.sessions.previous, rows)
        yield before[(before != NO_ROW) & allowed[before]]
        for _ in range(2):
            after = self.corpus.linked(lambda index: index.sessions.next, rows)
            yield (rows := np.sort(after[(after != NO_ROW) & allowed[after]]))

    def _speaker_fit(self, rows: Ints) -> tuple[Floats, Mask]:
        """How well each memory's speaker fits, and whether the query names that speaker."""
        if not self._speakers.fit:
            by_assistant = has_trait(self.traits, Trait.BY_ASSISTANT)
            fit = signals.side_fit(self.question.intent.about, by_assistant, self.is_turn)
            return fit, np.zeros(len(rows), np.bool_)
        numbers = [(part, part.index.speaker.values[own]) for part, own in self.corpus.split(rows)]
        fit = join([self._speakers.fit[part][own] for part, own in numbers])
        return fit, (fit > -1) & (join([own for _, own in numbers]) != NO_SPEAKER)


def _aliased(question: Question, corpus: Corpus) -> list[str]:
    """The names in the query that have other names, which its words alone would miss."""
    if question.entity_keys or not corpus.has_aliases:
        return []
    keys = (key for key in entity_candidates(question.text) if key != USER)
    return [
        key
        for key in keys
        if any(part.index.assertions.aliases_of(hash_of(key)) for part in corpus.parts)
    ]
