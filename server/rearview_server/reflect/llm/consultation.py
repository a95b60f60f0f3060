"""One round with the LLM: ask, have a broken answer repaired once, and vet what it says."""

from collections.abc import Mapping
from typing import Any

from rearview.v1.job_pb2 import PassedOver
from rearview_server.models.llm import Completer, LlmError
from rearview_server.reflect.llm.answer import (
    Answer,
    ClaimItem,
    ExperienceItem,
    SummaryItem,
    UnusableError,
    read_answer,
    validated,
)
from rearview_server.reflect.llm.claims import vetted_claim
from rearview_server.reflect.llm.drops import Drops
from rearview_server.reflect.llm.lesson import vetted_lesson
from rearview_server.reflect.llm.prompt import example_answer, reflection_prompt, repair_prompt
from rearview_server.reflect.llm.summary import vetted_summary
from rearview_server.reflect.llm.transcript import ShownTurn, show_turns
from rearview_server.reflect.reflector import Finding, Reflection, Window

_MAX_CLAIMS = 100
_MAX_LISTED_TURNS = 100
_ADVICE = "If this goes on, give --llm-model a stronger model."


def consult(llm: Completer, window: Window, window_tokens: int) -> Reflection:
    turns = show_turns(window, window_tokens)
    answer, drops = _ask(llm, window, turns), Drops()
    findings = _findings(answer.claims or [], turns, drops)
    summary, lessons = None, []
    if window.summary_limit and answer.summary:
        with drops.vetting("a summary"):
            item = validated(SummaryItem, answer.summary)
            summary = vetted_summary(item, window, turns.values(), drops)
    if window.summary_limit and answer.experience:
        with drops.vetting("an experience"):
            task = validated(ExperienceItem, answer.experience)
            lessons.append(vetted_lesson(task, window, turns, drops))
    if drops and not (summary or findings or lessons):
        reasons = " ".join(drops.reasons())
        raise LlmError(f"Nothing in the LLM's answer could be kept. {reasons} {_ADVICE}")
    session_id = window.turns[0].session_id
    passed_over = drops.passed_over(session_id) + _unshown(window, turns, session_id)
    return Reflection(summary, findings, lessons, passed_over)


def _ask(llm: Completer, window: Window, turns: Mapping[str, ShownTurn]) -> Answer:
    prompt, example = reflection_prompt(window, turns.values()), example_answer(window)
    completion = llm.complete(prompt)
    try:
        return read_answer(completion.text, example)
    except UnusableError as error:
        completion = llm.complete(repair_prompt(window, prompt, completion.text, str(error)))
    try:
        return read_answer(completion.text, example)
    except UnusableError as error:
        cause = " The model ran out of tokens." if completion.was_cut_short else ""
        raise LlmError(
            f"The LLM's answer cannot be used, even after a repair: {error}.{cause} {_ADVICE}"
        ) from None


def _findings(claims: list[Any], turns: Mapping[str, ShownTurn], drops: Drops) -> list[Finding]:
    findings = []
    drops.add("a claim", "there are too many", len(claims) - _MAX_CLAIMS)
    for claim in claims[:_MAX_CLAIMS]:
        with drops.vetting("a claim"):
            finding = vetted_claim(validated(ClaimItem, claim), turns)
            if finding not in findings:
                findings.append(finding)
    return findings


def _unshown(window: Window, turns: Mapping[str, ShownTurn], session_id: str) -> list[PassedOver]:
    shown = {it.memory.id for it in turns.values()}
    ids = [it.id for it in window.turns if it.id in window.unread and it.id not in shown]
    if not ids:
        return []
    reason = f"{len(ids)} turns did not fit in --llm-window-tokens, so only the rules read them."
    return [PassedOver(session_id=session_id, source_ids=ids[:_MAX_LISTED_TURNS], reason=reason)]
