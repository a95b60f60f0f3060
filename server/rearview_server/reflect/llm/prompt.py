"""Builds the request to reflect, and the request to repair its answer."""

from collections.abc import Iterable
from dataclasses import replace
from string import Template
from typing import Any

from rearview_server.models.llm import Message, Prompt
from rearview_server.reflect.llm.answer import answer_schema
from rearview_server.reflect.llm.transcript import ShownTurn, as_data, cut_in_the_middle
from rearview_server.reflect.llm.words import data
from rearview_server.reflect.reflector import Window
from rearview_server.text.statements.attributes import known_attributes
from rearview_server.text.token_count import estimate_tokens

# For the claims and the experience, and for a model that reasons first.
_ANSWER_TOKENS = 1700
_QUOTED_ANSWER_TOKENS = 600
_LEAST_SUMMARY_AIM = 40


def reflection_prompt(window: Window, turns: Iterable[ShownTurn]) -> Prompt:
    limit = window.summary_limit
    aim = min(max(window.summary_aim, _LEAST_SUMMARY_AIM), limit)
    rules = [
        _text("opening"),
        _text("claims", attributes=", ".join(known_attributes())),
        _text("summary", aim=aim, limit=limit) if limit else "",
        _text("experience") if limit else "",
        _text(
            "example",
            turn=as_data(data("prompt")["example_turn"]),
            answer=as_data(example_answer(window)),
        ),
    ]
    matter = _text("turns", turns="\n".join(it.line for it in turns), keys=_keys(window))
    if previous := previous_summary(window):
        matter = _text("previous_summary", summary=as_data(previous)) + matter
    return Prompt(
        [Message("system", "\n".join(filter(None, rules))), Message("user", matter)],
        max_tokens=_ANSWER_TOKENS + limit,
        json_schema=answer_schema(claims_only=not limit),
    )


def repair_prompt(window: Window, prompt: Prompt, answer: str, problem: str) -> Prompt:
    system, matter = prompt.messages
    request = _text("repair", problem=problem, keys=_keys(window))
    if 0 < estimate_tokens(answer) <= _QUOTED_ANSWER_TOKENS:
        exchange = [matter, Message("assistant", answer), Message("user", request)]
    else:
        # Some endpoints refuse an empty message, and a model copies the gap in a shortened one.
        exchange = [Message("user", f"{matter.text}\n{request}")]
    return replace(prompt, messages=[system, *exchange])


def previous_summary(window: Window) -> str:
    if window.summary is None or not window.summary_limit:
        return ""
    # A caller may have rewritten it, at any length.
    return cut_in_the_middle(window.summary.text, 2 * window.summary_limit)


def example_answer(window: Window) -> dict[str, Any]:
    example = data("prompt")["example_answer"]
    return (
        {**example, "experience": None} if window.summary_limit else {"claims": example["claims"]}
    )


def _keys(window: Window) -> str:
    return ", ".join(f'"{key}"' for key in example_answer(window))


def _text(name: str, **values: object) -> str:
    return Template(data("prompt")[name]).substitute(values)
