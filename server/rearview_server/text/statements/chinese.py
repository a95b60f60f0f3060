"""Where names and values begin and end in Chinese."""

import re
from collections.abc import Iterator
from functools import cached_property

from rearview_server.text.rules import Rules, any_of
from rearview_server.text.scripts import HAN
from rearview_server.text.statements.language import Item, Language
from rearview_server.text.statements.sentence import Sentence

_HAN = f"[{HAN}]"
_LATIN = re.compile(r"[a-z][-\w.&+#]*+(?: [a-z\d][-\w.&+#]*+){0,3}", re.ASCII)
_DEFINITE = re.compile(
    rf"[-+#$¥]?[a-z\d][ -~]*{_HAN}{{0,3}}|{_HAN}{{1,6}} ?[a-z\d][ -~]*{_HAN}{{0,2}}"
)
_TITLE = re.compile(r"《[^《》]{1,40}》")
_MAX_VALUE_LENGTH = 14
_MAX_REACH = 60
# 来, 点 and 要 mean an order only before a measure word.
_COUNTED_KINDS = {"ordered": "food", "ordered_dish": "dish", "goods": "thing"}
_BROADER_KINDS = {
    "known_place": "place",
    "company": "org",
    "school": "org",
    "own_name": "label",
    "full_name": "label",
    "nickname": "label",
    "person": "label",
}


class Chinese(Language):
    def head(self, low: str, position: int) -> str:
        return low[position : position + 1]

    def may_state(self, low: str) -> bool:
        return self._trigger.search(low) is not None

    def name_ends(self, sentence: Sentence, start: int) -> Iterator[int]:
        low = sentence.low
        if thing := self.syntax("named_thing").match(low, start):
            yield thing.end()
        if latin := _LATIN.match(low, start):
            yield latin.end()
        elif known := self._organisation.match(low, start) or self._place.match(low, start):
            yield known.end()
        else:
            ends = range(start + 2, min(start + 4, len(low)) + 1)
            yield from (end for end in ends if self._is_person(low[start:end]))

    def item(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        low = sentence.low
        limit = min(limit, start + _MAX_REACH)
        if kind in _COUNTED_KINDS:
            is_counted = self.syntax("counted").match(low, start, limit)
            return self.item(_COUNTED_KINDS[kind], sentence, start, limit) if is_counted else None
        before = f"before_{_BROADER_KINDS.get(kind, kind)}"
        before = before if self.has_syntax(before) else "determiners"
        if opening := self.syntax(before).match(low, start, limit):
            start = opening.end()
        if kind in ("taste", "thing", "topic", "definite") and (
            title := _TITLE.match(low, start, limit)
        ):
            return Item(start, title.end(), title.end())
        run = self.syntax("run").match(low, start, limit)
        if not run:
            return None
        tail = self.syntax("tail").search(low, start + 1, run.end())
        end = tail.start() if tail else run.end()
        value = low[start:end]
        size = len(_LATIN.sub("xx", value))
        return (
            Item(start, end, run.end())
            if size <= _MAX_VALUE_LENGTH and self._is_kind(kind, value)
            else None
        )

    def _is_kind(self, kind: str, value: str) -> bool:
        if self.syntax("unclean").search(self.syntax("solid").sub("口", value)):
            return False
        if kind in ("thing", "taste", "topic"):
            return not self.syntax("abstract_value").search(value)
        if kind == "place":
            return self._is_place(value)
        if kind == "org":
            return self._is_organisation(value)
        if kind == "known_place":
            return (
                bool(self._place.match(value))
                and self.syntax("known_place").fullmatch(self._place.sub("", value)) is not None
            )
        if kind == "company":
            return self._organisation.fullmatch(value) is not None or (
                value.endswith(("公司", "集团", "科技")) and self._is_organisation(value)
            )
        if kind == "school":
            return self.syntax("school_name").fullmatch(value) is not None
        if kind == "full_name":
            return self._is_person(value) and not value.endswith(
                ("人", "的", "族", "生", "迷", "粉")
            )
        if kind in ("own_name", "nickname"):
            is_short = len(value) <= 3 and not self.syntax("not_own_name").search(value)
            return is_short or self._is_kind("person", value)
        if kind == "person":
            return self._is_person(value) or self.syntax("given_name").fullmatch(value) is not None
        if kind == "label":
            return (
                "的" not in value
                and value not in self.words["not_label"]
                and len(_LATIN.sub("", value)) <= 6
            )
        if kind == "definite":
            known = self._place.fullmatch(value) or self._organisation.fullmatch(value)
            return bool(known or _DEFINITE.fullmatch(value)) or self._is_person(value)
        if self.syntax("not_quite").search(value):
            return False
        if kind == "dish":
            return self.syntax("dish").fullmatch(value) is not None
        if kind == "activity":
            return self.syntax("whole_activity").fullmatch(value) is not None
        return any(value[start:] in self.words[kind] for start in range(len(value)))

    def _is_place(self, value: str) -> bool:
        if self._place.fullmatch(value) or _LATIN.fullmatch(value):
            return True
        if self.syntax("not_place").search(value):
            return False
        is_marked = self._place.match(value) or self.syntax("place_suffix").search(value)
        return len(value) >= 2 and (bool(is_marked) or len(value) <= 4)

    def _is_organisation(self, value: str) -> bool:
        if self._organisation.match(value) or _LATIN.fullmatch(value):
            return True
        if self._place.fullmatch(value) or self.syntax("not_org").search(value):
            return False
        return self.syntax("org_suffix").search(value) is not None

    def _is_person(self, value: str) -> bool:
        return (
            self._person.fullmatch(value) is not None and value[:2] not in self.words["not_names"]
        )

    @cached_property
    def _entity_rules(self) -> Rules:
        return Rules("entities_zh")

    @cached_property
    def _trigger(self) -> re.Pattern[str]:
        return re.compile(any_of(self.triggers))

    @cached_property
    def _place(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self._entity_rules.pattern('places')}[省市]?)+")

    @cached_property
    def _organisation(self) -> re.Pattern[str]:
        return re.compile(
            any_of(self._entity_rules.words("organisations") | self.words["companies"])
        )

    @cached_property
    def _person(self) -> re.Pattern[str]:
        rules = self._entity_rules
        surname = rules.pattern("plain_surnames", "other_surnames")
        given = rules.pattern("given_characters")
        free = f"(?!{rules.pattern('boundary_characters')}|{self.words.pattern('not_given')}){_HAN}"
        false = any_of(rules.words("false_surnames") - {"王子", "王国"})
        return re.compile(
            rf"(?!{false})(?:{rules.pattern('plain_surnames')}(?:{given}|{free}){{1,2}}"
            rf"|{surname}(?:(?:{free})?{given}|{given}{free}|{rules.pattern('titles', 'short_titles')}))"
            rf"|[小老阿](?:{surname}|{given})|{rules.pattern('stock_names')}"
        )


CHINESE = Chinese("zh")
