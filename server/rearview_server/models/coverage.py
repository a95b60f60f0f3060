"""Judges from a tokenizer's vocabulary which scripts its model has learnt.

Having a script's letters proves little: English BERT can spell Russian, and understands none.
A vocabulary gains whole words of a script only if the training text was rich in it.
"""

import unicodedata
from collections import Counter
from functools import lru_cache

from tokenizers import Tokenizer

_HAN = "CJK"
_KANA = "KANA"
_SCRIPT_ALIASES = {"HIRAGANA": _KANA, "KATAKANA": _KANA, "KATAKANA-HIRAGANA": _KANA}

# English BERT has fewer than ten pieces of several letters in any script but Latin.
_MIN_WORD_PIECES = 100
# Chinese models may hold single characters only. English BERT has 244; reading takes thousands.
_MIN_HAN_CHARACTERS = 2000
# Roughly how many Latin letters say as much as one character of these scripts.
_WEIGHTS = {_HAN: 3, _KANA: 2, "HANGUL": 2}


class ScriptCoverage:
    """Measures how much of a text is in scripts that a vocabulary covers."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        # Decoding undoes markers such as "##", and the byte alphabet of GPT-style vocabularies.
        pieces = [
            tokenizer.decode([token_id]).lstrip("# ")
            for token, token_id in tokenizer.get_vocab().items()
            if not token.isascii()
        ]
        self._characters = frozenset("".join(pieces))
        self._scripts = _learnt_scripts(pieces, self._characters)

    def share(self, text: str) -> float:
        """Returns the readable share of the text's letters and emoji, from 0 to 1."""
        if text.isascii():
            return 1.0
        readable = total = 0
        for character, count in Counter(unicodedata.normalize("NFKC", text)).items():
            if script := _script(character):
                weight = count * _WEIGHTS.get(script, 1)
                known = script in self._scripts
            elif unicodedata.category(character) == "So":
                weight = count
                known = character in self._characters
            else:
                continue
            total += weight
            readable += weight * known
        return readable / total if total else 1.0


def _learnt_scripts(pieces: list[str], characters: frozenset[str]) -> frozenset[str]:
    word_pieces = Counter(_script(piece[0]) for piece in pieces if len(piece) > 1)
    scripts = {script for script, count in word_pieces.items() if count >= _MIN_WORD_PIECES}
    if sum(_script(character) == _HAN for character in characters) >= _MIN_HAN_CHARACTERS:
        scripts.add(_HAN)
    return frozenset(scripts | {"LATIN"})


@lru_cache(maxsize=8192)
def _script(character: str) -> str:
    """Returns a letter's script, which is the first word of its Unicode name, or ""."""
    if unicodedata.category(character) not in ("Lu", "Ll", "Lo"):
        return ""
    script = unicodedata.name(character, "UNNAMED").partition(" ")[0]
    return _SCRIPT_ALIASES.get(script, script)
