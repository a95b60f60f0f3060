"""Reads the "[3]" by which an answer cites a memory."""

import re

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, Memory

_CODE = r"```.*?(?:```|\Z)|`[^`\n]*+`"
_NUMBERS = r"[\[［【]\^?(\d{1,4}(?: ?[,，、;] ?\d{1,4}){0,50})[\]］】]"
# Code is matched only to be passed over.
_CITATION = re.compile(rf"{_CODE}| ?{_NUMBERS}", re.DOTALL)
_NUMBER = re.compile(r"\d+")


def cited_numbers(answer: str) -> list[int]:
    lists = (match[1] or "" for match in _CITATION.finditer(answer))
    return list(dict.fromkeys(int(number) for each in lists for number in _NUMBER.findall(each)))


def without_citations(memory: Memory, text: str) -> str:
    """An earlier answer's numbers were those of its own context, and now mean other memories."""
    if memory.role != ROLE_ASSISTANT or not memory.source_ids:
        return text
    return _CITATION.sub(lambda match: "" if match[1] else match[0], text) or text
