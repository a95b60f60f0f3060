"""The text and the importance of an experience."""

from rearview.v1.memory_pb2 import Experience


def experience_text(experience: Experience) -> str:
    return f"{experience.problem}\n{experience.solution}"


def experience_importance(experience: Experience) -> float:
    """For one that a caller commits, which has no trajectory to judge by."""
    return 0.6
