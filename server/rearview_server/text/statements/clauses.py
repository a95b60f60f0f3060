"""Reads a sentence clause by clause, carrying a subject over to the clauses that have none."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from rearview_server.text.statements.attributes import ALIAS, read_attribute
from rearview_server.text.statements.language import Language
from rearview_server.text.statements.mood import Mood, moods
from rearview_server.text.statements.openings import (
    SPEAKER,
    Opening,
    opening_after,
    openings,
    skip_lead,
)
from rearview_server.text.statements.possessives import answered, apposed, inverted, possessed
from rearview_server.text.statements.predicates import Finding, apply_templates
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.statement import USER, Nature, Statement
from rearview_server.text.statements.values import read_value

_MAX_TEXT_LENGTH = 300
_EDGES = " ,;，；—-"


class SentenceReader:
    """`follows_others` is whether the text has just been about someone or something else."""

    def __init__(
        self, language: Language, sentence: Sentence, *, is_note: bool, follows_others: bool
    ) -> None:
        self._language = language
        self._sentence = sentence
        self._is_note = is_note
        self._carried: Opening | None = None
        # Until something is said, a missing subject can only be the speaker.
        self._is_fresh = not follows_others

    def statements(self, question: str = "") -> Iterator[Statement]:
        low = self._sentence.low
        breaks = [mark.span() for mark in self._language.syntax("clause_break").finditer(low)]
        starts = [0, *(end for _, end in breaks)]
        ends = [*(start for start, _ in breaks), len(low)]
        read_to = 0
        for start, end in zip(starts, ends, strict=True):
            if start < read_to:
                continue
            position, marks = skip_lead(self._language, low, start)
            if position >= end and end < len(low) and not marks:
                continue
            stands_alone, findings = self._clause(position, max(end, position), marks, question)
            read_to = max([position, *(finding.item.stop for finding in findings)]) + 1
            last = next((it for it in ends if it >= read_to - 1), len(low))
            for finding in findings:
                yield self._statement(finding, (start, last) if stands_alone else (0, len(low)))
            question = ""

    def _clause(
        self, start: int, end: int, marks: frozenset[str], question: str
    ) -> tuple[bool, list[Finding]]:
        """Whether the clause can be understood alone, and what it says."""
        language, sentence = self._language, self._sentence
        if circumstances := language.syntax("circumstance").finditer(sentence.low, start, end):
            marks |= {it.lastgroup or "" for it in circumstances}
        readings = list(openings(language, sentence, start, marks))
        was_fresh = self._is_fresh
        findings: list[Finding] = []
        for opening in readings:
            if findings := self._told(start, opening):
                break
        else:
            findings = inverted(language, sentence, start) or self._with_apposition(start, marks)
            if not findings and question:
                findings = answered(language, sentence, start, question)
        findings = [it for it in findings if self._mood(start, it) is Mood.ASSERTED]
        if not findings and opening.subject in (None, SPEAKER):
            findings = self._requested(start, opening, marks)
        stands_alone = opening.subject is not None or was_fresh or self._carried is None
        self._carry(opening, findings, start, end)
        return stands_alone, findings

    def _told(self, start: int, opening: Opening) -> list[Finding]:
        if "passing" not in opening.marks and "dated" not in opening.marks:
            if findings := possessed(self._language, self._sentence, start, opening):
                return findings
        if opening.is_named and (findings := self._with_alias(opening)):
            return findings
        return self._predicated(opening)

    def _predicated(self, opening: Opening) -> list[Finding]:
        language, low = self._language, self._sentence.low
        if not (templates := language.predicates(low, opening.verb)):
            return []
        if opening.subject is None and not (opening := self._with_subject(opening)).marks >= {
            "implied"
        }:
            return []
        marks = opening.marks | {"named" if opening.is_named else "own"}
        if "implied" not in marks:
            marks |= {"stated"}
        findings = apply_templates(language, templates, self._sentence, opening.verb, marks)
        if "only_events" in marks:
            findings = [finding for finding in findings if finding.nature is Nature.EVENT]
        return [it if it.subject else it._replace(subject=opening.subject) for it in findings]

    def _with_subject(self, opening: Opening) -> Opening:
        """The opening with the subject that it implies, if it implies one."""
        marks = opening.marks | {"implied"}
        if carried := self._carried:
            is_third = self._language.syntax("third_person").match(self._sentence.low, opening.verb)
            if carried.subject == SPEAKER and is_third and not self._is_note:
                return opening
            if "maybe_be" in carried.marks:
                marks |= {"maybe_be"}
            if "dated" in carried.marks and "now" not in marks:
                marks |= {"dated"}
            return replace(opening, subject=carried.subject, marks=marks)
        if not self._is_fresh:
            return opening
        if self._is_note:
            marks |= {"maybe_be"}
        elif not marks & {"recent", "dated"} and not self._language.syntax("own_cue").match(
            self._sentence.low, opening.subject_end
        ):
            marks |= {"only_events"}
        elif "recent" in marks and "now" not in marks:
            marks |= {"only_done"}
        return replace(opening, subject=SPEAKER, marks=marks)

    def _with_alias(self, opening: Opening) -> list[Finding]:
        """Reads "Robert (aka Bob) lives in Leeds"."""
        language, sentence = self._language, self._sentence
        mark = language.syntax("alias_mark").match(sentence.low, opening.subject_end)
        item = mark and read_value(language, "label", sentence, mark.end(), len(sentence.low))
        if not item:
            return []
        end = item.stop + sentence.low.startswith((")", ",", "，"), item.stop)
        rest = opening_after(language, sentence, opening.subject, end, frozenset())
        return [Finding(Nature.FACT, ALIAS, item, opening.subject), *self._predicated(rest)]

    def _with_apposition(self, start: int, marks: frozenset[str]) -> list[Finding]:
        if not (finding := apposed(self._language, self._sentence, start)):
            return []
        name = self._sentence.written[finding.item.start : finding.item.end]
        rest = opening_after(self._language, self._sentence, name, finding.item.end, marks)
        return [finding, *self._predicated(rest)]

    def _requested(self, start: int, opening: Opening, marks: frozenset[str]) -> list[Finding]:
        language, sentence = self._language, self._sentence
        for position, seen in dict.fromkeys([(start, marks), (opening.verb, opening.marks)]):
            templates = language.requests(sentence.low, position)
            if opening.subject is not None or not self._is_fresh:
                templates = [it for it in templates if "first" not in it.flags]
            if position > start:
                templates = [it for it in templates if "whole" not in it.flags]
            if findings := apply_templates(language, templates, sentence, position, seen):
                may_ask = language.syntax("polite_question").match(sentence.low, start)
                is_question = not may_ask and language.syntax("question_end").search(
                    sentence.low, findings[-1].item.end, findings[-1].item.stop + 8
                )
                return (
                    []
                    if is_question
                    else [it for it in findings if self._mood(start, it) is not Mood.UNREAL]
                )
        return []

    def _carry(self, opening: Opening, findings: list[Finding], start: int, end: int) -> None:
        """A subject goes no further than a clause that brings in someone else, or a plan."""
        if opening.verb >= end and opening.subject is None:
            return
        subject = findings[0].subject if findings else opening.subject
        if subject is None and findings:
            subject = SPEAKER
        is_broken = self._language.syntax("breaks_carry").search(self._sentence.low, start, end)
        if subject is None or is_broken or (not findings and subject not in (SPEAKER, USER)):
            self._carried = None
        else:
            was_be = opening.subject is None and (
                self._is_note or bool(self._carried and "maybe_be" in self._carried.marks)
            )
            is_be = findings and "not" not in opening.marks and ("be" in opening.marks or was_be)
            marks = opening.marks & {"dated"} if not findings else frozenset()
            self._carried = replace(
                opening, subject=subject, marks=marks | ({"maybe_be"} if is_be else set())
            )
        self._is_fresh = False

    def _mood(self, start: int, finding: Finding) -> Mood:
        last = max(finding.item.end, start + 1)
        found = {mood for first, end, mood in self._moods if first < last and end > start}
        return next(
            it
            for it in (Mood.UNREAL, Mood.ASKED, Mood.ASSERTED)
            if it in found or it is Mood.ASSERTED
        )

    @cached_property
    def _moods(self) -> list[tuple[int, int, Mood]]:
        return moods(self._sentence.low)

    def _statement(self, finding: Finding, span: tuple[int, int]) -> Statement:
        written, item = self._sentence.written, finding.item
        start = max(span[0], item.end - _MAX_TEXT_LENGTH)
        text = written[start : min(span[1], start + _MAX_TEXT_LENGTH)].strip(_EDGES)
        return Statement(
            finding.nature,
            finding.subject or SPEAKER,
            finding.attribute,
            written[item.start : item.end],
            text,
            read_attribute(finding.attribute).is_additive,
        )
