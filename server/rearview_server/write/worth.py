"""Scores how much a memory matters, and says whether that is enough to keep it."""

from operator import mul

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview.v1.memory_pb2 import KIND_CORE, KIND_EXPERIENCE, KIND_PATTERN, KIND_TURN, Memory
from rearview.v1.memory_service_pb2 import Worth
from rearview_server.clock import MICROS_PER_DAY, micros_of, now_micros
from rearview_server.index.claims import CLAIMING_KINDS
from rearview_server.text.salience import emotion_of, impact_of, is_vital
from rearview_server.text.statements import Nature
from rearview_server.text.statements.attributes import read_attribute
from rearview_server.write.drafts import Draft, Salience
from rearview_server.write.experiences import experience_factors

_LEAST_IMPACT_OF_A_CLAIM = 0.5
_LEAST_SCORE_IF_VITAL = 0.9
_RECENCY_HALF_DAYS = 30
_DECIMALS = 3


def needs_salience(draft: Draft) -> bool:
    memory = draft.record.memory
    is_experience = memory.kind == KIND_EXPERIENCE and memory.experience.ByteSize()
    return not (draft.record.importance_given or is_experience)


def salience_of(draft: Draft) -> Salience:
    memory = draft.record.memory
    text = memory.text
    lasting = [it.attribute for it in draft.statements if it.nature is not Nature.EVENT]
    attributes = [read_attribute(name) for name in (*lasting, memory.claim.attribute) if name]
    vital = is_vital(text) or any(it.is_vital and not it.denies for it in attributes)
    is_claim = bool(attributes) or memory.kind in (*CLAIMING_KINDS, KIND_PATTERN, KIND_CORE)
    impact = max(impact_of(text), is_claim * _LEAST_IMPACT_OF_A_CLAIM, float(vital))
    return Salience(impact, emotion_of(text), vital)


def score(draft: Draft, novelty: float, policy: NamespaceSettings) -> Worth | None:
    """Sets the draft's importance, unless its caller did. Returns the parts, if it has them."""
    return Scorer(policy).score(draft, novelty)


class Scorer:
    """Scores many drafts under one policy, and at one time."""

    def __init__(self, policy: NamespaceSettings) -> None:
        given = policy.worth_weights
        weights = given.novelty, given.impact, given.emotion, given.recency
        self._weights = [weight / max(weights) for weight in weights]  # Their sum might overflow.
        self._total = sum(self._weights)
        self._now = now_micros()

    def score(self, draft: Draft, novelty: float) -> Worth | None:
        memory = draft.record.memory
        if draft.salience is None and not needs_salience(draft):
            if not draft.record.importance_given:
                memory.importance = experience_factors(memory.experience).importance
            return None
        impact, emotion, vital = draft.salience or salience_of(draft)
        age_days = max(self._now - micros_of(memory.event_time), 0) / MICROS_PER_DAY
        recency = 0.5 ** (age_days / _RECENCY_HALF_DAYS)
        mean = sum(map(mul, (novelty, impact, emotion, recency), self._weights)) / self._total
        memory.importance = importance = round(max(mean, vital * _LEAST_SCORE_IF_VITAL), _DECIMALS)
        return Worth(
            score=importance,
            novelty=round(novelty, _DECIMALS),
            impact=round(impact, _DECIMALS),
            emotion=round(emotion, _DECIMALS),
            recency=round(recency, _DECIMALS),
        )


def shortfall(memory: Memory, policy: NamespaceSettings) -> str:
    """Why a new memory is not kept, or nothing if it is."""
    setting, threshold, factors = "write_threshold", policy.write_threshold, ""
    if memory.kind == KIND_EXPERIENCE and policy.experience_threshold > threshold:
        setting, threshold = "experience_threshold", policy.experience_threshold
    if memory.kind in (KIND_TURN, KIND_CORE) or memory.pinned or memory.importance >= threshold:
        return ""
    if memory.kind == KIND_EXPERIENCE and memory.experience.ByteSize():
        factors = f" ({experience_factors(memory.experience).reasons})"
    return (
        f"its importance is {memory.importance:g}{factors}, and the namespace's {setting} is"
        f" {threshold:g}: set force to keep it"
    )
