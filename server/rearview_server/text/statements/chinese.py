"""Where names and values begin and end in Chinese."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from rearview_server.text.rules import Rules, any_of
from rearview_server.text.scripts import HAN
from rearview_server.text.statements.language import Item, Language
from rearview_server.text.statements.sentence import Sentence

_LATIN = re.compile(r"[a-z][-\w.&+#]*+(?: [a-z\d][-\w.&+#]*+){0,3}", re.ASCII)
_TITLE = re.compile(r"《[^《》]{1,40}》")
_MAX_VALUE_LENGTH = 14
_MAX_LABEL_LENGTH = 6
_MAX_BARE_PLACE_LENGTH = 4
_MAX_REACH = 60

# 来, 点 and 要 mean an order only before a measure word.
_COUNTED_KINDS = {"ordered": "food", "ordered_dish": "dish", "goods": "thing"}
# These begin as the broader kind does.
_BROADER_KINDS = {
    "known_place": "place",
    "district": "place",
    "company": "org",
    "workplace": "org",
    "school": "org",
    "own_name": "label",
    "full_name": "label",
    "person": "label",
}


class Chinese(Language):
    def head(self, low: str, position: int) -> str:
        return low[position : position + 1]

    def may_state(self, low: str) -> bool:
        return bool(self._trigger.search(low) or self.syntax("trigger").search(low))

    def name_ends(self, sentence: Sentence, start: int) -> Iterator[int]:
        low = sentence.low
        if thing := self.syntax("named_thing").match(low, start):
            yield thing.end()
        if name := _LATIN.match(low, start) or self._organisation.match(low, start):
            yield name.end()
        elif self._person.match(low, start):
            ends = range(start + 2, min(start + 4, len(low)) + 1)
            yield from (end for end in ends if self._is_person(low[start:end]))

    def item(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        low = sentence.low
        limit = min(limit, start + _MAX_REACH)
        if kind in _COUNTED_KINDS:
            is_counted = self.syntax("counted").match(low, start, limit)
            return self.item(_COUNTED_KINDS[kind], sentence, start, limit) if is_counted else None
        before = f"before_{_BROADER_KINDS.get(kind, kind)}"
        if opening := self.syntax(before if self.has_syntax(before) else "determiners").match(
            low, start, limit
        ):
            start = opening.end()
        title = _TITLE.match(low, start, limit)
        if title and kind in ("taste", "thing", "topic", "definite"):
            return Item(start, title.end(), title.end())
        if not (run := self.syntax("run").match(low, start, limit)):
            return None
        tail = self.syntax("tail").search(low, start + 1, run.end())
        end = tail.start() if tail else run.end()
        return Item(start, end, run.end()) if self._is_kind(kind, low[start:end]) else None

    def _is_kind(self, kind: str, value: str) -> bool:
        if len(_LATIN.sub("xx", value)) > _MAX_VALUE_LENGTH:
            return False
        if self._holds("unclean", self.syntax("solid").sub("口", value)):
            return False
        if test := self._tests.get(kind):
            return test(value)
        if self.has_syntax(f"whole_{kind}"):
            return self.syntax(f"whole_{kind}").fullmatch(value) is not None
        is_listed = any(value[start:] in self.words[kind] for start in range(len(value)))
        return is_listed and not self._holds("not_quite", value)

    @cached_property
    def _tests(self) -> dict[str, Callable[[str], bool]]:
        return {
            "thing": lambda value: not self._holds("abstract_value", value),
            "taste": lambda value: not self._holds("abstract_value", value),
            "topic": lambda value: not self.syntax("not_topic").match(value),
            "place": self._is_place,
            "known_place": self._is_known_place,
            "org": self._is_organisation,
            "company": self._is_company,
            "workplace": self._is_workplace,
            "person": self._is_called,
            "full_name": lambda value: (
                self._is_person(value) and bool(self._given.search(value, 1))
            ),
            "own_name": self._is_own_name,
            "label": self._is_label,
            "definite": self._is_definite,
        }

    def _is_place(self, value: str) -> bool:
        if self._place.fullmatch(value) or _LATIN.fullmatch(value):
            return True
        if len(value) < 2 or self._holds("not_place", value):
            return False
        is_marked = bool(self._place.match(value)) or self._holds("place_suffix", value)
        return is_marked or len(value) <= _MAX_BARE_PLACE_LENGTH

    def _is_known_place(self, value: str) -> bool:
        city = self._place.match(value)
        return bool(city and self.syntax("district").fullmatch(value, city.end()))

    def _is_organisation(self, value: str) -> bool:
        if self._organisation.fullmatch(value) or _LATIN.fullmatch(value):
            return True
        if self._holds("not_org", value):
            return False
        return bool(self._organisation.match(value)) or self._holds("org_suffix", value)

    def _is_workplace(self, value: str) -> bool:
        is_place = self._is_known_place(value) or self._holds("place_suffix", value)
        return not is_place and self.syntax("whole_workplace").fullmatch(value) is not None

    def _is_company(self, value: str) -> bool:
        is_firm = self._holds("company_suffix", value) and self._is_organisation(value)
        return is_firm or self._organisation.fullmatch(value) is not None

    def _is_person(self, value: str) -> bool:
        if not self._person.fullmatch(value) or value[:2] in self.words["not_names"]:
            return False
        return self._place.match(value) is None

    def _is_called(self, value: str) -> bool:
        return self._is_person(value) or self.syntax("given_name").fullmatch(value) is not None

    def _is_own_name(self, value: str) -> bool:
        """叫 also means "to order" and "to tell"."""
        return self._is_called(value) or not self._holds("not_own_name", value)

    def _is_label(self, value: str) -> bool:
        is_short = len(_LATIN.sub("", value)) <= _MAX_LABEL_LENGTH
        return is_short and "的" not in value and value not in self.words["not_label"]

    def _is_definite(self, value: str) -> bool:
        patterns = (self._place, self._organisation, self.syntax("numbered"))
        return any(it.fullmatch(value) for it in patterns) or self._tests["full_name"](value)

    def _holds(self, name: str, value: str) -> bool:
        return self.syntax(name).search(value) is not None

    @cached_property
    def _names(self) -> Rules:
        return Rules("entities_zh")

    @cached_property
    def _trigger(self) -> re.Pattern[str]:
        return re.compile(any_of(self.triggers))

    @cached_property
    def _place(self) -> re.Pattern[str]:
        places = self._names.words("places") | self.words["regions"] | self.words["towns"]
        return re.compile(f"(?:{any_of(places)}[省市]?)+")

    @cached_property
    def _organisation(self) -> re.Pattern[str]:
        return re.compile(any_of(self._names.words("organisations") | self.words["companies"]))

    @cached_property
    def _given(self) -> re.Pattern[str]:
        return re.compile(self._given_character + "(?![人迷粉的])")

    @cached_property
    def _given_character(self) -> str:
        return any_of(self._names.words("given_characters") | self.words["given"])

    @cached_property
    def _person(self) -> re.Pattern[str]:
        names = self._names
        surname = any_of(names.words("plain_surnames", "other_surnames") | self.words["surnames"])
        given = self._given_character
        free = (
            f"(?!{names.pattern('boundary_characters')}|{self.words.pattern('not_given')})[{HAN}]"
        )
        title = names.pattern("titles", "short_titles")
        # 王子涵 and 王国强 are people, though 王子 and 王国 are words.
        false = any_of(names.words("false_surnames") - {"王子", "王国"})
        return re.compile(
            rf"(?!{false})(?:{names.pattern('plain_surnames')}(?:{given}|{free}){{1,2}}"
            rf"|{surname}(?:(?:{free})?{given}|{given}{free}|{title}))"
            rf"|[小老阿](?:{surname}|{given})|{names.pattern('stock_names')}"
        )


CHINESE = Chinese("zh")
