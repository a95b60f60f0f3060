"""Where names and values begin and end in English."""

import re
from collections.abc import Iterator
from functools import cached_property

from rearview_server.text.rules import Rules
from rearview_server.text.statements.language import Item, Language
from rearview_server.text.statements.lexicon import singular
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.words import STOP_WORDS, stem

_HEAD = re.compile(r"[a-z']*")
_PLAIN_WORD = re.compile(r"[a-z']+")
_WORD = re.compile(
    r"(?:st|dr|mr|mrs|ms|mt|prof)\.|&|[$£€#@]?\w++(?:[-'./@:&+]\w++|,\d{3})*+[+#%]*+"
)
_IDENTIFIER = re.compile(r"[a-z][a-z\d]*+(?:[-_.][a-z\d]++)++|[a-z]++\d[a-z\d]*+")
_MAX_WORDS = 7
_NAME_KINDS = ("place", "org", "person", "label")
_NARROWER_KINDS = {"own_name": "person", "company": "org", "school": "org"}

_Words = list[re.Match[str]]


class English(Language):
    def head(self, low: str, position: int) -> str:
        return match[0] if (match := _HEAD.match(low, position)) else ""

    def may_state(self, low: str) -> bool:
        return not self._trigger_words.isdisjoint(_PLAIN_WORD.findall(low))

    def name_ends(self, sentence: Sentence, start: int) -> Iterator[int]:
        if thing := self.syntax("named_thing").match(sentence.low, start):
            if thing["name"] not in self.words["deictic"]:
                yield thing.end()
        words = self._name_words(sentence, start)
        if not words:
            word = _WORD.match(sentence.low, start)
            if word and self._is_identifier(word[0].removesuffix("'s")):
                yield start + len(word[0].removesuffix("'s"))
        elif self._opens_name(sentence, words):
            yield words[-1].end() - 2 * words[-1][0].endswith("'s")

    def item(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        if kind in _NAME_KINDS:
            return self._name(kind, sentence, start, limit)
        if kind in _NARROWER_KINDS:
            item = self._name(_NARROWER_KINDS[kind], sentence, start, limit)
            return item if item and self._is_narrower(kind, sentence, item) else None
        return self._noun_phrase(kind, sentence, start, limit)

    def _name(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        low = sentence.low
        if before := self.syntax(f"before_{kind}").match(low, start, limit):
            start = before.end()
        words = self._name_words(sentence, start, limit) or self._uncased(
            kind, sentence, start, limit
        )
        if not words:
            return self._noun_phrase("workplace", sentence, start, limit) if kind == "org" else None
        end = words[-1].end()
        name = low[start:end]
        if name in self.words[f"not_{kind}"] or name in self.words["fillers"]:
            return None
        if kind in ("place", "person") and name.endswith("'s"):
            return None
        after = self.syntax("after_name").match(low, end, limit)
        return Item(start, end, after.end()) if after else None

    def _is_narrower(self, kind: str, sentence: Sentence, item: Item) -> bool:
        """After "I'm", "I left" or "I go to", a name could be that of anything."""
        name = sentence.low[item.start : item.end]
        first = name.split()[0]
        if kind == "school":
            return self.syntax("school_word").search(name) is not None
        if name in self.words["places"]:
            return False
        is_cased = not sentence.plain[item.start : item.end].islower()
        if kind == "company":
            is_other = (
                name in self.words["not_company"]
                or first in self.words["given_names"]
                or "'s" in name
            )
            return (is_cased or name in self.words["known_names"]) and not is_other
        is_shouted = sentence.plain[item.start : item.end].isupper()
        return first in self.words["given_names"] or (
            is_cased and not is_shouted and not self._is_common(first)
        )

    def _name_words(self, sentence: Sentence, start: int, limit: int | None = None) -> _Words:
        words: _Words = []
        kept = 0
        for word in _words(sentence.low, start, len(sentence.low) if limit is None else limit):
            written = sentence.plain[word.start() : word.end()]
            is_capital = written != word[0] or (not written.isascii() and written.upper() == written)
            if word[0] in self.words["not_names"] or (
                not words
                and word[0] in STOP_WORDS
                and not written.isupper()
                and word[0] not in self.words["given_names"]
            ):
                break
            if not is_capital and not (
                words and (word[0] in self.words["connectors"] or word[0].isdigit())
            ):
                break
            words.append(word)
            if is_capital or word[0].isdigit():
                kept = len(words)
        return words[:kept]

    def _uncased(self, kind: str, sentence: Sentence, start: int, limit: int) -> _Words:
        """An identifier, or an uncommon word from someone who types no capitals."""
        words = self._phrase_words(sentence.low, start, limit)
        if kind != "place" and words and self._is_identifier(words[0][0]):
            return words[:1]
        if not 1 <= len(words) <= 2 or sentence.plain != sentence.low:
            return []
        phrase = sentence.low[start : words[-1].end()]
        if phrase in self.words["known_names"]:
            return words
        is_rare = all(word[0].isalpha() and not self._is_common(word[0]) for word in words)
        return words if is_rare else []

    def _opens_name(self, sentence: Sentence, words: _Words) -> bool:
        """The first word of a sentence has a capital, whatever it is."""
        first = words[0][0].removesuffix("'s")
        if first in self.words["relations"] or first in self.words["not_subjects"]:
            return False
        if words[0].start() > 0 or first in self.words["given_names"] or first in self._names:
            return True
        if len(words) > 1:
            return stem(first) not in self._verbs
        return self._is_identifier(first) or not self._is_common(first)

    def _noun_phrase(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        low = sentence.low
        before = self.syntax("before_taste" if kind == "taste" else "determiners")
        opening = before.match(low, start, limit)
        start = opening.end() if opening else start
        words = self._phrase_words(low, start, limit)
        if kind == "taste" and words:
            words = self._taste(sentence, words, limit)
        elif kind in ("topic", "definite") and (title := self._name_words(sentence, start, limit)):
            words = max(words, title, key=len)
        if not words or len(words) >= _MAX_WORDS:
            return None
        end = words[-1].end()
        if not self._is_kind(kind, sentence, words) or not self.syntax("after_value").match(
            low, end, limit
        ):
            return None
        return Item(start, end, end)

    def _phrase_words(self, low: str, start: int, limit: int) -> _Words:
        words: _Words = []
        for word in _words(low, start, limit):
            if word[0] in self.words["stops"] or self.syntax("time").match(low, word.start()):
                break
            words.append(word)
        return words

    def _taste(self, sentence: Sentence, words: _Words, limit: int) -> _Words:
        """What qualifies a taste is part of it: to hate driving in snow is not to hate driving."""
        low, start = sentence.low, words[0].start()
        if link := self.syntax("qualifier").match(low, words[-1].end(), limit):
            if more := self._phrase_words(low, link.end(), limit):
                words = words + more
            elif not self.syntax("time").match(low, words[-1].end() + 1):
                return []
        is_name = sentence.plain[start] != low[start]
        if (
            low.endswith("the ", 0, start)
            and not is_name
            and words[0][0] not in self.words["the_tastes"]
        ):
            return []
        if words[0][0] in self.words["not_tastes"] or self.syntax("unfinished").match(
            low, words[-1].end(), limit
        ):
            return []
        return words

    def _is_kind(self, kind: str, sentence: Sentence, words: _Words) -> bool:
        texts = [word[0] for word in words]
        if not self.words["deictic"].isdisjoint(texts) or not self.words["finite"].isdisjoint(
            texts
        ):
            return False
        if kind == "definite":
            written = sentence.plain[words[0].start() : words[-1].end()]
            is_name = written[0].isupper() or written[1:2].isupper()
            is_number = len(texts) <= 3 and any(character.isdigit() for character in written)
            is_definite = is_name or is_number or self._is_identifier(texts[0])
            return is_definite and texts[-1] not in self.words["not_definite"]
        if kind in ("thing", "taste", "topic"):
            return singular(texts[-1]) not in self.words["abstract"]
        if not self.words["not_quite"].isdisjoint(texts):
            return False
        if kind == "job" and any(text.endswith("'s") for text in texts):
            return False
        if kind == "dish":
            return self._is_kind("food", sentence, words) and all(
                singular(text) in self.words["dish_words"] or text in self.words["dish_words"]
                for text in texts[:-1]
            )
        endings = (" ".join(texts[-count:]) for count in (1, 2, 3))
        if any(it in self.words[kind] or singular(it) in self.words[kind] for it in endings):
            return True
        suffix = f"{kind}_suffix"
        return self.has_syntax(suffix) and self.syntax(suffix).search(texts[-1]) is not None

    def _is_identifier(self, word: str) -> bool:
        """An ordinary compound such as "well-being" is told by its parts."""
        if not _IDENTIFIER.fullmatch(word):
            return False
        parts = word.split("-")
        return not all(map(str.isalpha, parts)) or not self.words["systems"].isdisjoint(parts)

    def _is_common(self, word: str) -> bool:
        if word in self._names or word in self.words["given_names"]:
            return False
        is_listed = stem(word) in self._common or singular(word) in self.words["ordinary"]
        return is_listed or self.syntax("ordinary_suffix").search(word) is not None

    @cached_property
    def _trigger_words(self) -> frozenset[str]:
        return frozenset(self._rarest(phrase) for phrase in self.triggers)

    def _rarest(self, phrase: str) -> str:
        words: list[str] = _PLAIN_WORD.findall(phrase)
        return max(words, key=lambda word: (word not in self.words["everyday"], len(word)))

    @cached_property
    def _verbs(self) -> frozenset[str]:
        return frozenset(map(stem, Rules("common_en").words("leading")))

    @cached_property
    def _common(self) -> frozenset[str]:
        words = Rules("common_en").words("other") | Rules("entities_en").words("never", "openers")
        return self._verbs.union(map(stem, words | STOP_WORDS))

    @cached_property
    def _names(self) -> frozenset[str]:
        return Rules("entities_en").words("names", "ambiguous") | self.words["known_names"]


def _words(low: str, start: int, limit: int) -> Iterator[re.Match[str]]:
    """The words from here on, for as long as single spaces join them."""
    for _ in range(_MAX_WORDS):
        if not (word := _WORD.match(low, start, limit)):
            return
        yield word
        if low[word.end() : word.end() + 1] != " ":
            return
        start = word.end() + 1


ENGLISH = English("en")
