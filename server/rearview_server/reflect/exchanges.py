"""Reads a window's turns against each other, for what the user said but does not stand by."""

from dataclasses import dataclass, field, replace

from rearview.v1.memory_pb2 import Memory
from rearview_server.index.claims import statements_in
from rearview_server.index.traits import is_by_user
from rearview_server.reflect.reflector import Finding, Window
from rearview_server.text import exchanges
from rearview_server.text.statements import Nature
from rearview_server.text.statements.attributes import value_key
from rearview_server.write.citations import without_citations

# A role play that nobody ends must not hide the rest of a long session.
_MOST_TURNS_IN_A_PART = 12


@dataclass(slots=True)
class Disowned:
    turns: set[str] = field(default_factory=set)
    """The ids of turns that were played, handed over or taken back."""
    values: dict[str, str] = field(default_factory=dict)
    """For a turn that was corrected, the key of the wrong value."""
    corrections: list[Finding] = field(default_factory=list)

    def covers(self, turn_id: str, value: str) -> bool:
        return turn_id in self.turns or self.values.get(turn_id) == value_key(value)


def find_disowned(window: Window) -> Disowned:
    disowned = Disowned()
    if not window.summary_limit:  # Loose notes do not answer one another.
        return disowned
    last_by_speaker: dict[str, Memory] = {}
    reply, turns_left_in_part = "", 0
    for turn in window.turns:
        if not is_by_user(turn):
            reply = turn.text
            continue
        if turns_left_in_part and exchanges.ends_role_play(turn.text):
            turns_left_in_part = 0
        last = last_by_speaker.get(turn.speaker)
        if turns_left_in_part or (last and exchanges.awaits_text(last.text, reply)):
            disowned.turns.add(turn.id)
            turns_left_in_part = max(turns_left_in_part - 1, 0)
        elif exchanges.begins_role_play(turn.text):
            turns_left_in_part = _MOST_TURNS_IN_A_PART
        elif last and exchanges.takes_back(turn.text):
            disowned.turns.add(last.id)
        elif last and last.id not in disowned.turns:
            _note_correction(disowned, last, turn, window)
        last_by_speaker[turn.speaker], reply = turn, ""
    return disowned


def as_meant(window: Window, disowned: Disowned) -> Window:
    """What a reflector is to read."""
    turns = [_without_citations(turn) for turn in window.turns if turn.id not in disowned.turns]
    return replace(window, turns=turns, unread=window.unread - disowned.turns)


def _note_correction(disowned: Disowned, earlier: Memory, turn: Memory, window: Window) -> None:
    if (correction := exchanges.correction_in(turn.text)) is None:
        return
    right, wrong = correction
    stated = [it for it in statements_in(earlier) if it.nature is not Nature.EVENT]
    if wrong:
        stated = [it for it in stated if value_key(it.value) == value_key(wrong)]
    # With the wrong value unnamed, "I mean, it's fine" must not pass for one of the same sort.
    if len(stated) != 1 or not (wrong or _is_alike(stated[0].value, right)):
        return
    disowned.values[earlier.id] = value_key(stated[0].value)
    if turn.id in window.unread and not statements_in(turn):
        statement = replace(stated[0], value=right, text=turn.text.strip())
        disowned.corrections.append(Finding(statement, turn))


def _is_alike(value: str, other: str) -> bool:
    if not value.isascii():
        return not other.isascii() and abs(len(value) - len(other)) <= 1
    has_same_form = (
        value[:1].isupper() == other[:1].isupper() and value.isdigit() == other.isdigit()
    )
    return has_same_form and len(value.split()) == len(other.split())


def _without_citations(turn: Memory) -> Memory:
    if (text := without_citations(turn, turn.text)) == turn.text:
        return turn
    plain = Memory()
    plain.CopyFrom(turn)
    plain.text = text
    return plain
