"""Keeps a model's claim only if a user's own words bear it out."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from rearview.v1.memory_pb2 import KIND_TURN
from rearview_server.index.traits import is_by_user
from rearview_server.reflect.llm.answer import ClaimItem, DroppedError
from rearview_server.reflect.llm.clause import OTHER, SELF, Clause, is_negative
from rearview_server.reflect.llm.grounding import (
    COPIES_EXAMPLE,
    is_from_example,
    is_placeholder,
    locate,
)
from rearview_server.reflect.llm.transcript import ShownTurn, turn_of
from rearview_server.reflect.llm.words import data, finder, pattern, words
from rearview_server.reflect.reflector import Finding
from rearview_server.text.folding import fold
from rearview_server.text.statements import Nature, Statement, find_statements
from rearview_server.text.statements.attributes import ALIAS, read_attribute, value_key
from rearview_server.text.statements.framing import Framing
from rearview_server.text.statements.mood import frame_start, retracts, speaks_of_change
from rearview_server.text.statements.sentence import lower, plain_form

_MAX_NAME_LENGTH = 64
_MAX_VALUE_LENGTH = 200
_MAX_SENTENCE_LENGTH = 2000
_MAX_MENTIONS = 8
_MAX_FRAMED = 8000
_NATURES = {"preference": Nature.PREFERENCE, "event": Nature.EVENT}
_ACTIONS: dict[str, str] = {
    it: action for action, row in data("words")["actions"].items() for it in row.split()
}
_POSSESSOR = re.compile(r"^(?:(?:the )?(?:user|speaker)'s |用户的?)", re.IGNORECASE)
_PAST_ATTRIBUTE = re.compile(r"(?:former|previous|past|old|first|ex)_")


def vetted_claim(claim: ClaimItem, turns: Mapping[str, ShownTurn]) -> Finding:
    """Raises DroppedError, with the reason that the first mention of the value gives."""
    turn = _source(claim, turns)
    subject, attribute = _subject(claim, turn, turns), _attribute(claim)
    refusals = []
    for clause, is_framed in _mentions(claim.value, attribute, turn, is_of_speaker=not subject):
        nature = _NATURES.get(claim.kind, Nature.FACT)
        read = find_statements(clause.sentence, is_note=turn.memory.kind != KIND_TURN)
        is_additive = not _may_replace(attribute, clause, read)
        statement = Statement(nature, subject, attribute, clause.value, clause.text, is_additive)
        if not (refusal := _refusal(statement, clause, is_framed, read)):
            return Finding(statement, turn.memory)
        refusals.append(refusal)
        if len(refusals) == _MAX_MENTIONS:
            break
    if not refusals and is_from_example(claim.value):
        raise DroppedError(COPIES_EXAMPLE)
    raise DroppedError(refusals[0] if refusals else "its value is not in the speaker's own words")


def _source(claim: ClaimItem, turns: Mapping[str, ShownTurn]) -> ShownTurn:
    if (turn := turn_of(claim.turn, turns)) is None:
        copies = is_from_example(claim.value)
        raise DroppedError(COPIES_EXAMPLE if copies else "it cites a turn that was not given")
    if not is_by_user(turn.memory):
        raise DroppedError("its turn is not a user's")
    if not turn.is_unread:
        raise DroppedError("its turn had been read before")
    if len(claim.value) > _MAX_VALUE_LENGTH or len(claim.subject) > _MAX_NAME_LENGTH:
        raise DroppedError("it is too long")
    if is_placeholder(claim.value):
        raise DroppedError("its value is empty or a placeholder")
    return turn


def _attribute(claim: ClaimItem) -> str:
    if claim.kind == "alias":
        return ALIAS
    if len(claim.attribute) > _MAX_NAME_LENGTH or not any(map(str.isalpha, claim.attribute)):
        raise DroppedError("it lacks a valid attribute")
    attribute = read_attribute(claim.attribute)
    if claim.kind == "event":
        if attribute.denies:
            raise DroppedError("it is an event that did not happen")
        return _ACTIONS.get(fold(claim.attribute).replace(" ", "_"), "do")
    if attribute.denies:
        return "dislikes" if attribute.key == "likes" else f"not_{attribute.key}"
    return attribute.key


def _subject(claim: ClaimItem, turn: ShownTurn, turns: Mapping[str, ShownTurn]) -> str:
    """Empty for the speaker, and otherwise as a turn writes it."""
    name, speaker = fold(claim.subject), turn.memory.speaker
    if name in ("", fold(speaker)) or name.replace(" ", "_") in words("speaker_names"):
        return ""
    by_users = [it for it in turns.values() if is_by_user(it.memory)]
    introduction = re.compile(rf"{pattern('introductions')} ?{re.escape(name)}(?![a-z'的])")
    own = (s for it in by_users if it.memory.speaker == speaker for s in it.own_sentences)
    if any(introduction.search(fold(sentence)) for sentence in own):
        return ""
    bare = _POSSESSOR.sub("", claim.subject) or claim.subject
    for it in (turn, *by_users):
        if name == fold(it.memory.speaker):
            return it.memory.speaker
        for sentence in it.own_sentences:
            if span := locate(bare, sentence[:_MAX_SENTENCE_LENGTH]):
                return sentence[slice(*span)]
    raise DroppedError("its subject is not in the turns")


def _mentions(
    value: str, attribute: str, turn: ShownTurn, is_of_speaker: bool
) -> Iterator[tuple[Clause, bool]]:
    """Each sentence with the value, and whether another makes it a game, a joke or a quotation."""
    sentences = [it for it in turn.own_sentences if len(it) <= _MAX_SENTENCE_LENGTH]
    for position, sentence in enumerate(sentences):
        if span := locate(value, sentence, optional=attribute):
            before = lower(plain_form(" ".join(sentences[:position])))
            after = lower(plain_form("".join(sentences[position + 1 : position + 2])))
            is_framed = frame_start(before) is not None or retracts(after)
            if not is_framed and (start := turn.memory.text.find(sentence, 0, _MAX_FRAMED)) >= 0:
                place = start + span[0], start + span[1]
                framing = Framing(lower(plain_form(turn.memory.text[:_MAX_FRAMED])), [place])
                is_framed = not framing.is_meant(place, is_of_speaker=is_of_speaker)
            yield Clause(sentence, span), is_framed


def _refusal(claim: Statement, clause: Clause, is_framed: bool, read: list[Statement]) -> str:
    of_value = [it for it in read if value_key(it.value) == value_key(claim.value)]
    # The rules know some forms better, such as an order that is put as a question.
    if not is_framed and any(_gist(it) == _gist(claim) for it in of_value):
        return ""
    if is_framed or not clause.is_asserted():
        return "its sentence asks, wishes, supposes or pretends"
    if not _agrees_in_polarity(claim, clause):
        return "its sentence says the opposite"
    if not _is_about_subject(claim, clause, of_value):
        return "its sentence is about someone else"
    if claim.attribute == ALIAS and not _gives_alias(claim, clause):
        return "its sentence gives no other name"
    return ""


def _gist(statement: Statement) -> tuple[object, ...]:
    return fold(statement.subject), read_attribute(statement.attribute)


def _agrees_in_polarity(claim: Statement, clause: Clause) -> bool:
    attribute = read_attribute(claim.attribute)
    if attribute.key in words("grievances") and not attribute.denies:
        return not (attribute.key == "complaint" and _denies_complaint(clause))
    said = clause.polarity(is_restriction=attribute.key in words("restrictions"))
    # "I don't hate it" is neither.
    if said.is_negated and said.is_averse:
        return False
    tells_of_past = (
        claim.nature is Nature.EVENT
        or attribute.key in words("bygones")
        or _PAST_ATTRIBUTE.match(attribute.key)
    )
    is_denied = said.is_negated or said.is_averse or (said.is_over and not tells_of_past)
    if attribute.key in words("restrictions"):
        return is_denied == attribute.denies
    if is_negative(claim.value) and not is_denied:
        return not attribute.denies
    return is_denied == (attribute.denies or is_negative(attribute.key))


def _denies_complaint(clause: Clause) -> bool:
    return finder("contentments").search(clause.without_value) is not None


def _is_about_subject(claim: Statement, clause: Clause, read: list[Statement]) -> bool:
    person = clause.person()
    if claim.subject:
        return person != SELF or locate(claim.subject, clause.sentence) is not None
    key = read_attribute(claim.attribute).key
    if person == SELF:
        return True
    if not person:
        return not read or any(not it.subject for it in read)
    # "My sister is Anna" does tell who the speaker's sister is, and "Anna is my sister" too.
    names_relation = key in _relations() and (person != OTHER or clause.introduces_relation())
    return names_relation or person in {read_attribute(it).key for it in key.split("_")}


@cache
def _relations() -> frozenset[str]:
    return frozenset(read_attribute(it).key for it in words("people") | words("relations"))


def _gives_alias(claim: Statement, clause: Clause) -> bool:
    has_both = not claim.subject or locate(claim.subject, clause.sentence) is not None
    differs = fold(claim.subject) != fold(claim.value)
    return has_both and differs and finder("alias_cues").search(clause.without_value) is not None


def _may_replace(attribute: str, clause: Clause, read: list[Statement]) -> bool:
    """The model's word alone never retires a fact."""
    key = read_attribute(attribute).key
    if any(read_attribute(it.attribute).key == key and not it.additive for it in read):
        return True
    rest = clause.without_value
    return speaks_of_change(rest) and not finder("additions").search(rest)
