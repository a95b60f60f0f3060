"""Names in Chinese, found by word lists and by the words around them."""

import re
from collections.abc import Iterator

from rearview_server.text.entities.spans import Span, matches, spans
from rearview_server.text.rules import Rules, first_characters
from rearview_server.text.scripts import HAN

_RULES = Rules("entities_zh")
_FALSE_SURNAMES = _RULES.words("false_surnames")
_NOT_AFTER_PREFIX = _RULES.words("not_after_prefix")
_NOT_PREFIXES = _RULES.words("not_prefixes")
_GENERIC = re.compile(rf"(?:{_RULES.pattern('generic')}|[一二两三四五六七八九十几多大小新老好])+")

_HAN = f"[{HAN}]"
_BOUNDARY = _RULES.pattern("boundary_characters", "boundary_words")
_NAME_CHARACTER = rf"(?:(?!{_BOUNDARY}){_HAN})"
_NAME_END = rf"(?!{_NAME_CHARACTER})"
_SURNAME = _RULES.pattern("plain_surnames", "other_surnames")
_GIVEN = rf"(?:(?!{_BOUNDARY}|明[早晚]|小[时组区]){_RULES.pattern('given_characters')})"
_TITLE = (
    rf"(?:{_RULES.pattern('titles')}"
    rf"|(?!{_RULES.pattern('not_titles')}){_RULES.pattern('short_titles')})"
)

_KNOWN = re.compile(_RULES.pattern("places", "organisations", "stock_names"))
_PERSON = re.compile(
    first_characters([*_RULES.words("plain_surnames", "other_surnames"), "小", "老"])
    + rf"(?:{_RULES.pattern('plain_surnames')}{_GIVEN}{{1,2}}|{_SURNAME}{_TITLE}"
    rf"|{_SURNAME}{_GIVEN}{{1,2}}(?={_RULES.pattern('titles')})|[小老]{_SURNAME}(?!{_GIVEN}))"
)
_FOREIGN_PERSON = re.compile(
    rf"{_NAME_CHARACTER}{{2,5}}(?:·{_NAME_CHARACTER}{{1,5}}){{1,2}}{_NAME_END}"
)
_TOWN = re.compile(
    rf"{_RULES.pattern('dwelling')}({_NAME_CHARACTER}{{2,3}}(?<![城都郊市小社地山农乡景学])[市县区镇村])"
)
_WORK = re.compile(r"《([^《》\n]{1,80})》")

_QUOTED = r"[“\"「『‘']([^“”\"「」『』‘’'\n，。！？]{1,30})[”\"」』’']"
_BARE = rf"(?!什么|啥|多少|名字)((?:(?![的了是吗呢吧啊]){_HAN}){{2,6}})(?![^的了吗呢吧啊\W])"
_ANNOUNCED = re.compile(
    rf"{_RULES.pattern('naming', 'code_naming')}(?:就|定|改)?(?:叫做|[是为叫])?+[: ]{{0,2}}"
    rf"(?:{_QUOTED}|(?![我你他她它这那]){_BARE}|(?!什么|啥)({_NAME_CHARACTER}{{2,4}}){_NAME_END})"
    rf"|(?:项目|叫){_QUOTED}|{_QUOTED}(?=项目|计划)"
)
# 叫 also means "to order" and "to tell", so what follows must look like a name.
_CALLED = re.compile(
    rf"叫((?:{_SURNAME}|[小阿]){_NAME_CHARACTER}{{1,2}}{_NAME_END}|{_SURNAME}{_GIVEN}{{1,2}}"
    rf"|(?P<twice>{_NAME_CHARACTER})(?P=twice)"
    rf"|(?<=[我他她它猫狗]叫)(?!外卖|醒|出租|快递|救护|名字|声){_NAME_CHARACTER}{{2,3}}(?!\w))"
)

_SUFFIX = re.compile(_RULES.pattern("suffixes"))
_MAX_STEM_LENGTH = 8
# Only a boundary is captured. Known words go first, since they may hold a boundary character.
_STEM_PIECE = re.compile(
    rf"{_RULES.pattern('name_words', 'places', 'organisations')}"
    rf"|({_RULES.pattern('suffixes', 'boundary_characters', 'boundary_words')}|[^{HAN}A-Za-z])"
)


def chinese_spans(text: str) -> Iterator[Span]:
    yield from spans(_KNOWN, text)
    yield from (match.span() for match in matches(_PERSON, text) if _is_person(match, text))
    yield from spans(_TOWN, text)
    yield from _institutions(text)
    if "《" in text:
        yield from spans(_WORK, text)
    if "·" in text:
        yield from spans(_FOREIGN_PERSON, text)
    if "叫" in text:
        yield from spans(_CALLED, text)
    if any(character in text for character in "叫名称号號项划"):
        yield from spans(_ANNOUNCED, text)


def _is_person(match: re.Match[str], text: str) -> bool:
    start = match.start()
    before = text[max(start - 1, 0) : start + 1]
    if match[0][0] in "小老":
        return not (
            match[0][1] in _NOT_AFTER_PREFIX
            or before in _NOT_PREFIXES
            or text[start + 1 : start + 3] in _FALSE_SURNAMES
        )
    return before not in _FALSE_SURNAMES and match[0][:2] not in _FALSE_SURNAMES


def _institutions(text: str) -> Iterator[Span]:
    """Names such as 浙江大学, found by going back from the suffix to a word that is no name."""
    for suffix in matches(_SUFFIX, text):
        end = suffix.start()
        start = max(end - _MAX_STEM_LENGTH - 2, 0)
        for piece in _STEM_PIECE.finditer(text, start, end):
            if piece[1]:
                start = piece.end()
        if 2 <= end - start <= _MAX_STEM_LENGTH and not _GENERIC.fullmatch(text, start, end):
            yield start, suffix.end()
