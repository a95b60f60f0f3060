"""Notes one-off events, and tells when their repeats amount to a habit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from rearview.v1.memory_pb2 import Memory
from rearview_server.clock import local_time, micros_of
from rearview_server.index.claims import claim_of
from rearview_server.reflect.reflector import Finding
from rearview_server.storage.keys import digest
from rearview_server.storage.records_pb2 import Sighting
from rearview_server.text.dates import find_dates
from rearview_server.text.entities import entity_key
from rearview_server.text.folding import fold
from rearview_server.text.phrases import Classes, Phrases
from rearview_server.text.scripts import is_chinese
from rearview_server.text.statements.attributes import value_key
from rearview_server.text.zones import parse_time_zone
from rearview_server.write.drafts import event_day
from rearview_server.write.transaction import Transaction

_HOURS = Classes(Phrases("hours"), "hours")
_LEAST_OCCASIONS = 3
_LEAST_SHARE_ON_WEEKDAY = 0.5
_LEAST_SHARE_IN_PART_OF_DAY = 0.66
_PARTS_OF_DAY = ((5, "night"), (12, "morning"), (18, "afternoon"), (23, "evening"), (24, "night"))


@dataclass(frozen=True, slots=True)
class Habit:
    sightings: Sequence[Sighting]
    """Those that bear it out, oldest first."""
    occasions: int
    thing: str
    """Empty for a habit in time alone, whatever is ordered or done."""
    weekday: int | None
    part_of_day: str | None


def pattern_id(habit_key: bytes) -> str:
    return f"pattern-{habit_key.hex()[:16]}"


def note_event(transaction: Transaction, finding: Finding, only_if_unseen: bool) -> None:
    """It counts towards a habit of that thing, and towards one of that action at that time."""
    source, claim = finding.source, claim_of(finding.statement, finding.source)
    if source.HasField("expire_time"):  # A pattern would outlive it.
        return
    sighting = _sighting_of(source, finding.statement.text)
    sighting.claim.CopyFrom(claim)
    keys = dict.fromkeys([_key(sighting, ""), _key(sighting, value_key(claim.value))])
    if only_if_unseen and transaction.ledger.has_sighted(source.id, _key(sighting, "")):
        return
    for key in keys:
        transaction.ledger.sight(key, sighting)


def habit_in(key: bytes, sightings: Sequence[Sighting]) -> Habit | None:
    if (occasions := _occasions(sightings)) < _LEAST_OCCASIONS:
        return None
    weekday, on_it = _usual_weekday(sightings)
    part_of_day = _usual_part_of_day(on_it)
    if key != _key(sightings[0], ""):
        return Habit(sightings, occasions, sightings[-1].claim.value, weekday, part_of_day)
    # If it is always the one thing, the pattern of that thing tells the time too.
    things = {value_key(sighting.claim.value) for sighting in on_it}
    if weekday is None or (len(things) == 1 and on_it[0].claim.value):
        return None
    return Habit(on_it, _occasions(on_it), "", weekday, part_of_day)


def _key(sighting: Sighting, thing: str) -> bytes:
    claim = sighting.claim
    return digest("\0".join([entity_key(claim.subject), claim.attribute, thing]).encode())


def _sighting_of(source: Memory, clause: str) -> Sighting:
    micros, day = micros_of(source.event_time), event_day(source)
    sighting = Sighting(
        source_id=source.id,
        session_id=source.session_id,
        event_micros=micros,
        in_chinese=is_chinese(clause),
    )
    named = next((it.first for it in find_dates(clause, day) if it.first == it.last), day)
    sighting.day = named.toordinal()
    if told := _HOURS.found_in(fold(clause)):
        sighting.hour = int(told[0])
    elif named == day:  # The hour at which "yesterday" is told of says nothing.
        sighting.hour = local_time(micros, parse_time_zone(source.time_zone)).hour
    return sighting


def _occasions(sightings: Sequence[Sighting]) -> int:
    """To say it twice in one conversation on one day is one occasion."""
    return len({(sighting.session_id, sighting.day) for sighting in sightings})


def _usual_weekday(sightings: Sequence[Sighting]) -> tuple[int | None, Sequence[Sighting]]:
    """The weekday and the sightings on it, or else None and all of them."""
    days = {sighting.day for sighting in sightings}
    [(weekday, count)] = Counter(map(_weekday, sorted(days))).most_common(1)
    if count < max(_LEAST_OCCASIONS, _LEAST_SHARE_ON_WEEKDAY * len(days)):
        return None, sightings
    return weekday, [sighting for sighting in sightings if _weekday(sighting.day) == weekday]


def _usual_part_of_day(sightings: Sequence[Sighting]) -> str | None:
    timed = {(it.day, _part_of_day(it.hour)) for it in sightings if it.HasField("hour")}
    for part, count in Counter(part for _, part in timed).most_common(1):
        if count >= max(_LEAST_OCCASIONS, _LEAST_SHARE_IN_PART_OF_DAY * len(timed)):
            return part
    return None


def _weekday(day: int) -> int:
    return date.fromordinal(day).weekday()


def _part_of_day(hour: int) -> str:
    return next(name for end, name in _PARTS_OF_DAY if hour < end)
