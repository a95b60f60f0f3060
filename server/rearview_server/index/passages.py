"""The pieces in which a memory is embedded and indexed, so that the end of a long one is found."""

from rearview.v1.memory_pb2 import Memory
from rearview_server.text.chunks import split_chunks

_PASSAGE_TOKENS = 200
_OVERLAP_TOKENS = 24


def chunks_of(memory: Memory) -> list[str]:
    """Distinct, so that a long text that repeats itself costs little."""
    claim, experience = memory.claim, memory.experience
    parts = [
        *(claim.subject, claim.attribute, claim.value),
        *(experience.problem, *experience.symptoms, *experience.decisions),
        *(experience.solution, *experience.pitfalls),
    ]
    text = "\n".join([memory.text, *filter(None, parts)])
    return list(dict.fromkeys(split_chunks(text, _PASSAGE_TOKENS, _OVERLAP_TOKENS)))


def passages_of(memory: Memory, chunks: list[str] | None = None) -> list[str]:
    """What the embedder reads: each chunk, after the name of whoever said it."""
    label = f"{memory.speaker}: " if memory.speaker else ""
    return [label + chunk for chunk in chunks or chunks_of(memory)]
