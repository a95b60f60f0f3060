"""How a clause begins: its subject, and the small words between that and the verb."""

from collections.abc import Iterator
from typing import NamedTuple

from rearview_server.text.statements.language import Language
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.statement import USER

SPEAKER = ""


class Opening(NamedTuple):
    subject: str | None
    """None if the clause has no subject, or one that the rules cannot name."""
    subject_end: int
    verb: int
    marks: frozenset[str]
    """The names of the groups in the rule file's `lead` and `auxiliary` that were met."""

    @property
    def is_named(self) -> bool:
        return self.subject not in (None, SPEAKER, USER)


def skip_lead(language: Language, low: str, start: int) -> tuple[int, frozenset[str]]:
    """Passes over greetings, conjunctions and times."""
    return _skip(language, "lead", low, start, frozenset())


def openings(
    language: Language, sentence: Sentence, start: int, marks: frozenset[str]
) -> Iterator[Opening]:
    """The ways to read the opening. The last has the speaker, the user or nobody as subject."""
    own = language.syntax("subject").match(sentence.low, start)
    if not own or own["user"]:
        for end in language.name_ends(sentence, start):
            name = sentence.written[start:end]
            if not own or end > own.end():
                article = language.syntax("article").match(sentence.low, start, end)
                name = name[len(article[0]) :] if article else name
                yield opening_after(language, sentence, name, end, marks)
    if own:
        yield opening_after(language, sentence, USER if own["user"] else SPEAKER, own.end(), marks)
    else:
        yield opening_after(language, sentence, None, start, marks)


def opening_after(
    language: Language, sentence: Sentence, subject: str | None, end: int, marks: frozenset[str]
) -> Opening:
    return Opening(subject, end, *_skip(language, "auxiliary", sentence.low, end, marks))


def _skip(
    language: Language, name: str, low: str, position: int, marks: frozenset[str]
) -> tuple[int, frozenset[str]]:
    pattern = language.syntax(name)
    while word := pattern.match(low, position):
        position = word.end()
        if mark := word.lastgroup:
            # Two denials, or one of "only", leave too fine a sense to be read by rule.
            is_tangled = "not" in marks and mark in ("not", "only", "often")
            marks |= {"tangled" if is_tangled else mark}
    return position, marks
