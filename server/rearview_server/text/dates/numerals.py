"""Numbers as English and Chinese write them in dates: patterns, and their values."""

import re

from rearview_server.text.dates.periods import Count
from rearview_server.text.rules import Rules, any_of

_ENGLISH = Rules("dates_en")
_CHINESE = Rules("dates_zh")
_CARDINALS = _ENGLISH.numbers("numbers")
_ORDINALS = _ENGLISH.numbers("ordinals")
_ENGLISH_VALUES = _CARDINALS | _ORDINALS
_DIGITS = _CHINESE.numbers("digits")
_ENGLISH_ROUGH = _ENGLISH.table("rough_counts")
_CHINESE_ROUGH = _CHINESE.table("rough_counts")

_TENS = any_of(word for word, value in _CARDINALS.items() if value >= 20)
_ONES = any_of(word for word, value in _CARDINALS.items() if value < 10 and word[0] != "a")
_CARDINAL = rf"(?:\d{{1,3}}(?:\.5)?|{_TENS}(?:-| ){_ONES}|{any_of(_CARDINALS)})"
ENGLISH_ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:{_TENS}(?:-| ))?{any_of(_ORDINALS)})"
ENGLISH_COUNT = (
    r"\b(?<!\d[,.])(?<!hundred\s)(?<!hundred\sand\s)(?<!thousand\sand\s)"
    rf"(?:{any_of(_ENGLISH_ROUGH)}|half an?|{_CARDINAL}(?:(?: or | to |-){_CARDINAL})?"
    r"(?: and a half)?)"
)

CHINESE_DIGIT = f"[{''.join(_DIGITS)}]"
# Goes before a number, so that the tail of a longer one is not taken for it.
CHINESE_NUMBER_START = rf"(?<![\d{''.join(_DIGITS)}十百千万萬亿几第])(?<!\d[,.])"
CHINESE_NUMBER = rf"(?:\d{{1,3}}|{CHINESE_DIGIT}?十{CHINESE_DIGIT}?|{CHINESE_DIGIT})"
CHINESE_COUNT = (
    rf"(?:{any_of(_CHINESE_ROUGH)}|半|{CHINESE_DIGIT}{{2}}|"
    rf"{CHINESE_NUMBER}(?:[-~到至]{CHINESE_NUMBER})?)"
)


def english_number(text: str) -> int:
    """The value of "4", "4th", "fourth" or "twenty-first"."""
    if text[0].isdigit():
        return int(text.rstrip("stndrh"))
    return sum(_ENGLISH_VALUES[word] for word in text.replace("-", " ").split())


def english_count(text: str) -> Count:
    text = " ".join(text.split())
    if text in _ENGLISH_ROUGH:
        return _rough(_ENGLISH_ROUGH[text])
    if text.startswith("half"):
        return Count(0.5, 0.5)
    text, half, _ = text.partition(" and a half")
    values = [
        (float(part) if part[0].isdigit() else english_number(part)) + (0.5 if half else 0)
        for part in re.split(r" or | to |(?<!ty)-|-(?=\d)", text)
    ]
    return Count(min(values), max(values))


def chinese_number(text: str) -> int:
    """The value of "12", "十二" or, digit by digit, "二〇二三"."""
    tens, ten, ones = text.partition("十")
    if ten:
        return 10 * _DIGITS.get(tens, 1) + _DIGITS.get(ones, 0)
    return int("".join(str(_DIGITS.get(digit, digit)) for digit in text))


def chinese_count(text: str) -> Count:
    if text in _CHINESE_ROUGH:
        return _rough(_CHINESE_ROUGH[text])
    if text == "半":
        return Count(0.5, 0.5)
    # Two digits side by side are a range: 两三天 is two or three days.
    parts = list(text) if set(text) <= _DIGITS.keys() else re.split("[-~到至]", text)
    values = [chinese_number(part) for part in parts]
    return Count(min(values), max(values))


def _rough(bounds: str) -> Count:
    return Count(*map(int, bounds.split("-")))
