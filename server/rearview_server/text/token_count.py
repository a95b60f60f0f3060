"""Estimate how many LLM tokens a text takes, without a tokenizer."""

# Costs are counted in quarters of a token, which is what an English letter takes.
QUARTERS = 4


def _cost(first_byte: int) -> int:
    """The cost of a character, by the first byte of its UTF-8 form."""
    if first_byte >= 0xF0:  # Emoji and rare Han characters
        return 8
    if first_byte >= 0xE0:  # CJK, Thai and Indic scripts
        return 4
    if first_byte >= 0x80:  # Accented Latin, Greek, Cyrillic, Arabic and Hebrew
        return 2
    character = chr(first_byte)
    return 1 if character.isalpha() or character == " " else 2


_COSTS = bytes(map(_cost, range(256)))
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def estimate_tokens(text: str) -> int:
    """An estimate that errs slightly high, and is at least 1 unless the text is empty."""
    return -(-sum(character_costs(text)) // QUARTERS)


def character_costs(text: str) -> bytes:
    """The cost of each character of the text, in quarters of a token."""
    return text.encode("utf-8", "surrogatepass").translate(_COSTS, _CONTINUATION_BYTES)
