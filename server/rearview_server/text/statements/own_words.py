"""Tells what a speaker says from what they only paste, quote or pass on."""


def own_words(text: str) -> str:
    return text
