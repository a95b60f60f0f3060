"""Scores how much a memory matters, and says whether that is enough to keep it."""

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview.v1.memory_pb2 import KIND_CORE, KIND_EXPERIENCE, KIND_PATTERN, KIND_TURN, Memory
from rearview.v1.memory_service_pb2 import Worth
from rearview_server.clock import MICROS_PER_DAY, micros_of, now_micros
from rearview_server.index.claims import CLAIMING_KINDS
from rearview_server.text.salience import emotion_of, impact_of, is_vital
from rearview_server.text.statements import Nature
from rearview_server.text.statements.attributes import read_attribute
from rearview_server.write.drafts import Draft
from rearview_server.write.experiences import experience_factors

_PARTS = ("novelty", "impact", "emotion", "recency")
_LEAST_IMPACT_OF_A_CLAIM = 0.5
_LEAST_SCORE_IF_VITAL = 0.9
_RECENCY_HALF_DAYS = 30
_DECIMALS = 3


def score(draft: Draft, novelty: float, policy: NamespaceSettings) -> Worth | None:
    """Sets the draft's importance, unless its caller did. Returns the parts, if it has them."""
    memory = draft.record.memory
    if draft.record.importance_given:
        return None
    if memory.kind == KIND_EXPERIENCE and memory.experience.ByteSize():
        memory.importance = experience_factors(memory.experience).importance
        return None
    lasting = [it.attribute for it in draft.statements if it.nature is not Nature.EVENT]
    attributes = [read_attribute(name) for name in (*lasting, memory.claim.attribute) if name]
    vital = is_vital(memory.text) or any(it.is_vital and not it.denies for it in attributes)
    is_claim = bool(attributes) or memory.kind in (*CLAIMING_KINDS, KIND_PATTERN, KIND_CORE)
    age_days = max(now_micros() - micros_of(memory.event_time), 0) / MICROS_PER_DAY
    parts = {
        "novelty": novelty,
        "impact": max(impact_of(memory.text), is_claim * _LEAST_IMPACT_OF_A_CLAIM, float(vital)),
        "emotion": emotion_of(memory.text),
        "recency": 0.5 ** (age_days / _RECENCY_HALF_DAYS),
    }
    weights = [getattr(policy.worth_weights, name) for name in _PARTS]
    weights = [weight / max(weights) for weight in weights]  # Their sum might overflow.
    mean = sum(parts[name] * it for name, it in zip(_PARTS, weights, strict=True)) / sum(weights)
    memory.importance = round(max(mean, vital * _LEAST_SCORE_IF_VITAL), _DECIMALS)
    rounded = {name: round(value, _DECIMALS) for name, value in parts.items()}
    return Worth(score=memory.importance, **rounded)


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
