"""Tells what a speaker says from what they only paste, quote or pass on."""

import re
from collections.abc import Iterator
from functools import cache

from rearview_server.text.statements.lexicon import Lexicon

_WORDS = Lexicon("statements_mood")
_PASTED = _WORDS.pattern("pasted", "pasted_zh").replace(r"\ ", "[ _]")
_OWN = _WORDS.pattern("own", "own_zh").replace(r"\ ", "[ _]")
_INTRODUCTION = _WORDS.pattern("introductions", "introductions_zh")

_MAY_HOLD_PASTE = re.compile(r"<|>|:|：|\[|【|#|```|~~~|---|以下|下面是")
_OPENING = re.compile(
    r"(`{3,}+|(?<!~)~{3,}+(?=[a-z]*+\n))|<([A-Za-z][\w-]{0,40}+)(?: [^<>\n]{0,200}+)?>"
)
_PASTED_TAG = re.compile(rf"(?:\w+[-_])?{_PASTED}(?:[-_]\w+)?", re.IGNORECASE)
_OWN_TAG = re.compile(_OWN, re.IGNORECASE)
_OWN_MATTER = re.compile(_WORDS.pattern("own_matter", "own_matter_zh"), re.IGNORECASE)
_HANDOVER = re.compile(rf"{_INTRODUCTION}|forwarded|original|转发|原文", re.IGNORECASE)
_BLOCK_QUOTE = re.compile(r" {0,3}>")
_BLOCK_END = re.compile(r"\s*+(?:\[/|\[end|【/)", re.IGNORECASE)
_ITEM = re.compile(r"\s*+(?:[-*•]|\d++[.)、])")


def _label(words: str) -> str:
    return (
        rf"[-*# ]{{0,12}}+(?:[\[【]{words}[\]】][:：]?|{words}\*{{0,2}}[:：])"
        rf"|[-#=]{{1,12}}+ ?{words}[- =]*+$"
    )


@cache
def _pasted_label() -> re.Pattern[str]:
    return re.compile(
        rf"(?:^|(?<=[.!?] )|(?<=[。！？]))"
        rf"(?:{_label(_PASTED)}|{_INTRODUCTION}[^:：.。\n]{{0,80}}+(?:[:：]|。?$))",
        re.IGNORECASE | re.MULTILINE,
    )


@cache
def _own_label() -> re.Pattern[str]:
    return re.compile(_label(_OWN), re.IGNORECASE)


def own_words(text: str) -> str:
    """The text without code, quoted lines and labelled blocks. What is left is in whole lines."""
    if not _MAY_HOLD_PASTE.search(text):
        return text
    lines = "\n".join(_outside_fences(text)).split("\n")
    kept = "\n".join(_outside_labels(lines))
    return text if kept == text else kept.strip()


def before_handover(text: str) -> str:
    """The text up to one that is introduced or forwarded, which may have blank lines of its own."""
    for label in _pasted_label().finditer(text):
        if _HANDOVER.search(label[0]) and not _OWN_MATTER.search(label[0]):
            lines = text[label.end() :].split("\n")
            return text if any(map(_own_label().match, lines)) else text[: label.start()]
    return text


def _outside_fences(text: str) -> Iterator[str]:
    position = 0
    last_closings = {tag[1].lower(): tag.start() for tag in re.finditer(r"</([\w-]{1,41})>", text)}
    for opening in _OPENING.finditer(text):
        fence, tag = opening[1], (opening[2] or "").lower()
        if opening.start() < position:
            continue
        if fence:
            closing = text.find(fence, opening.end())
            end = closing + len(fence) if closing >= 0 else len(text)
        elif _OWN_TAG.fullmatch(tag):
            yield text[position : opening.start()]
            position = opening.end()
            continue
        # Up to the last closing tag, since pasted text may hold one to break out with.
        elif last_closings.get(tag, -1) > opening.start():
            end = last_closings[tag] + len(f"</{tag}>")
        elif _PASTED_TAG.fullmatch(tag):
            end = len(text)
        else:
            continue
        yield text[position : opening.start()]
        position = end
    yield text[position:]


def _outside_labels(lines: list[str]) -> Iterator[str]:
    """A labelled block runs to a blank line that no list item follows, or to the user's label."""
    inside = has_body = after_gap = False
    for line in lines:
        if inside and _BLOCK_END.match(line):
            inside, line = False, line.partition("]")[2]
        elif own := inside and _own_label().match(line):
            inside, line = False, line[own.end() :]
        elif inside and after_gap and has_body and line.strip() and not _ITEM.match(line):
            inside = False
        after_gap = not line.strip()
        if inside:
            has_body = has_body or not after_gap
        elif (label := _pasted_label().search(line)) and not _OWN_MATTER.search(label[0]):
            inside, has_body = True, bool(line[label.end() :].strip())
            yield line[: label.start()]
        elif not _BLOCK_QUOTE.match(line):
            yield line
