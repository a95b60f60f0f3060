"""Clauses built on a noun: "my X is Y", "Y is my X", and the bare answer to "what is your X?"."""

import re

from rearview_server.text.statements.attributes import is_known, read_attribute
from rearview_server.text.statements.language import Item, Language
from rearview_server.text.statements.openings import SPEAKER, Opening
from rearview_server.text.statements.predicates import Finding, relation
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.statement import USER, Nature
from rearview_server.text.statements.values import read_list


def possessed(
    language: Language, sentence: Sentence, start: int, opening: Opening
) -> list[Finding]:
    """Reads "my manager is Priya", or the same of a named owner."""
    low = sentence.low
    if opening.is_named:
        owner, mark = opening.subject, language.syntax("genitive").match(low, opening.subject_end)
    elif mark := language.syntax("owner").match(low, start):
        owner = USER if mark["user"] else SPEAKER
    if not mark or not (clause := language.syntax("noun_is").match(low, mark.end())):
        return []
    is_naming = bool(clause["named"] or clause["called"])
    is_loose = language.syntax("loose_owner").fullmatch(mark[0]) is not None
    if is_loose and not _is_familiar(language, clause["noun"]):
        return []
    findings = read_noun(language, sentence, clause["noun"], clause.end(), is_naming=is_naming)
    return [finding._replace(subject=owner) for finding in findings]


def inverted(language: Language, sentence: Sentence, start: int) -> list[Finding]:
    """Reads "Priya is my manager", "Priya is Tom's manager" and "blue is my favorite color"."""
    low = sentence.low
    if not (clause := language.syntax("is_owned").match(low, start)):
        return []
    if mark := language.syntax("owner").match(low, clause.end()):
        owner = USER if mark["user"] else SPEAKER
    elif end := next(language.name_ends(sentence, clause.end()), None):
        owner, mark = (
            sentence.written[clause.end() : end],
            language.syntax("genitive").match(low, end),
        )
    noun = mark and language.syntax("last_noun").match(low, mark.end())
    if not noun or not _is_special(language, noun["noun"]):
        return []
    findings = read_noun(language, sentence, noun["noun"], start, limit=clause.end("value"))
    if not findings or findings[-1].item.stop < clause.end("value"):
        return []
    return [it._replace(subject=owner, item=it.item._replace(stop=noun.end())) for it in findings]


def apposed(language: Language, sentence: Sentence, start: int) -> Finding | None:
    """Reads "my sister Anna", which goes on as a clause about Anna."""
    if not (mark := language.syntax("my_relation").match(sentence.low, start)):
        return None
    if not (end := next(language.name_ends(sentence, mark.end()), None)):
        return None
    item = Item(mark.end(), end, end)
    return Finding(Nature.FACT, relation(language, mark["noun"]), item, SPEAKER)


def labelled(language: Language, sentence: Sentence, start: int) -> list[Finding]:
    """Reads "Birthday: 3 May" in a note."""
    clause = language.syntax("noun_is").match(sentence.low, start)
    if not clause or language.syntax("not_labelled").match(clause["noun"]):
        return []
    if not _is_familiar(language, clause["noun"]):
        return []
    return read_noun(
        language, sentence, clause["noun"], clause.end(), is_naming=bool(clause["called"])
    )


def answered(language: Language, sentence: Sentence, start: int, question: str) -> list[Finding]:
    """`question` is in lower case."""
    questions = language.words.table("questions")
    nouns = (noun for noun in questions if re.search(questions[noun], question))
    asked = language.syntax("asks_noun").search(question)
    if not (noun := next(nouns, asked["noun"] if asked else "")):
        return []
    before = language.syntax("before_answer").match(sentence.low, start)
    start = before.end() if before else start
    if language.syntax("no_answer").match(sentence.low, start):
        return []
    findings = read_noun(language, sentence, noun, start, is_naming=bool(asked and asked["named"]))
    if not findings or not language.syntax("after_answer").match(
        sentence.low, findings[-1].item.stop
    ):
        return []
    return [finding._replace(subject=SPEAKER) for finding in findings]


def read_noun(
    language: Language,
    sentence: Sentence,
    noun: str,
    start: int,
    *,
    is_naming: bool = False,
    limit: int | None = None,
) -> list[Finding]:
    """The values that begin here, if they are of the kind that the noun calls for."""
    attribute, kind = _attribute_and_kind(language, noun, is_naming)
    if not attribute:
        return []
    items = read_list(language, kind, sentence, start, limit or len(sentence.low))
    if not read_attribute(attribute).is_additive:
        items = items[:1]
    is_taste = attribute.startswith(("favorite_", "preferred_")) or attribute in ("hobby", "likes")
    return [
        Finding(Nature.PREFERENCE if is_taste else Nature.FACT, attribute, item) for item in items
    ]


def _attribute_and_kind(language: Language, noun: str, is_naming: bool) -> tuple[str, str]:
    if modifiers := language.syntax("noun_modifiers").match(noun):
        noun = noun[modifiers.end() :]
    if noun in language.words["relations"] or noun in language.words["pet"]:
        return relation(language, noun), "label" if is_naming else "person"
    if not noun or language.syntax("not_noun").search(noun):
        return "", ""
    key = read_attribute(noun).key
    if key.startswith(("favorite_", "preferred_")):
        return key, "definite|topic"
    return key, language.words.table("noun_kinds").get(key, "label" if is_naming else "definite")


def _is_familiar(language: Language, noun: str) -> bool:
    return is_known(noun) or _is_special(language, noun)


def _is_special(language: Language, noun: str) -> bool:
    """Whether "Y is my X" names the X, as it does not in "this bug is my fault"."""
    attribute, kind = _attribute_and_kind(language, noun, is_naming=False)
    return kind == "person" or attribute.startswith("favorite_") or attribute == "hometown"
