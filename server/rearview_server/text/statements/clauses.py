"""Reads a sentence clause by clause."""

from collections.abc import Iterator
from functools import cached_property

from rearview_server.text.statements.attributes import ALIAS, read_attribute
from rearview_server.text.statements.carrying import Carrier
from rearview_server.text.statements.language import Language
from rearview_server.text.statements.mood import Mood, moods
from rearview_server.text.statements.openings import (
    SPEAKER,
    Opening,
    opening_after,
    openings,
    skip_lead,
)
from rearview_server.text.statements.possessives import (
    answered,
    apposed,
    inverted,
    labelled,
    possessed,
)
from rearview_server.text.statements.predicates import Finding, apply_templates
from rearview_server.text.statements.sentence import Sentence, Span
from rearview_server.text.statements.statement import Nature, Statement
from rearview_server.text.statements.values import read_value

_MAX_TEXT_LENGTH = 300
_EDGES = " ,;，；—-"


class SentenceReader:
    """`question` is what the sentence may be a bare answer to, in lower case."""

    def __init__(
        self, language: Language, sentence: Sentence, carrier: Carrier, question: str
    ) -> None:
        self._language = language
        self._sentence = sentence
        self._carrier = carrier
        self._question = question
        self.clauses_read = 0

    def statements(self) -> Iterator[tuple[Statement, Span]]:
        """Each comes with the place of its value."""
        low = self._sentence.low
        breaks = [mark.span() for mark in self._language.syntax("clause_break").finditer(low)]
        ends = [*(start for start, _ in breaks), len(low)]
        read_to = 0
        starts = [*(end for _, end in reversed(breaks)), 0]
        while starts:
            if (start := starts.pop()) < read_to:
                continue
            self.clauses_read += 1
            position, marks = skip_lead(self._language, low, start)
            # A break with no width ends the clause before it, and not the one that it begins.
            end = next((it for it in ends if it >= position and it > start), position)
            if position == end:
                continue
            if self._is_lone_name(position, end):
                self._carrier.pass_name(self._sentence.written[position:end])
                continue
            is_first = self._carrier.is_fresh
            opening, findings = self._clause(position, end, marks)
            if not findings:
                read_to, self._question = position + 1, ""
                continue
            read_to = max([position + 1, *(finding.item.stop for finding in findings)])
            last = next((it for it in ends if it >= read_to - 1), len(low))
            stands_alone = is_first or "implied" not in opening.marks
            for finding in findings:
                clause = (start, last) if stands_alone else (0, len(low))
                yield self._statement(finding, clause), (finding.item.start, finding.item.end)
            self._question = ""
            if self._runs_on(read_to):
                starts.append(read_to)

    def _runs_on(self, position: int) -> bool:
        """Whether another statement follows with no punctuation, as in 我不喝酒也不抽烟."""
        language = self._language
        return language.has_syntax("run_on") and bool(
            language.syntax("run_on").match(self._sentence.low, position)
        )

    def _is_lone_name(self, start: int, end: int) -> bool:
        """As in 邱明，负责机房. A name that is called out is followed by 我 or 你."""
        language, sentence = self._language, self._sentence
        if not language.has_syntax("after_lone_name"):
            return False
        is_followed = language.syntax("after_lone_name").match(sentence.low, end) is not None
        return is_followed and end in language.name_ends(sentence, start)

    def _clause(self, start: int, end: int, marks: frozenset[str]) -> tuple[Opening, list[Finding]]:
        language, sentence = self._language, self._sentence
        for circumstance in language.syntax("circumstance").finditer(sentence.low, start, end):
            marks |= {circumstance.lastgroup or ""}
        findings: list[Finding] = []
        for written in openings(language, sentence, start, marks):
            opening = self._carrier.completed(written)
            if findings := self._told(start, opening):
                break
        if not findings and (findings := self._told_otherwise(start, marks)):
            opening = opening._replace(subject=None)
        if not findings and (findings := self._with_speaker_unsaid(start, marks)):
            opening = opening._replace(subject=SPEAKER)
        if findings:
            findings = [it for it in findings if self._moods_of(start, it) <= {Mood.ASSERTED}]
        if not findings and written.subject in (None, SPEAKER):
            findings = self._requested(start, written, marks)
        subjects = {finding.subject or SPEAKER for finding in findings} if findings else set()
        self._carrier.pass_clause(opening, subjects, (start, end))
        return opening, findings

    def _told(self, start: int, opening: Opening) -> list[Finding]:
        if opening.marks.isdisjoint(("passing", "dated", "elsewhen")) and (
            findings := possessed(self._language, self._sentence, start, opening)
        ):
            return findings
        return self._with_alias(opening) or self._predicated(opening)

    def _told_otherwise(self, start: int, marks: frozenset[str]) -> list[Finding]:
        """Clauses that do not begin with whom they are about."""
        language, sentence = self._language, self._sentence
        if "elsewhen" in marks:
            return []
        findings = inverted(language, sentence, start) or self._with_apposition(start, marks)
        if not findings and self._carrier.is_note and self._carrier.is_of_speaker:
            findings = labelled(language, sentence, start)
        if not findings and self._question:
            findings = answered(language, sentence, start, self._question)
        return findings

    def _with_speaker_unsaid(self, start: int, marks: frozenset[str]) -> list[Finding]:
        """Reads 身高172, 香菜我不吃 and 咖啡我只喝美式, which begin with no subject."""
        language, sentence = self._language, self._sentence
        if not language.has_syntax("topic_first") or "elsewhen" in marks:
            return []
        is_own_noun = language.syntax("own_noun").match(sentence.low, start)
        if is_own_noun and self._carrier.understands_speaker(start):
            return labelled(language, sentence, start)
        if language.syntax("inversion").match(sentence.low, start):
            unsaid = {"unsaid"} if self._carrier.understands_speaker(start) else set()
            if findings := apply_templates(language, "inversions", sentence, start, marks | unsaid):
                return findings
        if topic := language.syntax("topic_first").match(sentence.low, start):
            opening = opening_after(language, sentence, SPEAKER, topic.end() + 1, marks)
            # Before a fact, those words are more often a verb of saying than a topic.
            findings = self._predicated(opening)
            return [
                it for it in findings if it.nature is Nature.PREFERENCE or it.attribute == "uses"
            ]
        return []

    def _predicated(self, opening: Opening) -> list[Finding]:
        language, low = self._language, self._sentence.low
        if opening.subject is None:
            return []
        # A name is singular, so "Tourists love Paris" is about nobody.
        if opening.is_named and language.syntax("plural_verb").match(low, opening.subject_end):
            return []
        marks = opening.marks | {"named" if opening.is_named else "own"}
        if "implied" not in marks:
            marks |= {"stated"}
        findings = apply_templates(language, "predicates", self._sentence, opening.verb, marks)
        return findings and [it._replace(subject=opening.subject) for it in findings]

    def _with_alias(self, opening: Opening) -> list[Finding]:
        """Reads "Robert (aka Bob) lives in Leeds"."""
        if not opening.is_named:
            return []
        language, sentence = self._language, self._sentence
        mark = language.syntax("alias_mark").match(sentence.low, opening.subject_end)
        item = mark and read_value(language, "label", sentence, mark.end(), len(sentence.low))
        if not item:
            return []
        alias = Finding(Nature.FACT, ALIAS, item, opening.subject)
        return [alias, *self._after_aside(opening.subject, item.stop, opening.marks)]

    def _with_apposition(self, start: int, marks: frozenset[str]) -> list[Finding]:
        if not (finding := apposed(self._language, self._sentence, start)):
            return []
        name = self._sentence.written[finding.item.start : finding.item.end]
        return [finding, *self._after_aside(name, finding.item.end, marks)]

    def _after_aside(self, subject: str | None, end: int, marks: frozenset[str]) -> list[Finding]:
        end += self._sentence.low.startswith((")", ",", "，"), end)
        return self._predicated(opening_after(self._language, self._sentence, subject, end, marks))

    def _requested(self, start: int, opening: Opening, marks: frozenset[str]) -> list[Finding]:
        """A request may be put as a wish or a polite question, and needs no subject."""
        language, sentence = self._language, self._sentence
        attempts = [(start, marks | {"whole"})]
        if opening.verb > start and "not" not in opening.marks:
            attempts.append((opening.verb, opening.marks))
        for position, seen in attempts:
            if opening.subject is None and self._carrier.is_fresh:
                seen |= {"first"}
            if findings := apply_templates(language, "requests", sentence, position, seen):
                return findings if self._is_meant(start, opening, findings[-1]) else []
        return []

    def _is_meant(self, start: int, opening: Opening, request: Finding) -> bool:
        syntax, low = self._language.syntax, self._sentence.low
        # In "photos help me and always remind me of home" nobody is being told anything.
        is_joined = opening.subject is None and low.endswith("and ", 0, start)
        if is_joined and not self._carrier.is_of_speaker:
            return False
        is_question = syntax("question_end").match(low, request.item.stop)
        if is_question and not syntax("polite_question").match(low, start):
            return False
        return Mood.UNREAL not in self._moods_of(start, request)

    def _moods_of(self, start: int, finding: Finding) -> set[Mood]:
        last = max(finding.item.end, start + 1)
        return {mood for first, end, mood in self._moods if first < last and end > start}

    @cached_property
    def _moods(self) -> list[tuple[int, int, Mood]]:
        language, low = self._language, self._sentence.low
        if not language.has_syntax("mood_break"):
            return moods(low)
        return moods(low, (it.end() for it in language.syntax("mood_break").finditer(low)))

    def _statement(self, finding: Finding, span: Span) -> Statement:
        written, item = self._sentence.written, finding.item
        start = max(span[0], item.end - _MAX_TEXT_LENGTH)
        end = max(min(span[1], start + _MAX_TEXT_LENGTH), item.end)
        return Statement(
            finding.nature,
            finding.subject or SPEAKER,
            finding.attribute,
            written[item.start : item.end].strip(_EDGES),
            written[start:end].strip(_EDGES),
            read_attribute(finding.attribute).is_additive,
        )
