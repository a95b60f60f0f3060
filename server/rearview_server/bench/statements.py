"""Measures the precision and recall of the facts and preferences that Reflect finds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import grpc

from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_FACT, KIND_PREFERENCE, Memory
from rearview_server.bench.datasets import (
    DatasetError,
    objects_field,
    read_items,
    text_field,
    turn_of,
)
from rearview_server.bench.report import table
from rearview_server.bench.scratch import ScratchNamespace
from rearview_server.text.folding import fold
from rearview_server.text.statements.attributes import known_attributes, read_attribute
from rearview_server.text.statements.statement import USER

_SESSION = "utterance"
_CLAIMS = Filter(kinds=[KIND_FACT, KIND_PREFERENCE], include_superseded=True)
_KNOWN_KEYS = frozenset(read_attribute(name).key for name in known_attributes())
# "my sister" and "user's sister" are one subject.
_OWNER = re.compile(r"^(?:(?:my|our|the|(?:the )?user's) |(?:我们?|用户)的?(?=.))")


@dataclass(frozen=True, slots=True)
class Claim:
    subject: str
    attribute: str
    value: str
    denies: bool

    def agrees_with(self, other: "Claim") -> bool:
        """A labeller's attribute names are free, so only two known ones can disagree."""
        keys = {read_attribute(self.attribute).key, read_attribute(other.attribute).key}
        return (
            _is_same_subject(fold(self.subject), fold(other.subject))
            and self.denies == other.denies
            and _one_holds_other(fold(self.value), fold(other.value))
            and not (len(keys) == 2 and keys <= _KNOWN_KEYS)
        )


@dataclass(frozen=True, slots=True)
class Utterance:
    language: str
    turns: list[Memory]
    """The last is the utterance itself."""
    labels: list[Claim]


@dataclass(frozen=True, slots=True)
class Outcome:
    utterance: Utterance
    extracted: list[Claim]

    @property
    def false(self) -> list[Claim]:
        return _unmatched(self.extracted, self.utterance.labels)

    @property
    def missed(self) -> list[Claim]:
        return _unmatched(self.utterance.labels, self.extracted)


def read_utterances(path: Path) -> list[Utterance]:
    if utterances := read_items(path, _utterance):
        return utterances
    raise DatasetError(f"{path} has no utterances")


def measure_statements(channel: grpc.Channel, utterances: Iterable[Utterance]) -> dict[str, Any]:
    outcomes = [Outcome(utterance, _extract(channel, utterance)) for utterance in utterances]
    groups = [("all", outcomes)]
    for language in sorted({outcome.utterance.language for outcome in outcomes}):
        groups.append((language, [it for it in outcomes if it.utterance.language == language]))
    return {
        "groups": [{"name": name, **_figures(some)} for name, some in groups],
        "false": [_mistake(it, claim) for it in outcomes for claim in it.false],
        "missed": [_mistake(it, claim) for it in outcomes for claim in it.missed],
    }


def statements_table(summary: dict[str, Any], show: bool) -> list[str]:
    mistakes = [
        f"{verdict}: {it['subject']} | {it['attribute']} | {it['value']}"
        f"{' (denied)' if it['denies'] else ''}  <-  {it['text']}"
        for verdict in ("false", "missed")
        for it in summary[verdict]
    ]
    lines = table(summary["groups"])
    return [*mistakes, "", *lines] if show and mistakes else lines


def _extract(channel: grpc.Channel, utterance: Utterance) -> list[Claim]:
    with ScratchNamespace(channel) as namespace:
        namespace.write(utterance.turns)
        namespace.reflect()
        found = namespace.listed(_CLAIMS)
    return [
        Claim(it.subject, it.attribute, it.value, read_attribute(it.attribute).denies)
        for it in (memory.claim for memory in found)
    ]


def _figures(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    extracted = sum(len(it.extracted) for it in outcomes)
    labels = sum(len(it.utterance.labels) for it in outcomes)
    right = extracted - sum(len(it.false) for it in outcomes)
    found = labels - sum(len(it.missed) for it in outcomes)
    return {
        "utterances": len(outcomes),
        "labels": labels,
        "extracted": extracted,
        "precision": round(right / extracted, 4) if extracted else None,
        "recall": round(found / labels, 4) if labels else None,
    }


def _mistake(outcome: Outcome, claim: Claim) -> dict[str, Any]:
    return {"text": outcome.utterance.turns[-1].text, **asdict(claim)}


def _unmatched(claims: list[Claim], others: list[Claim]) -> list[Claim]:
    return [claim for claim in claims if not any(map(claim.agrees_with, others))]


def _is_same_subject(one: str, other: str) -> bool:
    if USER in (one, other):
        return one == other
    one, other = _OWNER.sub("", one), _OWNER.sub("", other)
    # By whole words, so that Ann is Ann Lee but not Joanna.
    if one.isascii() and other.isascii():
        return f" {one} " in f" {other} " or f" {other} " in f" {one} "
    return _one_holds_other(one, other)


def _one_holds_other(one: str, other: str) -> bool:
    one, other = one.strip(), other.strip()
    return bool(one and other) and (one in other or other in one)


def _utterance(item: dict[str, Any]) -> Utterance:
    turns = [turn_of(text_field(item, "text"), item.get("role", "user"), _SESSION)]
    if item.get("asked"):
        turns.insert(0, turn_of(text_field(item, "asked"), "assistant", _SESSION))
    labels = [_label(claim) for claim in objects_field(item, "claims")]
    return Utterance(text_field(item, "language"), turns, labels)


def _label(item: dict[str, Any]) -> Claim:
    subject, attribute, value = (text_field(item, it) for it in ("subject", "attribute", "value"))
    if item["kind"] not in ("fact", "preference"):
        raise ValueError(f"the kind {item['kind']!r} is not fact or preference")
    if not isinstance(negated := item.get("negated", False), bool):
        raise ValueError("the field 'negated' must be true or false")
    return Claim(subject, attribute, value, negated or read_attribute(attribute).denies)
