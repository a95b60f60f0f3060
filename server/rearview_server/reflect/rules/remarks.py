"""Reads one turn as remarks: sentences or clauses, each with what it does in the conversation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_USER, Role
from rearview_server.text import cues
from rearview_server.text.chunks import split_sentences
from rearview_server.text.entities import extract_entities
from rearview_server.text.folding import fold
from rearview_server.text.phrases import Phrases
from rearview_server.text.salience import is_vital
from rearview_server.text.statements import Nature, Statement, find_statements
from rearview_server.text.statements.mood import is_asserted, retracts
from rearview_server.text.statements.own_words import own_words
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.token_count import estimate_tokens

_RULES = Phrases("summary")
_OPENERS = re.compile(rf"(?:{_RULES.pattern('openers')}[,，:：]\s*+)++(?=\w)", re.IGNORECASE)
_MAKE_BELIEVE = _RULES.finder("make_believe")
_REQUEST = _RULES.finder("requests")
_ORDER = _RULES.finder("orders")
_INSTRUCTION = _RULES.finder("instructions")
_TASTE = _RULES.finder("tastes")
_NOT_TASTE = _RULES.finder("not_tastes")
_PROMISE = _RULES.finder("promises")
_STALLING = _RULES.finder("stalling", "refusals")
_PENDING = _RULES.finder("pending")
_COURTESY = _RULES.finder("courtesies")
_COMPLIMENT = _RULES.finder("compliments")
_KEEPSAKE = _RULES.finder("keepsakes")
_RULING = _RULES.finder("rulings")
_SELF_TALK = _RULES.finder("self_talk")
_ADVICE = _RULES.finder("advice")
_DONE = _RULES.finder("done")
_HANDOVER = _RULES.finder("handovers")
_UNDONE = re.compile(rf"n't|'ll|{_RULES.finder('undone').pattern}")
_DISMISSAL = _RULES.finder("dismissals")
_IDENTIFIER = re.compile(r"#\d|[a-z]-?\d{2}|\d{5}|\w@\w|(?: is |[是为:])\s?\d{3}")
_COPULA = re.compile(r" is |[是为号:]")
_POLITE = re.compile(r"(?:please |请)?")
_CLAUSE_END = re.compile(r"[,;] |[，；]| [-—] ")

_LONGEST_TURN = 12_000
_MOST_CACHED_TOKENS = 400
_LONGEST_SENTENCE = 1000
_MOST_SENTENCES = 80
_MOST_CLAUSES = 6
_SLIGHT_WEIGHT = 0.3


class Act(Enum):
    TELLS = auto()
    PREFERS = auto()
    ASKS = auto()
    PROMISES = auto()
    """Or names something that is still to be done."""
    STALLS = auto()
    """Puts off an answer."""
    NOTHING = auto()


class Stress(Enum):
    """How much a summary would lose with a remark."""

    NONE = auto()
    OUTRIGHT = auto()
    """A statement, decision, constraint or identifier."""
    KEEPSAKE = auto()
    """A matter of health, or a name given to be remembered."""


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
    text = own_words(text)
    stated = find_statements(text, asked=asked) if role == ROLE_USER else []
    return tuple(
        remark_of(piece, role, tuple(it for it in stated if _is_said_in(it, piece)))
        for sentence in dict.fromkeys(_earnest_sentences(text))
        for piece in _told_and_asked(sentence)
    )


_cached_remarks = lru_cache(maxsize=1024)(_remarks)


def remark_of(text: str, role: Role.ValueType, statements: tuple[Statement, ...]) -> Remark:
    folded = fold(text)
    terms = {term: weight for term, weight in query_terms(text).items() if weight > _SLIGHT_WEIGHT}
    named = {term for name in extract_entities(text) for term in index_terms(name)}
    named.update(term for term in terms if term[0].isdigit())
    if role == ROLE_USER:
        act = _act_of_user(text, folded, statements)
        stress = _stress(text, folded, act, statements)
    else:
        act, stress = _act_of_agent(text, folded, role, bool(named)), Stress.NONE
    return Remark(
        text=text,
        act=act,
        stress=stress,
        statements=statements,
        terms=terms,
        named=frozenset(named),
        settles=_settles(text, folded),
        hands_over=_HANDOVER.search(folded) is not None,
        is_personal=cues.speaks_of_self(folded),
        is_chatter=stress is Stress.NONE and _is_chatter(folded, act),
    )


def without_opener(sentence: str) -> str:
    opening = _OPENERS.match(sentence)
    return sentence[opening.end() :] if opening else sentence


def is_request(sentence: str) -> bool:
    return cues.asks_question(sentence) or is_order(sentence)


def is_order(sentence: str) -> bool:
    """Whether it asks for something to be done, and not only to be told."""
    folded = fold(without_opener(sentence))
    return bool(_REQUEST.search(folded) or _ORDER.match(folded))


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
        for end in list(_CLAUSE_END.finditer(sentence))[:_MOST_CLAUSES]:
            told = sentence[: end.start()]
            if is_request(told) or not is_asserted(told):
                break
            if cues.speaks_of_self(told) or _KEEPSAKE.search(fold(told)) or is_vital(told):
                cut = end
    yield from (sentence[: cut.start()], sentence[cut.end() :]) if cut else (sentence,)


def _is_said_in(statement: Statement, piece: str) -> bool:
    clause = statement.text.strip(" .。!！,，")
    return clause in piece or (piece.rstrip(".。!！") in clause and statement.value in piece)


def _act_of_user(text: str, folded: str, statements: tuple[Statement, ...]) -> Act:
    natures = {it.nature for it in statements}
    is_question = cues.asks_question(text)
    if Nature.PREFERENCE in natures and not is_question:
        return Act.PREFERS
    if Nature.FACT in natures and not is_question:
        return Act.TELLS
    if cues.is_small_talk(text) or _COURTESY.search(folded):
        return Act.NOTHING
    if is_question:
        return Act.ASKS
    if _KEEPSAKE.search(folded) and is_asserted(text):
        return Act.TELLS
    if _PENDING.search(folded) or (_PROMISE.search(folded) and not _RULING.search(folded)):
        return Act.PROMISES if not folded.startswith(("if ", "如果", "要是")) else Act.NOTHING
    if _INSTRUCTION.match(folded, polite.end() if (polite := _POLITE.match(folded)) else 0):
        return Act.PREFERS
    if is_order(text):
        return Act.ASKS
    if not is_asserted(text):
        return Act.NOTHING
    is_taste = _TASTE.search(folded) and not _NOT_TASTE.search(folded)
    return Act.PREFERS if is_taste else Act.TELLS


def _act_of_agent(text: str, folded: str, role: Role.ValueType, names_something: bool) -> Act:
    """Only what it did, found or undertook counts. Its advice confirms nothing."""
    if role != ROLE_ASSISTANT:
        return Act.TELLS if names_something else Act.NOTHING
    if _COURTESY.search(folded) or cues.asks_question(text):
        return Act.NOTHING
    if _STALLING.search(folded):
        return Act.STALLS
    if _PROMISE.search(folded):
        return Act.NOTHING if cues.is_small_talk(text) else Act.PROMISES
    if _SELF_TALK.search(folded) or _ADVICE.search(folded) or cues.is_small_talk(text):
        return Act.NOTHING
    is_report = names_something or _settles(text, folded) or _RULING.search(folded)
    return Act.TELLS if is_report and is_asserted(text) else Act.NOTHING


def _stress(text: str, folded: str, act: Act, statements: tuple[Statement, ...]) -> Stress:
    if act is Act.NOTHING or cues.asks_question(text):
        return Stress.NONE
    if (_KEEPSAKE.search(folded) and act is not Act.ASKS) or is_vital(text):
        return Stress.KEEPSAKE
    is_stated = any(it.nature is not Nature.EVENT for it in statements)
    is_given = cues.speaks_of_self(folded) or _COPULA.search(folded)
    is_outright = is_stated or _RULING.search(folded) or (is_given and _IDENTIFIER.search(folded))
    return Stress.OUTRIGHT if is_outright else Stress.NONE


def _is_chatter(folded: str, act: Act) -> bool:
    if any(map(str.isdigit, folded)):
        return False
    return cues.has_pleasantry(folded) or (act is not Act.ASKS and bool(_COMPLIMENT.search(folded)))


def _settles(text: str, folded: str) -> bool:
    if cues.asks_question(text):
        return False
    return any(
        (done := _DONE.search(clause)) and not _UNDONE.search(clause, 0, done.start())
        for clause in _CLAUSE_END.split(folded)
    )
