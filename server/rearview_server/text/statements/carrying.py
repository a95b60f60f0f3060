"""Decides whom a clause is about when it has no subject of its own."""

from rearview_server.text.statements.language import Language
from rearview_server.text.statements.openings import SPEAKER, Opening
from rearview_server.text.statements.sentence import Span
from rearview_server.text.statements.statement import USER

_TIMES = frozenset({"dated", "elsewhen"})


class Carrier:
    """Follows one sentence, after the sentence `before` or the turn `asked`, all in lower case."""

    def __init__(
        self, language: Language, low: str, before: str, asked: str, is_note: bool
    ) -> None:
        self._language = language
        self._low = low
        self._before = before
        self._asked = asked
        self._untold: list[Span] = []
        self._may_omit = language.has_syntax("own_verb")
        self.is_note = is_note
        self.is_fresh = True
        """No clause has been read yet."""
        self._subject: str | None = None
        self._marks: frozenset[str] = frozenset()

    @property
    def is_of_speaker(self) -> bool:
        if self.is_fresh:
            return not self._before or not self._language.syntax("others").search(self._before)
        return self._subject == SPEAKER

    def understands_speaker(self, position: int) -> bool:
        """Whether a clause here is about the speaker without saying so, as Chinese allows."""
        if not self._may_omit or self._language.syntax("for_another").search(self._low):
            return False
        if self._subject == SPEAKER:
            return "elsewhen" not in self._marks
        others, aside = self._language.syntax("others"), self._language.syntax("aside")
        if others.search(self._low, 0, position) or others.search(self._before or self._asked):
            return False
        if self._before and not (aside.match(self._before) or self._is_own(self._before)):
            return False
        return all(aside.match(self._low, *span) for span in self._untold)

    def completed(self, opening: Opening) -> Opening:
        """The opening with the subject that it implies, if it implies one."""
        if opening.subject is not None:
            return opening
        if self._subject is None and self._omits_speaker(opening):
            return opening._replace(subject=SPEAKER, marks=opening.marks | {"implied"})
        if self.is_fresh:
            return self._begun(opening)
        # "I have a sister who teaches and lives in Oslo" does not go on about me.
        is_third = self._language.syntax("third_person").match(self._low, opening.subject_end)
        if self._subject is None or (self._subject == SPEAKER and is_third and not self.is_note):
            return opening
        carried = self._marks - _TIMES if "now" in opening.marks else self._marks
        marks = opening.marks | carried | {"implied"}
        return opening._replace(subject=self._subject, marks=marks)

    def pass_clause(self, opening: Opening, told_of: set[str], span: Span) -> None:
        """A subject goes no further than a clause that brings in someone else, or a plan."""
        subject = opening.subject
        if told_of:
            subject = SPEAKER if subject is None and "standing" in opening.marks else subject
            is_kept = told_of == {subject}
        else:
            is_guess = "implied" in opening.marks and not opening.marks & _TIMES
            is_kept = subject in (SPEAKER, USER) and not is_guess
        breaks = self._language.syntax("breaks_told" if told_of else "breaks_untold")
        self._subject = subject if is_kept and not breaks.search(self._low, *span) else None
        self._marks = opening.marks & ({"elsewhen"} if told_of else _TIMES)
        if told_of and opening.marks & {"be", "maybe_be"} and "not" not in opening.marks:
            self._marks |= {"maybe_be"}
        self.is_fresh = False
        if not told_of:
            self._untold.append(span)
        if told_of - {SPEAKER} or opening.is_named or "elsewhen" in opening.marks:
            self._may_omit = self._may_omit and self._subject == SPEAKER

    def pass_name(self, name: str) -> None:
        """A name that stands alone is the subject of what follows."""
        self._subject, self._marks = name, frozenset()
        self.is_fresh = self._may_omit = False

    def _omits_speaker(self, opening: Opening) -> bool:
        if not self._may_omit or not self._language.syntax("own_verb").match(
            self._low, opening.verb
        ):
            return False
        return self.understands_speaker(opening.subject_end)

    def _is_own(self, sentence: str) -> bool:
        return self._language.syntax("own_sentence").match(sentence) is not None

    def _begun(self, opening: Opening) -> Opening:
        """Outside a note, only what has just happened is told without a subject."""
        marks = opening.marks | {"implied"}
        if not self.is_of_speaker:
            return opening
        if self.is_note:
            if self._language.syntax("imperative").match(self._low, opening.verb):
                return opening
            marks |= {"maybe_be"}
        elif self._language.syntax("own_cue").match(self._low):
            marks |= {"maybe_be"}
        else:
            marks |= {"only_done" if marks & {"recent", "dated", "now"} else "only_events"}
        return opening._replace(subject=SPEAKER, marks=marks)
