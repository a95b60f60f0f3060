"""The rules take any string. Work that grew faster than the text would hang these tests."""

import random

import pytest

from rearview_server.text.statements import find_statements
from rearview_server.text.statements.chinese import CHINESE
from rearview_server.text.statements.english import ENGLISH
from rearview_server.text.statements.language import Language
from rearview_server.text.statements.lexicon import sections
from rearview_server.text.statements.mood import asks_about_past, is_asserted, speaks_of_change
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.statement import Nature
from rearview_server.text.statements.templates import Notation, Template
from rearview_server.text.statements.values import read_value

PIECES = (
    "I|I'm|i|My|my dog|is|live in|like|not|and|,|.|?|a|Leeds|tea|always|ordered|user_7|'s|(aka|\""
    "|我|我的|住在|喜欢|不|北京|美式|来杯|叫|是|对|花生|过敏|，|、|了|\n|İ|ß|Ａ|\ud800|<a>|</a>|```|:|12"
)


def test_whatever_is_read_is_verbatim() -> None:
    chance, pieces = random.Random(1), PIECES.split("|")
    found = 0
    for _ in range(3000):
        text = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(1, 9)))
        asked = chance.choice(["", "Where do you live?", "你叫什么？"])
        for statement in find_statements(text, asked=asked, is_note=chance.random() < 0.5):
            assert statement.value and statement.value in statement.text
            assert statement.text in text
            found += 1
    assert found > 50


@pytest.mark.parametrize(
    "piece",
    [
        "I like a, ",
        "I'm a. ",
        "我喜欢",
        "我是。",
        "喜欢 不吃辣我住在北京了" * 60 + "。",
        "改下，了我，" * 150 + "。",
        "<a>",
        "<a ",
        "`",
        "~",
        "'",
        "“",
        "system:\n",
        "note: I like tea. ",
        " ",
    ],
    ids=lambda piece: ascii(piece[:12]),
)
def test_a_long_repetition_is_read_quickly(piece: str) -> None:
    text = piece * (200_000 // len(piece)) + ":"
    find_statements(text, asked=text, is_note=True)
    is_asserted(text)
    speaks_of_change(text)
    asks_about_past(text)


@pytest.mark.parametrize(
    ("code", "language", "word"), [("en", ENGLISH, "tea"), ("zh", CHINESE, "一杯茶")]
)
def test_every_rule_compiles(code: str, language: Language, word: str) -> None:
    """They are compiled at first use, so a slip in a rare one would otherwise lie in wait."""
    for name in language.words.table("syntax"):
        language.syntax(name)
    notation = Notation(language.words)
    for section in sections(f"statements_{code}").values():
        for nature, rows in section.items():
            for attribute, sources in rows.items():
                for source in sources.strip().splitlines():
                    template = Template(Nature(nature), attribute, source, notation)
                    assert template.pattern
                    kinds = filter(None, f"{template.kind}|{template.checked_kind}".split("|"))
                    for kind in kinds:
                        read_value(language, kind, Sentence(word, word, word), 0, len(word))
    for kinds_of_noun in language.words.table("noun_kinds").values():
        for kind in kinds_of_noun.split("|"):
            read_value(language, kind, Sentence(word, word, word), 0, len(word))
