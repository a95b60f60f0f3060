"""Stores a pattern for each habit whose sightings have changed."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview.v1.memory_pb2 import (
    KIND_PATTERN,
    REFLECTOR_RULES,
    STATE_ACTIVE,
    STATE_ARCHIVED,
    Claim,
    Memory,
)
from rearview_server.clock import timestamp_of
from rearview_server.index.namespaces import View
from rearview_server.limits import MAX_LIST_ITEMS
from rearview_server.reflect.habits import Habit, habit_in, pattern_id
from rearview_server.resources import Resources
from rearview_server.storage.ledger import Ledger
from rearview_server.storage.records_pb2 import MemoryRecord, Sighting
from rearview_server.text.statements import USER
from rearview_server.write.derived import summary_id
from rearview_server.write.drafts import Draft, draft_memory
from rearview_server.write.embedding import admit_vectors, embed_drafts
from rearview_server.write.transaction import Transaction
from rearview_server.write.worth import score

_WORDING = tomllib.loads(files(__package__).joinpath("patterns.toml").read_text(encoding="utf-8"))
_HABITS_PER_STEP = 64
# A habit is judged by its latest sightings, so that one which is given up fades.
_LATEST_SIGHTINGS = 60


@dataclass(frozen=True, slots=True)
class _Review:
    key: bytes
    sightings: list[Sighting]
    habit: Habit | None
    draft: Draft | None


class Induction:
    """Make it with no lock held, as it embeds. Then call `store` in a transaction."""

    def __init__(self, resources: Resources, namespace: str) -> None:
        self._reviews: list[_Review] = []
        with resources.namespaces.reading(namespace) as view:
            if view is None:
                return
            policy = resources.policy(view.record.info)
            keys = Ledger(view.stored).changed_habits(_HABITS_PER_STEP)
            self._reviews = [_review(view, key, policy) for key in keys]
        embed_drafts(resources, view.record.info, [it.draft for it in self._reviews if it.draft])

    def __bool__(self) -> bool:
        return bool(self._reviews)

    def store(self, transaction: Transaction) -> list[str]:
        """Returns the ids of the patterns that it made or changed."""
        made = []
        for review in self._reviews:
            # If they have changed meanwhile, it is left for the next step.
            if _sightings(transaction.ledger, review.key) == review.sightings:
                transaction.ledger.settle_habit(review.key)
                if _store(transaction, review):
                    made.append(pattern_id(review.key))
        return made


def _sightings(ledger: Ledger, key: bytes) -> list[Sighting]:
    latest = ledger.sightings(key, _LATEST_SIGHTINGS)
    return [it for it in latest if not ledger.is_dismissed(it.source_id, pattern_id(key))]


def _review(view: View, key: bytes, policy: NamespaceSettings) -> _Review:
    sightings = _sightings(Ledger(view.stored), key)
    habit = habit_in(key, sightings)
    return _Review(key, sightings, habit, _draft(view, key, habit, policy) if habit else None)


def _draft(view: View, key: bytes, habit: Habit, policy: NamespaceSettings) -> Draft:
    latest = habit.sightings[-1]
    sessions = dict.fromkeys(summary_id(sighting.session_id) for sighting in habit.sightings)
    turn_ids = [sighting.source_id for sighting in habit.sightings]
    turns = [it.memory for it in map(view.stored.record_by_id, turn_ids) if it is not None]
    text, value = _wording(habit)
    memory = Memory(
        id=pattern_id(key),
        kind=KIND_PATTERN,
        text=text,
        claim=Claim(subject=latest.claim.subject, attribute="habit", value=value, additive=True),
        event_time=timestamp_of(latest.event_micros),
        source_ids=[*filter(view.stored.sequence_of, sessions), *turn_ids],
        tags=list(dict.fromkeys(tag for turn in turns for tag in turn.tags))[:MAX_LIST_ITEMS],
    )
    # With no dates: "on Fridays" is no one Friday.
    draft = draft_memory(memory, turns[-1].time_zone, 0, dates=[])
    draft.record.memory.reflector = REFLECTOR_RULES
    draft.record.memory.evidence_count = habit.occasions
    score(draft, 1.0, policy)
    return draft


def _wording(habit: Habit) -> tuple[str, str]:
    """The pattern's text, and the value of its claim."""
    latest = habit.sightings[-1]
    words = _WORDING["zh" if latest.in_chinese else "en"]
    subject = words["user"] if latest.claim.subject == USER else latest.claim.subject
    action = words["actions"].get(latest.claim.attribute, words["actions"]["do"])
    doing = action["thing"].format(thing=habit.thing) if habit.thing else action["anything"]
    weekday = "" if habit.weekday is None else words["weekdays"][habit.weekday]
    part = words["parts_of_day"].get(habit.part_of_day, "")
    form = "weekday_and_part" if weekday and part else "weekday" if weekday else "part"
    when = words["when"][form].format(weekday=weekday, part=part) if weekday or part else ""
    sentence = "timed_thing" if habit.thing and when else "thing" if habit.thing else "time"
    text = words["sentences"][sentence].format(subject=subject, doing=doing, when=when)
    return text, habit.thing or words["sentences"]["value"].format(doing=doing, when=when)


def _store(transaction: Transaction, review: _Review) -> bool:
    current = transaction.record_by_id(pattern_id(review.key))
    if current is not None and not current.memory.reflector:
        return False  # Its caller has reworded it.
    if review.habit is None or review.draft is None:
        _retire(transaction, current)
        return False
    if current is not None and current.fingerprint == review.draft.record.fingerprint:
        return False
    review.draft.record.memory.pinned = current is not None and current.memory.pinned
    admit_vectors(transaction.info, review.draft, "memory")
    record = transaction.put(review.draft, current)
    for sighting in review.habit.sightings:
        transaction.ledger.link(sighting.source_id, record.sequence)
    return True


def _retire(transaction: Transaction, pattern: MemoryRecord | None) -> None:
    if pattern is not None and pattern.memory.state == STATE_ACTIVE and not pattern.memory.pinned:
        with transaction.amending(pattern.sequence) as memory:
            memory.state = STATE_ARCHIVED
