"""Reads one turn as remarks: sentences or clauses, each with what it does in the conversation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_USER, Role
from rearview_server.precedence import let_searches_pass
from rearview_server.reflect.recollection import recall_statements
from rearview_server.reflect.rules import acts
from rearview_server.reflect.rules.acts import Act, Stress, is_request, without_opener
from rearview_server.text import cues
from rearview_server.text.chunks import split_sentences
from rearview_server.text.entities import extract_entities
from rearview_server.text.folding import fold
from rearview_server.text.salience import is_vital
from rearview_server.text.statements import Statement
from rearview_server.text.statements.mood import is_asserted, retracts
from rearview_server.text.statements.own_words import own_words
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.token_count import estimate_tokens

_MAKE_BELIEVE = acts.RULES.finder("make_believe")
_HANDOVER = acts.RULES.finder("handovers")
_DISMISSAL = acts.RULES.finder("dismissals")
_JOINT = re.compile(r",? (?:and|but) (?=I|we|will|you|it)|, (?=I|we)|，")

_LONGEST_TURN = 12_000
_MOST_CACHED_TOKENS = 400
_LONGEST_SENTENCE = 1000
_MOST_SENTENCES = 80
_MOST_CLAUSES = 6
_SLIGHT_WEIGHT = 0.3


@dataclass(frozen=True, slots=True)
class Remark:
    text: str
    act: Act
    stress: Stress
    statements: tuple[Statement, ...]
    terms: dict[str, float]
    named: frozenset[str]
    """The terms of its names, numbers and identifiers."""
    settles: bool
    """It reports something as done, or as no longer wanted."""
    resolves: bool
    """It says that the trouble is over."""
    hands_over: bool
    is_personal: bool
    is_chatter: bool


def remarks_of(text: str, role: Role.ValueType, asked: str) -> tuple[Remark, ...]:
    """`asked` is the question before, if there was one."""
    # A summary is made afresh every few turns, from much the same turns.
    text = text[:_LONGEST_TURN]
    read = _cached_remarks if estimate_tokens(text) <= _MOST_CACHED_TOKENS else _remarks
    return read(text, role, asked)


def _remarks(text: str, role: Role.ValueType, asked: str) -> tuple[Remark, ...]:
    let_searches_pass()
    text = own_words(text)
    stated = recall_statements(text, asked=asked) if role == ROLE_USER else []
    remarks = tuple(
        remark_of(piece, role, tuple(it for it in stated if _is_said_in(it, piece)))
        for sentence in dict.fromkeys(_earnest_sentences(text))
        for part in _told_and_asked(sentence)
        for piece in _told_and_promised(part, role)
    )
    if role == ROLE_USER and asked and remarks and _is_given_detail(remarks[0]):
        return replace(remarks[0], stress=Stress.OUTRIGHT), *remarks[1:]
    return remarks


def _is_given_detail(answer: Remark) -> bool:
    """Such as an address or a size, which the user was asked for."""
    is_plain = answer.act is Act.TELLS and answer.stress is Stress.NONE and not answer.is_personal
    return is_plain and any(map(str.isdigit, answer.text))


_cached_remarks = lru_cache(maxsize=1024)(_remarks)


def remark_of(text: str, role: Role.ValueType, statements: tuple[Statement, ...]) -> Remark:
    folded = fold(text)
    terms = {term: weight for term, weight in query_terms(text).items() if weight > _SLIGHT_WEIGHT}
    named = {term for name in extract_entities(text) for term in index_terms(name)}
    named.update(term for term in terms if term[0].isdigit())
    if role == ROLE_USER:
        act = acts.act_of_user(text, folded, statements)
        stress = acts.stress_of(text, folded, act, statements)
    elif role == ROLE_ASSISTANT and text[:1] not in "{[" and acts.is_outcome(text, folded):
        act, stress = Act.TELLS, Stress.OUTRIGHT
    else:
        act, stress = acts.act_of_agent(text, folded, role, bool(named)), Stress.NONE
    return Remark(
        text=text,
        act=act,
        stress=stress,
        statements=statements,
        terms=terms,
        named=frozenset(named),
        settles=acts.settles(text, folded),
        resolves=acts.resolves(text, folded),
        hands_over=_HANDOVER.search(folded) is not None,
        is_personal=cues.speaks_of_self(folded),
        is_chatter=stress is Stress.NONE and acts.is_chatter(folded, act),
    )


def _earnest_sentences(text: str) -> list[str]:
    sentences: list[str] = []
    for sentence in split_sentences(text)[:_MOST_SENTENCES]:
        folded = fold(sentence := sentence[:_LONGEST_SENTENCE])
        if _MAKE_BELIEVE.search(folded):
            break
        if retracts(folded) and not _DISMISSAL.search(folded):
            del sentences[-1:]
        else:
            sentences.append(without_opener(sentence))
    return sentences


def _told_and_asked(sentence: str) -> Iterator[str]:
    """Parts "My order is late, can you check?" into what it tells and what it asks."""
    cut = None
    if is_request(sentence):
        for end in list(acts.CLAUSE_END.finditer(sentence))[:_MOST_CLAUSES]:
            told = sentence[: end.start()]
            if is_request(told) or not is_asserted(told):
                break
            if cues.speaks_of_self(told) or acts.KEEPSAKE.search(fold(told)) or is_vital(told):
                cut = end
    yield from (sentence[: cut.start()], sentence[cut.end() :]) if cut else (sentence,)


def _told_and_promised(sentence: str, role: Role.ValueType) -> tuple[str, ...]:
    """Parts "I refunded $40, and I'll send a receipt" into what is so and what is still to do."""
    for joint in list(_JOINT.finditer(sentence))[:_MOST_CLAUSES]:
        told, rest = sentence[: joint.start()], sentence[joint.end() :]
        if not acts.is_still_to_do(fold(rest)) or acts.is_still_to_do(fold(told)):
            break
        is_told = joint[0].startswith(", and") and is_asserted(told) and not is_request(told)
        if is_told if role == ROLE_USER else acts.is_outcome(told, fold(told)):
            return told, rest
    return (sentence,)


def _is_said_in(statement: Statement, piece: str) -> bool:
    clause = statement.text.strip(" .。!！,，")
    return clause in piece or (piece.rstrip(".。!！") in clause and statement.value in piece)
