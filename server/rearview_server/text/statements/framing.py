"""Decides, from the whole of a message, which of its statements the writer makes and means."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property

from rearview_server.text.statements.attributes import is_known
from rearview_server.text.statements.lexicon import Lexicon
from rearview_server.text.statements.sentence import Span

_WORDS = Lexicon("statements_frames")
_MAX_LABELS = 200
_MAX_LABEL_LENGTH = 120
_CORRECTED_LENGTH = 80
_REACH_OVER_NAMES = 200
_SENTENCE_END = re.compile(r"[\n。！？:]|[.!?] |(?<![ -~])[!?]")
_PHRASE_END = re.compile(r"[,，;；]")
_WORDING = re.compile(r"\w")


class Framing:
    """`low` is the message in lower case, and `values` are where statements were read in it."""

    def __init__(self, low: str, values: list[Span]) -> None:
        self._low = _syntax("innocent").sub(lambda phrase: "_" * len(phrase[0]), low)
        self._in_values = {it for start, end in values for it in range(start, end)}
        self._last = max(end for _, end in values)

    def is_meant(self, value: Span, *, is_of_speaker: bool) -> bool:
        start, end = value
        if self._disowned_to >= end or _any_in(self._fixes, end, end + _CORRECTED_LENGTH):
            return False
        if _any_in(self._sarcasms, start, end):
            return False
        since = max((it for it in self._closings if it < start), default=0)
        if is_of_speaker:
            return not (_any_in(self._frames, since, start) or _any_in(self._voices, since, start))
        # Whoever wrote "Directory: Ann leads the team", it is about Ann.
        return not _any_in(self._frames, max(since, start - _REACH_OVER_NAMES), start)

    @cached_property
    def _frames(self) -> list[int]:
        """Where a fiction, a specimen or somebody's text begins."""
        settings = (it for it in self._cues("setting") if not _syntax("real_setting").match(it[0]))
        return sorted(it.start() for it in (*self._cues("opening"), *settings))

    @cached_property
    def _voices(self) -> list[int]:
        """Where "I" may become someone else: after a lead-in or a title, or in a letter."""
        lead_ins = (
            it
            for number, it in enumerate(self._cues("lead_in"))
            if number >= _MAX_LABELS or not self._is_harmless(it)
        )
        greetings = (it for it in self._cues("greeting") if self._follows_lead_in(it.start()))
        titles = (it for it in self._cues("title") if not self._is_own_title(it))
        cues = (*lead_ins, *greetings, *titles, *self._cues("salutation"))
        return sorted(it.start() for it in cues)

    @cached_property
    def _closings(self) -> list[int]:
        return [it.end() - 1 for it in self._cues("closing")]

    @cached_property
    def _disowned_to(self) -> int:
        follows = _syntax("text_follows")
        appraisals = (
            it
            for it in self._cues("appraisal", looks_back=True)
            if not follows.match(self._low, it.end())
        )
        return max(
            (it.start() for it in (*self._cues("disowning", looks_back=True), *appraisals)),
            default=-1,
        )

    @cached_property
    def _sarcasms(self) -> list[int]:
        return [it.end() - 1 for it in _syntax("sarcasm").finditer(self._low)]

    @cached_property
    def _fixes(self) -> list[int]:
        return [it.start() for it in self._cues("correction", looks_back=True)]

    def _cues(self, name: str, *, looks_back: bool = False) -> Iterator[re.Match[str]]:
        """A word in a value is no cue: one may work as a character artist, or love 小说."""
        end = len(self._low) if looks_back else self._last
        for cue in _syntax(name).finditer(self._low, 0, end):
            if cue.end() - 1 not in self._in_values:
                yield cue

    def _is_harmless(self, lead_in: re.Match[str]) -> bool:
        """An unknown label is not."""
        if lead_in[0] != ":":
            return False
        end = lead_in.start()
        before = self._low[max(end - _MAX_LABEL_LENGTH, 0) : end]
        label = _SENTENCE_END.split(before)[-1].strip(" -*•#")
        if _syntax("foreign_label").search(label):
            return False
        phrase = _PHRASE_END.split(label)[-1].strip()
        return is_known(phrase) or _syntax("own_label").search(phrase) is not None

    def _is_own_title(self, title: re.Match[str]) -> bool:
        is_read = not self._in_values.isdisjoint(range(*title.span()))
        return is_read or _syntax("own_title").search(title[0]) is not None

    def _follows_lead_in(self, position: int) -> bool:
        """One greets first, so a later greeting heads another text."""
        first = _WORDING.search(self._low, 0, position)
        return first is not None and not _syntax("greeting").match(self._low, first.start())


def _any_in(positions: list[int], start: int, end: int) -> bool:
    """`positions` are in order."""
    return bisect_left(positions, start) < bisect_left(positions, end)


@cache
def _syntax(name: str) -> re.Pattern[str]:
    return re.compile(_WORDS.source(name))
