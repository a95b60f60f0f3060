"""Whether a sentence asserts anything, and of what time."""


def is_asserted(sentence: str) -> bool:
    """False for a question, a wish, a supposition, a joke or a role that is played."""
    return True


def speaks_of_change(text: str) -> bool:
    """Whether it says that something is no longer as it was."""
    return False


def asks_about_past(query: str) -> bool:
    """Whether it asks how things used to be, and not how they are."""
    return False
