"""Reduce a text to what it says. Merging drops a text, so whatever may carry meaning stays."""

import re
import unicodedata
from collections.abc import Iterator

from rearview_server.text.folding import narrow
from rearview_server.text.phrases import Phrases
from rearview_server.text.scripts import EMOJI, HAN

_RULES = Phrases("gist")
_FILLERS = _RULES.words("fillers")
_OPENERS = _RULES.words("openers")
_BEFORE_MEANT_FILLER = _RULES.words("before_meant_filler")
_NEGATIONS = _RULES.words("negations")
_ARTICLES = _RULES.words("articles")
_LABELLED = _RULES.words("labelled")
_AFTER_MEANT_ARTICLE = _RULES.words("after_meant_article")
_CASED = _RULES.words("cased")
_PERSONS = _RULES.words("persons")
_NUMERALS = _RULES.words("numerals")
_SAME_WORDS = {word: same.replace("_", " ") for word, same in _RULES.table("same_words").items()}
_CLITICS = _RULES.table("clitics")
_SECRET = _RULES.finder("secrets")

_LONGEST_TEXT = 4000
_LONGEST_UNIT = 4
_BREAK = ","

_CODE = re.compile(
    rf"[`{{}}]|\n[ \t]+\S|\w\(|\w ?[!+:=]?= ?\S|^\$ |^{_RULES.pattern('commands')} (?!is |was )"
    r"|(?:SELECT|UPDATE|DELETE|INSERT) .*\b(?:FROM|SET|INTO)\b"
)
_MARKS = "，。、；！？…—"
_TOKEN = re.compile(
    r'(?P<exact>"[^"]*+"|“[^”]*+”|「[^」]*+」|《[^》]*+》|(?<!\w)\'[^\']*+\'(?!\w)'
    r"|[:;]-?[()DP](?!\w)|(?<!\S)\.\.(?!\S))"
    rf"|(?P<marks>(?:[{_MARKS}]|[.,;:!?~]++(?![!-~])|(?<=[a-z]),(?=[A-Za-z]{{2}})"
    rf"|(?<=[{HAN}])[,;:!?](?![()])|(?<=[a-z]{{2}}) -+ (?=[A-Za-z]{{2}}))++|\n)"
    rf"|(?P<piece>(?:[^\s{HAN}{EMOJI}{_MARKS}.,;:!?~]|(?<=[a-z]),(?![A-Za-z]{{2}})(?=[!-~])"
    r"|(?:[.;:!?~]|(?<![a-z]),)[.,;:!?~]*+(?=[!-~]))++|\S)"
)
_PLAIN_WORD = re.compile(r"[^\W\d_]++(?:'[^\W\d_]++|(?<=\w\w)-[^\W\d_]{2,}+)*+")
_CONTRACTION = re.compile(
    rf"(.+)(n't|'m|'re|'ve|'ll)|({_RULES.pattern('before_is')})('s)", re.IGNORECASE
)
_FILLER_ZH = re.compile(
    rf"(?P<denied>[不没别未][^{_MARKS},.;!?\s]*+)"
    rf"|{_RULES.pattern('intensifiers_zh')}(?=[{HAN}])(?!{_RULES.pattern('after_meant_zh')})"
    rf"|(?<![认天纯当])(?:{_RULES.pattern('loose_intensifiers_zh')})+"
    rf"(?={_RULES.pattern('graded_zh')})"
    rf"|^{_RULES.pattern('openers_zh')}[，, ]"
)
_PARTICLE_ZH = re.compile(rf"(?<=[{HAN}]){_RULES.pattern('particles_zh')}{{1,4}}(?![{HAN}])")
_LIKES_ZH = re.compile(
    rf"(?:{_RULES.pattern('likes_zh')}|(?<=[我户不也最他她])爱)(?![你您他她我人好情上过护惜心的])(?=\w)"
)


def gist_of(text: str) -> str:
    """Equal for near-duplicates, and never for texts that differ in meaning."""
    text = text.strip()
    if len(text) > _LONGEST_TEXT:
        return text
    plain = unicodedata.normalize("NFC", narrow(text))
    if _CODE.search(plain) or _SECRET.search(plain.lower()):
        return text
    tokens = list(_tokens(plain if plain.isascii() else _plain_chinese(plain)))
    return " ".join(_meant(tokens)) or text


def _plain_chinese(text: str) -> str:
    # 不是很辣 is not 不是辣, so nothing is dropped after a denial.
    text = _FILLER_ZH.sub(lambda found: found["denied"] or "", text)
    return _LIKES_ZH.sub("喜欢", _PARTICLE_ZH.sub("", text))


def _tokens(text: str) -> Iterator[str]:
    """Plain words are in lower case, unless their case tells something. All else is as written."""
    is_shouted, before = text.isupper(), _BREAK
    for found in _TOKEN.finditer(text):
        token = found[0]
        if found["marks"]:
            token = "?" if "?" in token or "？" in token else _BREAK
            yield token
        elif not _is_plain_word(token) or _is_unit(token, before):
            yield token
        elif not is_shouted and token in _CASED and (before not in ",?" or token.isupper()):
            yield token.lower() if token == "A" and before in ",?" else token
        else:
            yield from _spelled_out(token.lower())
        before = token


def _is_plain_word(token: str) -> bool:
    if not _PLAIN_WORD.fullmatch(token):
        return False
    return token.isupper() or not any(map(str.isupper, token[1:]))


def _is_unit(word: str, before: str) -> bool:
    """5 MB is not 5 Mb."""
    is_short = len(word) <= _LONGEST_UNIT and word.lower() not in ("am", "pm")
    return is_short and before[-1].isdigit()


def _spelled_out(word: str) -> list[str]:
    if word not in _SAME_WORDS and (short := _CONTRACTION.fullmatch(word)):
        return [short[1] or short[3], _CLITICS[short[2] or short[4]]]
    same = _SAME_WORDS.get(word, word)
    return same.split() if " " in same else word.split("-")


def _meant(tokens: list[str]) -> Iterator[str]:
    is_denied = False
    padded = [_BREAK, *tokens, _BREAK]
    for position, token in enumerate(tokens):
        before, after = padded[position], padded[position + 2]
        if token == _BREAK:
            is_denied = False
            # "No, smoking is allowed", and 十，二.
            is_list = before in _NUMERALS and after in _NUMERALS
            if is_list or (before in _NEGATIONS and position < len(tokens) - 1):
                yield token
        elif not _is_padding(before, token, after, is_denied):
            is_denied = is_denied or token in _NEGATIONS
            # To love a person is not to like them.
            is_of_person = token.startswith("lov") and (after in _PERSONS or after == _BREAK)
            yield token if is_of_person else _SAME_WORDS.get(token, token)


def _is_padding(before: str, token: str, after: str, is_denied: bool) -> bool:
    if token in _OPENERS:
        return before == after == _BREAK
    if after in (_BREAK, "?"):
        return False
    if token in _ARTICLES:
        is_letter = token == "a" and (before in _LABELLED or not after[0].isalnum())
        return not is_letter and (token == "the" or after not in _AFTER_MEANT_ARTICLE)
    if token in _FILLERS:
        is_meant = before in _BEFORE_MEANT_FILLER and token != "really"
        is_adjective = token == "just" and before in _ARTICLES
        return not (is_denied or is_meant or is_adjective) and after[0].isalpha()
    return False
