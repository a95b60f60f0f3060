"""Entities known by their shape: ids, record numbers, numbered things, versions and addresses."""

import re
from collections.abc import Iterator

from rearview_server.text.entities.spans import Span, matches, spans
from rearview_server.text.rules import Rules

_ENGLISH = Rules("entities_en")
_CHINESE = Rules("entities_zh")
_DATES = Rules("dates_en")
_NUMBERED = _ENGLISH.words("numbered")
_NUMBERED_WITH_CAPITAL = _ENGLISH.words("numbered_with_capital")
_RECORDS = _ENGLISH.words("records")
_SOFTWARE = _ENGLISH.words("software")
_NOT_ID_PREFIXES = _ENGLISH.words("number_prefixes") | _DATES.table("months").keys()

NOT_A_QUANTITY = rf"(?![%:/]\d|%|[.,]\d|-[a-z]| (?:{_DATES.pattern('counted')}|[ap]m|o'clock)\b)"


def _compile(pattern: str) -> re.Pattern[str]:
    # With ASCII rules, there is a word boundary between a Han character and a letter or digit.
    return re.compile(pattern, re.ASCII)


_HAS_SIGN = _compile(r"[\d_]")
_ADDRESS = _compile(
    r"\b\w[-\w.+]{0,63}+@[-\w]++(?:\.[-\w]++)+|(?<![\w@])@[A-Za-z_]\w++(?:[-.]\w++)*"
)
_CHINESE_HANDLE = _compile(r"(?<!\w)@[\u4e00-\u9fff]{2,8}+(?![\u4e00-\u9fff])")
_TOKEN = _compile(r"\b(?<![$€£¥])(?=[-A-Za-z]{0,40}+[\d_])\w++(?:-\w++|(?<=\d)\.\d\w*+)*")
_ID = _compile(
    r"[A-Za-z].*"
    r"|\d+(?:\.\d+){2,3}"  # A version or an IP address
    r"|(?=.{6})(?!\d+(?:x\d+|[a-z]{1,3}-\d+[a-z]{1,3})\Z)\d+-?[A-Za-z]+-?\d.*"  # A hash, a parcel
    r"|[\da-fA-F]{8}(?:-[\da-fA-F]{4,12}){4}"  # A UUID
    r"|\d{7,}(?<!000)|\d{3,4}-\d{3,4}-\d{4}"  # Too long and uneven for an amount
)
_DATE = _compile(r"\d{4}\.\d\d?\.\d\d?|\d\d?\.\d\d?\.\d{4}|\d\d?-?[A-Za-z]{3}-?\d{4}")
_COUNTED = _compile(rf" {_DATES.pattern('counted')}\b| ?[元块人次条]")
_HASH_NUMBER = _compile(r"#(?<![\w&]#)(\d{2,}+)\b(?!-\w)")
_NUMBER = r"\d++(?:-\d++)*+\b"
_LABELLED = _compile(
    r"\b(?P<noun>[A-Za-z]{2,12}+)(?P<marker>(?: (?:number|no\.?|id|ID|code))?(?: is|:)? ?#?)"
    rf"(?<=[ #:.])(?P<number>[A-Z]?\d++(?:[-.]\d++)*+[A-Za-z]?\b|[A-HJ-Z]\b(?![-'.]\w))"
    rf"{NOT_A_QUANTITY}"
)
_CHINESE_RECORD = _compile(
    rf"{_CHINESE.pattern('records')}[号號]?码?[是为]?[: #]{{0,3}}(?=\d{{3}})({_NUMBER})"
    r"(?![元块个件份次天年月万条单]|\.\d)"
)
_CHINESE_NUMBERED = _compile(
    r"(?<![\w月一二三四五六七八九十百])(?:[A-Z]?\d{1,4}+|[A-Z]|[一二三四五六七八九十百零]{1,4}+) ?"
    rf"(?:[号號]{_CHINESE.pattern('numbered')}|(?<=\d\d){_CHINESE.pattern('numbered_without_hao')})"
)
_CHINESE_VERSION = _compile(r"版本号?[是为]?[: ]{0,2}(\d++(?:\.\d++)+)")
_LETTERED = _compile(r" [A-HJ-Z]\b")


def identifier_spans(text: str) -> Iterator[Span]:
    if "@" in text:
        yield from spans(_ADDRESS, text)
        yield from spans(_CHINESE_HANDLE, text)
    if "号" in text or "號" in text or "室" in text or "房" in text or "公交" in text:
        yield from spans(_CHINESE_NUMBERED, text)
    has_sign = _HAS_SIGN.search(text)
    if has_sign or _LETTERED.search(text):
        yield from _labelled(text)
    if not has_sign:
        return
    yield from (match.span() for match in matches(_TOKEN, text) if _is_id(match, text))
    yield from spans(_HASH_NUMBER, text)
    if not text.isascii():
        yield from spans(_CHINESE_RECORD, text)
        yield from spans(_CHINESE_VERSION, text)


def _is_id(match: re.Match[str], text: str) -> bool:
    token = match[0]
    if token.isdigit() and _COUNTED.match(text, match.end()):
        return False
    if len(token) > 256 or not _ID.fullmatch(token) or _DATE.fullmatch(token):
        return False
    return token.partition("-")[0].lower() not in _NOT_ID_PREFIXES


def _labelled(text: str) -> Iterator[Span]:
    """Numbers that the word before them makes into names."""
    for match in matches(_LABELLED, text):
        noun, marker, number = match["noun"].lower(), match["marker"].strip(), match["number"]
        if noun in _NUMBERED and marker in ("", "#"):
            if match["noun"][0].isupper() or noun not in _NUMBERED_WITH_CAPITAL:
                yield match.span()
        elif "." in number:
            if noun == "version":
                yield match.span("number")
            elif noun in _SOFTWARE and not marker:
                yield match.span()
        # With no marker, "order 500 pizzas" is an amount.
        elif noun in _RECORDS and (
            len(number) >= 3 if marker else len(number) >= 4 and not number.endswith("00")
        ):
            yield match.span("number")
