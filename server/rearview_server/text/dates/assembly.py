"""Put simple date phrases together into longer ones, and settle which days they mean."""

from collections.abc import Callable, Iterable
from datetime import date

from rearview_server.text.dates.cycles import Cycle, Tense
from rearview_server.text.dates.modifiers import modified
from rearview_server.text.dates.periods import Period, Unit
from rearview_server.text.dates.phrases import Meaning, Phrase
from rearview_server.text.dates.reading import Reading, compile_lead, compile_phrase

_MAX_MODIFIERS = 3
# "May of last year" names the part first; "last year in May" and 去年5月 name the whole first.
_PART_THEN_WHOLE = compile_phrase(r"\.?,? ?(?:of |in )?|-")
_WHOLE_THEN_PART = compile_phrase(r",? (?:in|on) (?:the )?")
_CHINESE_WHOLE_THEN_PART = compile_phrase(r" ?的?")
_APPOSITION = compile_phrase(r"\.? ?[,，(]? ?(?:the )?")
_RANGE = compile_phrase(r" ?(?:[-~～—到至]|一直到) ?| (?:to|through|thru|until|till) (?:the )?")
_AND = compile_phrase(r" and (?:the )?|[和与]")
_BETWEEN = compile_lead(r"\bbetween (?:the )?")
_FROM = compile_lead(r"\b(?:from|between) (?:the )?")
_CHINESE_BETWEEN = compile_phrase("之间")

_Join = Callable[[Phrase, Phrase, Reading], Phrase | None]


def assemble(simple: Iterable[Phrase], reading: Reading) -> list[Phrase]:
    """The longest phrases that the simple ones make, in order and not overlapping."""
    phrases = _joined(_without_overlaps(simple), _nest, reading)
    # Modifiers come between two rounds, for "the end of May 2023" and "last year in early May".
    phrases = _joined(_with_modifiers(phrases, reading), _nest, reading)
    return _joined(_joined(phrases, _apposition, reading), _range, reading)


def settle(phrase: Phrase, reading: Reading) -> Period | None:
    """The days that a phrase means, if it means any."""
    when = phrase.meaning.when
    if isinstance(when, Cycle):
        return _nearest(when, reading.today, reading.tense(phrase.start, phrase.end))
    return when


def _without_overlaps(phrases: Iterable[Phrase]) -> list[Phrase]:
    kept: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda phrase: (phrase.start, -phrase.end)):
        if not kept or phrase.start >= kept[-1].end:
            kept.append(phrase)
        # In "last May 4" the day says more than the month that it overlaps.
        elif (
            phrase.end > kept[-1].end
            and (kept[-1].meaning.unit, phrase.meaning.unit) == (Unit.MONTH, Unit.DAY)
            and not phrase.meaning.weak
        ):
            kept[-1] = phrase
    return kept


def _joined(phrases: list[Phrase], join: _Join, reading: Reading) -> list[Phrase]:
    result: list[Phrase] = []
    for phrase in phrases:
        while result and (longer := join(result[-1], phrase, reading)):
            result.pop()
            phrase = longer
        result.append(phrase)
    return result


def _with_modifiers(phrases: list[Phrase], reading: Reading) -> list[Phrase]:
    result: list[Phrase] = []
    for phrase in phrases:
        if result and phrase.start < result[-1].end:
            continue
        for _ in range(_MAX_MODIFIERS):
            if not (longer := modified(phrase, reading)):
                break
            phrase = longer
        # The "Friday" of "the Friday before May 4" is no date of its own.
        while result and result[-1].end > phrase.start:
            result.pop()
        result.append(phrase)
    return result


def _nest(left: Phrase, right: Phrase, reading: Reading) -> Phrase | None:
    gap = reading.text, left.end, right.start
    is_chinese = reading.text[left.end - 1] > "\x7f"
    if (
        _is_part(left.meaning, right.meaning)
        and not is_chinese
        and _PART_THEN_WHOLE.fullmatch(*gap)
    ):
        part, whole = left.meaning, right.meaning
    elif _is_part(right.meaning, left.meaning) and (
        _CHINESE_WHOLE_THEN_PART if is_chinese else _WHOLE_THEN_PART
    ).fullmatch(*gap):
        part, whole = right.meaning, left.meaning
    else:
        return None
    if not isinstance(part.when, Cycle):
        return Phrase(left.start, right.end, Meaning(None))
    return Phrase(left.start, right.end, whole.changed(part.when.select, part.unit))


def _is_part(part: Meaning, whole: Meaning) -> bool:
    if part.when is None:
        return whole.unit is Unit.YEAR
    return isinstance(part.when, Cycle) and part.when.unit is whole.unit


def _apposition(left: Phrase, right: Phrase, reading: Reading) -> Phrase | None:
    """A weekday beside a date, as in "Friday, May 5", only says the same again."""
    if left.meaning.unit is not Unit.DAY or right.meaning.unit is not Unit.DAY:
        return None
    if _is_weekday(left) == _is_weekday(right):
        return None
    if not _APPOSITION.fullmatch(reading.text, left.end, right.start):
        return None
    meaning = right.meaning if _is_weekday(left) else left.meaning
    return Phrase(left.start, right.end, meaning._replace(weak=False))


def _is_weekday(phrase: Phrase) -> bool:
    return isinstance(phrase.meaning.when, Cycle) and phrase.meaning.when.unit is Unit.WEEK


def _range(left: Phrase, right: Phrase, reading: Reading) -> Phrase | None:
    if not _is_range(left, right, reading):
        return None
    opening, closing = left.meaning.when, right.meaning.when
    # An end with no year of its own takes it from the other end.
    if isinstance(opening, Cycle) and isinstance(closing, Period):
        first = _nearest(opening, closing.first, Tense.PAST)
    else:
        first = settle(left._replace(end=right.end), reading)
    if first is None:
        return None
    last = _nearest(closing, first.first, Tense.FUTURE) if isinstance(closing, Cycle) else closing
    if last is None or last.last < first.first:
        return None
    return Phrase(left.start, right.end, Meaning(Period(first.first, last.last)))


def _is_range(left: Phrase, right: Phrase, reading: Reading) -> bool:
    gap = reading.text, left.end, right.start
    if _AND.fullmatch(*gap):
        return bool(
            reading.before(left.start, _BETWEEN) or reading.after(right.end, _CHINESE_BETWEEN)
        )
    if not _RANGE.fullmatch(*gap):
        return False
    if left.meaning.weak and right.meaning.weak:
        return reading.before(left.start, _FROM) is not None
    # "I spoke yesterday to April" joins a date to a name.
    if left.meaning.weak or right.meaning.weak:
        return left.meaning.unit is right.meaning.unit or bool(reading.before(left.start, _FROM))
    return True


def _nearest(cycle: Cycle, day: date, tense: Tense) -> Period | None:
    try:
        return cycle.nearest(day, tense)
    except (ValueError, OverflowError):
        return None
