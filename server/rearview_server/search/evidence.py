"""What the indexes say of each candidate for a plain query, before any costly matching."""

from collections.abc import Iterator

import numpy as np

from rearview_server.index.arrays import NO_ROW, Floats, Ints, Mask, distinct, join
from rearview_server.index.speakers import NO_SPEAKER
from rearview_server.models.embedder import EmbeddedQuery
from rearview_server.search import signals
from rearview_server.search.corpus import Corpus
from rearview_server.search.entities import Entities
from rearview_server.search.keywords import Keywords
from rearview_server.search.lineup import lineup_of
from rearview_server.search.query_terms import WeightedTerms
from rearview_server.search.question import Question, named_speakers, set_aside
from rearview_server.search.ranking import candidates, last_written, scaled
from rearview_server.search.similarity import Similarity
from rearview_server.storage.entries import hash_of
from rearview_server.text.entities import entity_candidates
from rearview_server.text.statements import USER

# As distances in time: on the days, near enough to be searched apart, and still worth a place.
_ON_THE_DATE, _NEAR_THE_DATE, _FAR_FROM_THE_DATE = 0.0, 1.2, 3.0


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
        self.keywords = Keywords(corpus, given, counts_entities=True)
        self.terms = WeightedTerms(given, self.keywords, embedded)
        self.similarity = None
        if embedded is not None:
            self.similarity = Similarity(corpus, self.terms.focus(embedded.vector), comparable)
        self._entities = Entities(corpus, question.entity_keys + _aliased(question, corpus))

        self.rows = rows = candidates(corpus, limit, self._nominate)
        self.keyword_match = self.keywords.match(rows)
        keyword = scaled(self.keyword_match.scores) * self.terms.strength
        self.keyword: Floats = keyword.astype(np.float32)
        self.entity: Floats = self._entities.scores(rows).astype(np.float32)
        self.vector: Floats = np.zeros(len(rows), np.float32)
        self.has_vector = np.zeros(len(rows), np.bool_)
        if self.similarity is not None:
            self.vector, self.has_vector = self.similarity.standardised(rows, trust_in_vector)

        self.lineup = lineup_of(corpus, rows)
        self.speaker, self.by_named_speaker = self._speaker_fit(rows)
        self.date = question.dates.fit(corpus, rows)

    def _nominate(self, count: int) -> Iterator[Ints]:
        allowed, dates = self.corpus.allowed, self.question.dates
        found = [self._entities.tally.leaders(count, allowed).rows] if self._entities else []
        narrower = []
        if dates.ranges:
            narrower.append(dates.within(self.corpus, _NEAR_THE_DATE) & allowed)
            for distance in (_ON_THE_DATE, _NEAR_THE_DATE, _FAR_FROM_THE_DATE):
                found.append(last_written(count, dates.within(self.corpus, distance) & allowed))
                if len(found[-1]) == count:
                    break
        if self._speakers.fit:
            narrower.append(self._speakers.rows() & allowed)
            found.append(last_written(count, narrower[-1]))
        for among in (allowed, *narrower):
            found.append(self.keywords.tally.leaders(count * self.keywords.depth, among).rows)
            if self.similarity is not None:
                found.append(self.similarity.nearest(count, among))
        yield (rows := distinct(np.concatenate(found)))
        before = self.corpus.linked(lambda index: index.sessions.previous, rows)
        yield before[(before != NO_ROW) & allowed[before]]
        for _ in range(2):
            after = self.corpus.linked(lambda index: index.sessions.next, rows)
            yield (rows := np.sort(after[(after != NO_ROW) & allowed[after]]))

    def _speaker_fit(self, rows: Ints) -> tuple[Floats, Mask]:
        """How well each memory's speaker fits, and whether the query names that speaker."""
        if not self._speakers.fit:
            lineup, about = self.lineup, self.question.intent.about
            fit = signals.side_fit(about, lineup.by_assistant, lineup.is_turn)
            return fit, np.zeros(len(rows), np.bool_)
        fit = join(
            [
                self._speakers.fit[part].take(part.index.speaker.values.take(own))
                for part, own in self.corpus.split(rows)
            ]
        )
        return fit, (fit > -1) & (self.lineup.speaker != NO_SPEAKER)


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
