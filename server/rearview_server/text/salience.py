"""How much a text seems to matter, from its wording. Each measure is from 0 to 1."""


def impact_of(text: str) -> float:
    return 0.0


def emotion_of(text: str) -> float:
    return 0.0


def is_vital(text: str) -> bool:
    """Whether it states a matter of health or safety, such as an allergy."""
    return False
