"""Where names and values begin and end in English."""

import re
from collections.abc import Iterator
from functools import cached_property

from rearview_server.text.finder import words_in
from rearview_server.text.statements.english_sieve import Sieve
from rearview_server.text.statements.english_words import (
    MAX_WORDS,
    WORD,
    Words,
    is_common,
    is_identifier,
    is_verb,
    name_words,
    phrase_words,
)
from rearview_server.text.statements.language import Item, Language
from rearview_server.text.statements.lexicon import singular
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.templates import Template
from rearview_server.text.statements.values import read_value

_HEAD = re.compile(r"[a-z']*")
_NAME_KINDS = ("place", "org", "person", "label")
_NARROWER_KINDS = {
    "own_name": "person",
    "given_name": "person",
    "company": "org",
    "firm": "org",
    "office_firm": "org",
    "school": "org",
    "known_place": "place",
    "system": "label",
    "project_name": "label",
    "own_job": "job",
}
_OPEN_KINDS = ("thing", "taste", "topic")
_AUTOMATIC_CAPITAL = re.compile(r"^.|\bI\b")


class English(Language):
    def head(self, low: str, position: int) -> str:
        return match[0] if (match := _HEAD.match(low, position)) else ""

    def may_state(self, low: str) -> bool:
        return self._sieve.passes(low) or self.syntax("trigger").search(low) is not None

    def templates(
        self, section: str, low: str, position: int, marks: frozenset[str]
    ) -> list[Template]:
        templates = super().templates(section, low, position, marks)
        if section == "requests":
            return self._sieve.sift(templates, low)
        # The sieve would ask these for an "is" that a note may omit.
        if not templates:
            return templates
        words = words_in(low)
        return [
            it for it in templates if not (it.english_need and it.english_need.isdisjoint(words))
        ]

    def name_ends(self, sentence: Sentence, start: int) -> Iterator[int]:
        low = sentence.low
        if thing := self.syntax("named_thing").match(low, start):
            yield thing.end()
        if not (word := WORD.match(low, start)):
            return
        first = word[0].removesuffix("'s")
        if sentence.plain.startswith(word[0], start):
            if is_identifier(self, first):
                yield start + len(first)
        elif (words := name_words(self, sentence, start, len(low))) and self._is_subject(words):
            yield words[-1].start() + len(words[-1][0].removesuffix("'s"))

    def item(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        if "/" in kind:
            kind, condition = kind.split("/")
            item = read_value(self, kind, sentence, start, limit)
            return item if item and self.syntax(condition).match(sentence.low, item.stop) else None
        if kind in _NAME_KINDS:
            return self._name(kind, sentence, start, limit)
        if kind in _NARROWER_KINDS:
            item = self.item(_NARROWER_KINDS[kind], sentence, start, limit)
            return item if item and self._is_narrower(kind, sentence, item) else None
        return self._noun_phrase(kind, sentence, start, limit)

    def _is_subject(self, words: Words) -> bool:
        """The first word of a sentence has a capital, whatever it is."""
        first = words[0][0].removesuffix("'s")
        if first in self.words["relations"] or first in self.words["not_subjects"]:
            return False
        if words[0].start() > 0 or is_identifier(self, first) or not is_common(self, first):
            return True
        return len(words) > 1 and not is_verb(first)

    def _name(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        low = sentence.low
        if before := self.syntax(f"before_{kind}").match(low, start, limit):
            start = before.end()
        words = name_words(self, sentence, start, limit)
        if not (words := words or self._uncased(kind, sentence, start, limit)):
            return self._noun_phrase("workplace", sentence, start, limit) if kind == "org" else None
        end = words[-1].end()
        name = low[start:end]
        if name in self.words[f"not_{kind}"] or name in self.words["fillers"]:
            return None
        if kind in ("place", "person") and self.syntax("not_proper").search(name):
            return None
        if kind == "person" and len(words) == 1 and self._is_no_name(sentence.plain[start:end]):
            return None
        after = self.syntax("after_name").match(low, end, limit)
        return Item(start, end, after.end()) if after else None

    def _is_no_name(self, word: str) -> bool:
        """As in "my dog is Huge" and "my manager is OOO"."""
        return (word.isupper() and len(word) > 2) or is_common(self, word.lower())

    def _uncased(self, kind: str, sentence: Sentence, start: int, limit: int) -> Words:
        """An identifier, or uncommon words from someone who types no capitals."""
        words = phrase_words(self, sentence.low, start, limit)
        if kind != "place" and words and is_identifier(self, words[0][0]):
            return words[:1]
        if not 1 <= len(words) <= 3:
            return []
        known = {"place": "places", "org": "firms"}.get(kind, "given_names")
        if sentence.low[start : words[-1].end()] in self.words[known]:
            return words
        # In "my wife is allergic", a rare word is no name.
        if kind == "person" and not self.syntax("naming_words").search(sentence.low, 0, start):
            return []
        # In "I work at acme" a keyboard put in the capital. Other frames have too many idioms.
        is_workplace = kind == "org" and sentence.low.endswith(" at ", 0, start)
        typed = _AUTOMATIC_CAPITAL.sub("", sentence.plain) if is_workplace else sentence.plain
        if len(words) > 2 or not typed.islower():
            return []
        is_rare = [word[0].isalpha() and not is_common(self, word[0]) for word in words]
        has_legal_form = kind == "org" and words[-1][0] in self.words["company_words"]
        return words if all(is_rare) or (has_legal_form and is_rare[0]) else []

    def _is_narrower(self, kind: str, sentence: Sentence, item: Item) -> bool:
        """After "I'm", "I left" or "I go to", a name could be that of anything."""
        name, written = sentence.low[item.start : item.end], sentence.plain[item.start : item.end]
        first = name.split()[0]
        is_given = first in self.words["given_names"]
        if self.has_syntax(f"{kind}_test"):
            return self.syntax(f"{kind}_test").search(name) is not None
        if kind == "system":
            return is_identifier(self, name)
        if name in self.words["places"]:
            return False
        if kind == "own_name":
            return is_given or not (
                written.islower() or written.isupper() or is_common(self, first)
            )
        if is_given or "'s" in name or name in self.words["not_company"]:
            return False
        is_name = not written.islower() or name in self.words["known_names"]
        return is_name and not self.syntax("after_person").match(sentence.low, item.stop)

    def _noun_phrase(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        low = sentence.low
        if kind == "taste" and (shared := self.syntax("shared_head").match(low, start, limit)):
            return Item(start, shared.end(), shared.end())
        before = self.syntax("before_taste" if kind == "taste" else "determiners")
        if opening := before.match(low, start, limit):
            start = opening.end()
        words = phrase_words(self, low, start, limit)
        if kind in ("taste", "topic", "definite"):
            words = max(words, name_words(self, sentence, start, limit), key=len)
        if kind == "taste" and words:
            words = self._taste(sentence, words, limit)
        if not 0 < len(words) < MAX_WORDS or not self._is_kind(kind, sentence, words):
            return None
        end = words[-1].end()
        after = self.syntax("after_job" if kind in ("job", "trade") else "after_value")
        return Item(start, end, end) if after.match(low, end, limit) else None

    def _taste(self, sentence: Sentence, words: Words, limit: int) -> Words:
        """What qualifies a taste is part of it: to hate driving in snow is not to hate driving."""
        low, start, first = sentence.low, words[0].start(), words[0][0]
        link = self.syntax("qualifier").match(low, words[-1].end(), limit)
        if link and not self.syntax("time").match(low, words[-1].end() + 1):
            if not (more := phrase_words(self, low, link.end(), limit)):
                return []
            words = words + more
        # "The colors" are those of something that both speakers can see.
        is_pointed_at = low.endswith("the ", 0, start) and sentence.plain[start] == low[start]
        if first in self.words["not_tastes"] or (
            is_pointed_at and not self.syntax("the_taste").match(low, start)
        ):
            return []
        return [] if self.syntax("unfinished").match(low, words[-1].end(), limit) else words

    def _is_kind(self, kind: str, sentence: Sentence, words: Words) -> bool:
        texts = [word[0] for word in words]
        if texts[0].endswith("ing"):  # As in "waking up early".
            texts = [text for text in texts if text not in self.words["particles"]]
        if not self.words["not_nouns"].isdisjoint(texts):
            return False
        if kind == "definite":
            return self._is_definite(sentence.plain[words[0].start() : words[-1].end()], texts)
        if kind == "topic" and self.syntax("state").fullmatch(" ".join(texts)):
            return False
        if kind in _OPEN_KINDS:
            return singular(texts[-1]) not in self.words["abstract"]
        if not self.words["not_quite"].isdisjoint(texts):
            return False
        if kind == "trade":
            has_article = sentence.low.endswith((" a ", " an "), 0, words[0].start())
            is_open = has_article and len(texts) <= 4 and texts[-1] not in self.words["not_trades"]
            return is_open or self._ends_in("job", texts)
        if kind == "workplace" and sentence.low.endswith(" for ", 0, words[0].start()):
            return False  # With no article, as in "I work for charity", it names no employer.
        if kind == "substance":
            return len(texts) <= 2 and self._is_substance(texts[-1])
        if kind == "dish":
            is_plain = all(self._is_listed("dish_words", text) for text in texts[:-1])
            return is_plain and self._ends_in("food", texts)
        if kind in ("job", "activity") and any(text.endswith("'s") for text in texts):
            return False
        return self._ends_in(kind, texts)

    def _is_substance(self, word: str) -> bool:
        """What is unlisted must be a rare word: one can be allergic to quinoa, or to change."""
        is_rare = word.isalpha() and not is_common(self, word)
        return is_rare and not self._is_listed("figurative", word)

    def _is_definite(self, written: str, texts: list[str]) -> bool:
        is_name = any(map(str.isupper, written[:2]))
        is_number = len(texts) <= 3 and any(map(str.isdigit, written))
        is_definite = is_name or is_number or "@" in written or is_identifier(self, texts[0])
        return is_definite and texts[-1] not in self.words["not_definite"]

    def _ends_in(self, kind: str, texts: list[str]) -> bool:
        if any(self._is_listed(kind, " ".join(texts[-count:])) for count in (1, 2, 3)):
            return True
        suffix = f"{kind}_suffix"
        return self.has_syntax(suffix) and self.syntax(suffix).search(texts[-1]) is not None

    def _is_listed(self, section: str, phrase: str) -> bool:
        return phrase in self.words[section] or singular(phrase) in self.words[section]

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve(self)


ENGLISH = English("en")
