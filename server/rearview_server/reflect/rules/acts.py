"""What a sentence does in a conversation, and how much a summary would lose with it."""

import re
from enum import Enum, auto

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, Role
from rearview_server.reflect.rules.imperatives import is_imperative
from rearview_server.text import cues
from rearview_server.text.folding import fold
from rearview_server.text.phrases import Phrases
from rearview_server.text.salience import is_vital
from rearview_server.text.statements import Nature, Statement
from rearview_server.text.statements.mood import is_asserted

RULES = Phrases("summary")
_OPENERS = re.compile(rf"(?:{RULES.pattern('openers')}[,，:：]\s*+)++(?=\w)", re.IGNORECASE)
_REQUEST = RULES.finder("requests")
_QUESTION_WORD = RULES.finder("question_words")
_AMENDMENT = re.compile(
    rf"(?:^|, ?)(?:actually |那就?|还是|帮我)?(?:{RULES.finder('amendments').pattern})"
)
_FILLER = RULES.finder("fillers")
_RECEIPT = RULES.finder("receipts", "changes")
_RESOLUTION = re.compile(rf"{RULES.finder('resolutions').pattern}|^好了,?(?:不|谢)")
_INSTRUCTION = RULES.finder("instructions")
_TASTE = RULES.finder("tastes")
_NOT_TASTE = RULES.finder("not_tastes")
_PROMISE = RULES.finder("promises")
_STALLING = RULES.finder("stalling", "refusals")
_PENDING = re.compile(rf"{RULES.finder('pending').pattern}|(?:n't|\bnot) [^,]{{1,60}} yet\b")
_COURTESY = RULES.finder("courtesies")
_COMPLIMENT = RULES.finder("compliments")
KEEPSAKE = RULES.finder("keepsakes")
_RULING = RULES.finder("rulings")
_SELF_TALK = RULES.finder("self_talk")
_ADVICE = RULES.finder("advice")
_DONE = RULES.finder("done")
_UNDONE = re.compile(rf"n't|'ll|{RULES.finder('undone').pattern}")
_IDENTIFIER = re.compile(r"#\d|[a-z]-?\d{2}|\d{5}|\w@\w|(?: is |[是为:])\s?\d{3}")
_COPULA = re.compile(r" is |[是为号:]")
_FIGURE = re.compile(r"\d")
_LONGEST_FILLER = 60
_POLITE = re.compile(r"(?:please |请)?")
CLAUSE_END = re.compile(r"[,;] |[，；]|[,;](?=[^ -~])| [-—] ")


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
    """A statement, decision, constraint, identifier or outcome."""
    KEEPSAKE = auto()
    """A matter of health, or a name given to be remembered."""


def without_opener(sentence: str) -> str:
    opening = _OPENERS.match(sentence)
    return sentence[opening.end() :] if opening else sentence


def is_request(sentence: str) -> bool:
    return cues.asks_question(sentence) or is_order(sentence)


def is_order(sentence: str) -> bool:
    """Whether it asks for something to be done, and not only to be told."""
    folded = fold(without_opener(sentence))
    return bool(_REQUEST.search(folded) or is_imperative(folded))


def act_of_user(text: str, folded: str, statements: tuple[Statement, ...]) -> Act:
    natures = {it.nature for it in statements}
    is_question = cues.asks_question(text)
    if Nature.PREFERENCE in natures and not is_question:
        return Act.PREFERS
    if Nature.FACT in natures and not is_question:
        return Act.TELLS
    if _is_filler(folded) or _COURTESY.search(folded):
        return Act.NOTHING
    if is_question or _AMENDMENT.search(folded):
        return Act.ASKS
    if KEEPSAKE.search(folded) and is_asserted(text):
        return Act.TELLS
    if is_still_to_do(folded):
        return Act.PROMISES if not folded.startswith(("if ", "如果", "要是")) else Act.NOTHING
    if _INSTRUCTION.match(folded, polite.end() if (polite := _POLITE.match(folded)) else 0):
        return Act.PREFERS
    if is_order(text):
        return Act.ASKS
    if not is_asserted(text):
        return Act.ASKS if _QUESTION_WORD.search(folded) else Act.NOTHING
    is_taste = _TASTE.search(folded) and not _NOT_TASTE.search(folded)
    return Act.PREFERS if is_taste else Act.TELLS


def _is_filler(folded: str) -> bool:
    return cues.is_small_talk(
        _FILLER.sub(" ", folded) if len(folded) <= _LONGEST_FILLER else folded
    )


def is_still_to_do(folded: str) -> bool:
    return bool(_PENDING.search(folded) or (_PROMISE.search(folded) and not _RULING.search(folded)))


def is_outcome(text: str, folded: str) -> bool:
    """Whether it reports a thing done, with an amount, a time or an identifier."""
    if not _FIGURE.search(folded) or cues.asks_question(text) or is_imperative(folded):
        return False
    return any(
        (done := _DONE.search(clause) or _RECEIPT.search(clause))
        and not _UNDONE.search(clause, 0, done.start())
        and not _ADVICE.search(clause, 0, done.start())
        for clause in CLAUSE_END.split(folded)
    )


def resolves(text: str, folded: str) -> bool:
    """Whether it says that the trouble is over."""
    over = _RESOLUTION.search(folded)
    return bool(over and not _UNDONE.search(folded, 0, over.start()) and is_asserted(text))


def act_of_agent(text: str, folded: str, role: Role.ValueType, names_something: bool) -> Act:
    """Only what it did, found or undertook counts. Its advice confirms nothing."""
    if role != ROLE_ASSISTANT:
        return Act.TELLS if names_something else Act.NOTHING
    if _COURTESY.search(folded) or cues.asks_question(text) or folded.startswith(("{", "[{", "$ ")):
        return Act.NOTHING
    if _STALLING.search(folded):
        return Act.STALLS
    if _PROMISE.search(folded):
        return Act.NOTHING if cues.is_small_talk(text) else Act.PROMISES
    if _SELF_TALK.search(folded) or _ADVICE.search(folded) or cues.is_small_talk(text):
        return Act.NOTHING
    if is_imperative(folded):
        return Act.NOTHING
    is_report = names_something or settles(text, folded) or _RULING.search(folded)
    return Act.TELLS if is_report and is_asserted(text) else Act.NOTHING


def stress_of(text: str, folded: str, act: Act, statements: tuple[Statement, ...]) -> Stress:
    if act is Act.NOTHING or cues.asks_question(text):
        return Stress.NONE
    if (KEEPSAKE.search(folded) and act is not Act.ASKS) or is_vital(text):
        return Stress.KEEPSAKE
    if _AMENDMENT.search(folded) or resolves(text, folded):
        return Stress.OUTRIGHT
    is_stated = any(it.nature is not Nature.EVENT for it in statements)
    is_given = cues.speaks_of_self(folded) or _COPULA.search(folded)
    is_outright = is_stated or _RULING.search(folded) or (is_given and _IDENTIFIER.search(folded))
    return Stress.OUTRIGHT if is_outright else Stress.NONE


def is_chatter(folded: str, act: Act) -> bool:
    if any(map(str.isdigit, folded)):
        return False
    return cues.has_pleasantry(folded) or (act is not Act.ASKS and bool(_COMPLIMENT.search(folded)))


def settles(text: str, folded: str) -> bool:
    if cues.asks_question(text):
        return False
    return any(
        (done := _DONE.search(clause)) and not _UNDONE.search(clause, 0, done.start())
        for clause in CLAUSE_END.split(folded)
    )
