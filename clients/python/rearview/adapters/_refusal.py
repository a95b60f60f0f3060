"""Refuses a value in the same form as the client does."""

from rearview import InvalidArgumentError


def refusal(field: str, problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"{field}: {problem}", field=field)
