"""Choose, among what the latest turns mention, what a vague query means."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rearview_server.text.folding import fold
from rearview_server.text.references.mentions import Mention, find_mentions
from rearview_server.text.references.queries import Reference
from rearview_server.text.references.sorts import PEOPLE, Sort
from rearview_server.text.terms import index_terms

_MAX_ADDED = 3
# What is left of a mention's weight after each later turn of the user's that mentions anything.
_FADING = 0.5
# And after each later sentence of its own turn.
_EARLIER = 0.85
_CLOSE = 0.4
_NAME, _INTRODUCED, _BARE = 1.0, 0.6, 0.35
# An assistant's reply brings up much that the user never takes up.
_NOT_THE_USERS = 0.5
# In characters.
_NEAR = 40
_BELONGS = re.compile(r"(?:'s)? | (?:for|of|from|about|on|to|at|in) (?:(?:the|an?|my|our) )?|的?")
_JOINS = re.compile(r",? (?:and|or) (?:(?:the|an?|my) )?|[和跟与、]|还是|或者?")
_SENTENCE_BREAK = re.compile(r"(?:[.!?;] |[。！？；，\n])(?=\w)")

# How well a mention's sort suits the sort that is wanted. Any other pair does not.
_FITS = {
    Sort.MAN: {Sort.MAN: 1.0, Sort.PERSON: 0.8, Sort.NAME: 0.5, Sort.THING: 0.03},
    Sort.WOMAN: {Sort.WOMAN: 1.0, Sort.PERSON: 0.8, Sort.NAME: 0.5, Sort.THING: 0.03},
    Sort.PERSON: {Sort.PERSON: 1.0, Sort.MAN: 1.0, Sort.WOMAN: 1.0, Sort.NAME: 0.5},
    Sort.PLACE: {Sort.PLACE: 1.0, Sort.NAME: 0.5, Sort.THING: 0.1},
    Sort.NAME: {**dict.fromkeys(Sort, 0.4), Sort.NAME: 1.0, Sort.PLACE: 1.0},
    Sort.RECORD: {Sort.RECORD: 1.0, Sort.NAME: 0.3, Sort.THING: 0.3, Sort.PLACE: 0.1},
    Sort.THING: {
        **dict.fromkeys([Sort.THING, Sort.RECORD, Sort.NAME], 1.0),
        **dict.fromkeys(PEOPLE, 0.4),
        Sort.PLACE: 0.8,
    },
}


@dataclass(frozen=True, slots=True)
class Said:
    text: str
    by_user: bool = True
    speaker: str = ""
    names: Sequence[str] = ()
    """Entities that its writer supplied."""


_Turn = tuple[Said, list[Mention]]


def resolve(reference: Reference, query: str, turns: Sequence[Said]) -> list[str]:
    """The few words to add to the query, if any. `turns` are in the order said."""
    # Those who are talking are "I" and "you", though they greet each other by name.
    speakers = {fold(turn.speaker) for turn in turns}
    latest_first = [
        (turn, [it for it in find_mentions(turn.text, turn.names) if fold(it.text) not in speakers])
        for turn in reversed(turns)
    ]
    latest_first = [turn for turn in latest_first if turn[1]]
    if reference.repeats_question:
        chosen = _last_question(latest_first)
    else:
        chosen = _from_list(reference, latest_first) or _by_noun(reference, query, latest_first)
        if not chosen and not reference.is_doubtful:
            chosen = _by_salience(reference.sort, query, latest_first)
    added = list(dict.fromkeys(it.text for it in chosen if _is_new(it, query)))
    return [it for it in added if sum(it in other for other in added) == 1][:_MAX_ADDED]


def _last_question(turns: list[_Turn]) -> list[Mention]:
    mentions = next((mentions for said, mentions in turns if said.by_user), [])
    return [mention for mention in mentions if not mention.is_name]


def _by_noun(reference: Reference, query: str, turns: list[_Turn]) -> list[Mention]:
    """The latest mention of the query's noun that says which one it is."""
    for said, mentions in turns if reference.noun else []:
        called = [it for it in reversed(mentions) if it.is_called(reference.noun)]
        if reference.is_doubtful:
            # "The wifi password" is not the bank password.
            called = [it for it in called if not _adds(reference.noun, f"{it.noun} {it.text}")]
        if name := next((it for it in called if it.is_name and _is_new(it, query)), None):
            return [name]
        for mention in [] if reference.is_doubtful else called:
            if which := _which_one(mention, reference, said, mentions):
                return which
    return []


