"""Asks the LLM to rewrite a vague query, and vets what it says."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files

from rearview_server.models.llm import Completer, LlmError, Message, Prompt
from rearview_server.text.entities import extract_entities
from rearview_server.text.folding import fold
from rearview_server.text.references import Said
from rearview_server.text.scripts import UNSPACED
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.token_count import estimate_tokens
from rearview_server.text.words import STOP_WORDS, stem

_INSTRUCTIONS = files(__package__).joinpath("rewrite_prompt.txt").read_text(encoding="utf-8")
_TIMEOUT_SECONDS = 5.0
# Room for a model that reasons before it answers.
_MAX_ANSWER_TOKENS = 256
_MAX_ADDED_TOKENS = 30
# A rewording needs a few words of its own, such as "status".
_MAX_NEW_WORDS = 3
_LEAST_CONTENT_WEIGHT = 0.4

_STOP_TERMS = frozenset(map(stem, STOP_WORDS))
_LABEL = re.compile(r"(?:rewritten )?query:|(?:改写后的?)?查询[:：]", re.IGNORECASE)
_WRAPPING = " \t\"'`“”「」"
_CHARACTER = re.compile(f"[{UNSPACED}]")
_BIGRAM = re.compile(f"[{UNSPACED}]{{2}}")
_NUMBER = re.compile(r"\d+")


def rewrite_by_llm(llm: Completer, query: str, turns: Sequence[Said]) -> str:
    """The rewritten query, or "" if the LLM only repeats it. Raises LlmError."""
    completion = llm.complete(_prompt(query, turns))
    answer = completion.text.strip()
    if label := _LABEL.match(answer):
        answer = answer[label.end() :]
    answer = answer.strip(_WRAPPING)
    if fold(answer) == fold(query).strip(_WRAPPING):
        return ""
    if fault := "it was cut short" if completion.was_cut_short else _fault(answer, query, turns):
        raise LlmError(f"The LLM's answer was not used, as {fault}.")
    return answer


def _prompt(query: str, turns: Sequence[Said]) -> Prompt:
    conversation = [
        {"from": turn.speaker or ("user" if turn.by_user else "assistant"), "text": turn.text}
        for turn in turns
    ]
    data = json.dumps({"conversation": conversation, "query": query}, ensure_ascii=False)
    messages = [Message("system", _INSTRUCTIONS), Message("user", data)]
    return Prompt(messages, _MAX_ANSWER_TOKENS, timeout_seconds=_TIMEOUT_SECONDS)


def _fault(answer: str, query: str, turns: Sequence[Said]) -> str:
    if not answer:
        return "it was empty"
    is_long = estimate_tokens(answer) > estimate_tokens(query) + _MAX_ADDED_TOKENS
    if is_long or not answer.isprintable() or answer[0] in "{[":
        return "it was not one short line"

    source = "\n".join([query, *(f"{turn.speaker}\n{turn.text}" for turn in turns)])
    known, asked, terms = set(index_terms(source)), _content(query), _content(answer)
    has_new_number = set(_NUMBER.findall(fold(answer))) - set(_NUMBER.findall(fold(source)))
    if has_new_number or any(not known >= set(index_terms(it)) for it in extract_entities(answer)):
        return "it named something that the conversation does not"
    new_words = sum(0.5 if _CHARACTER.fullmatch(term) else 1 for term in terms - known)
    if not (terms & known) - asked or new_words > _MAX_NEW_WORDS:
        return "it did not draw on the conversation"
    return "it left out the question" if asked and not asked & terms else ""


def _content(text: str) -> set[str]:
    """Words and Chinese characters. Bigrams are left out, as rewording makes new ones."""
    weights = query_terms(text).items()
    terms = {term for term, weight in weights if weight >= _LEAST_CONTENT_WEIGHT}
    return {term for term in terms - _STOP_TERMS if not _BIGRAM.fullmatch(term)}