def _which_one(
    noun: Mention, wanted: Reference, said: Said, others: list[Mention]
) -> list[Mention]:
    """As in "the desk order", "the order for a desk" or "the order came, it was A-12"."""
    described = [noun] if _is_qualified(noun.text) else []
    for other in others:
        first, second = sorted((noun, other), key=lambda mention: mention.start)
        suits = other.is_name and _FITS[wanted.sort].get(other.sort, 0) >= 0.5
        if other is not noun and (
            _BELONGS.fullmatch(said.text, first.end, second.start)
            or (suits and second.start - first.end <= _NEAR)
        ):
            described.append(other)
    return described[:2]


def _is_qualified(phrase: str) -> bool:
    return " " in phrase or (not phrase.isascii() and len(phrase) > 3)


def _from_list(reference: Reference, turns: list[_Turn]) -> list[Mention]:
    """One of the things that were last named side by side."""
    if not reference.is_the_other and reference.place_in_list is None:
        return []
    for age, (said, mentions) in enumerate(turns):
        names = [it for it in mentions if it.is_name]
        listed = names if len(names) > 1 else _joined(said.text, mentions)
        if len(listed) < 2:
            continue
        if reference.place_in_list is not None:
            return listed[reference.place_in_list :][:1]
        since = fold(" ".join(later.text for later, _ in turns[:age]))
        taken_up = [it for it in listed if any(word in since for word in fold(it.text).split())]
        if len(taken_up) < len(listed):
            return [it for it in listed if it not in taken_up][-1:]
    return []


def _joined(text: str, mentions: list[Mention]) -> list[Mention]:
    """The first two that "and" or "or" joins."""
    pairs = (
        pair for pair in pairwise(mentions) if _JOINS.fullmatch(text, pair[0].end, pair[1].start)
    )
    return list(next(pairs, ()))


def _by_salience(sort: Sort, query: str, turns: list[_Turn]) -> list[Mention]:
    """The mention of that sort that is most recent and most repeated, and what describes it."""
    weights: defaultdict[str, float] = defaultdict(float)
    by_key: dict[str, Mention] = {}
    age = 0
    for said, mentions in turns:
        for mention in mentions:
            weight = _FITS[sort].get(mention.sort, 0) * _weight(mention, said) * _FADING**age
            if weight and _is_new(mention, query):
                weights[fold(mention.text)] += weight
                by_key.setdefault(fold(mention.text), mention)
        age += said.by_user
    if not weights:
        return []
    ranked = sorted(weights.items(), key=lambda each: -each[1])
    (best, most), *rest = ((by_key[key], weight) for key, weight in ranked)
    if sort in PEOPLE and best.sort is not Sort.THING:
        return [best]
    # A close second may be another word for the same thing, but two names are two things.
    close = (it for it, weight in rest if weight >= most * _CLOSE)
    return [best, *[it for it in close if not (it.is_name and best.is_name)][:1]]


def _weight(mention: Mention, said: Said) -> float:
    weight = _NAME if mention.is_name else _INTRODUCED if mention.is_introduced else _BARE
    # One who changes the subject does so at the end of a turn.
    later_sentences = len(_SENTENCE_BREAK.findall(said.text, mention.end))
    return weight * (1 if said.by_user else _NOT_THE_USERS) * _EARLIER ** min(later_sentences, 2)


def _is_new(mention: Mention, query: str) -> bool:
    return _adds(mention.text, query)


def _adds(words: str, text: str) -> bool:
    return not set(index_terms(words)) <= set(index_terms(text))
