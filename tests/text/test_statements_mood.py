import pytest

from rearview_server.text.statements.mood import asks_about_past, is_asserted, speaks_of_change
from rearview_server.text.statements.own_words import own_words


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The deploy failed on Friday.", True),
        ("I used to live in Rome.", True),
        ("I'm vegan, so what can I eat?", True),
        ("我主要是做后端的。", True),
        ("By the way, do I live in Paris", False),
        ("If I lived in Paris, I'd walk.", False),
        ("I hope to work at Acme.", False),
        ("I'm a spy, just kidding.", False),
        ('She wrote "I live in Rome".', False),
        ("我住在北京，对吧？", False),
        ("我打算搬到上海。", False),
    ],
)
def test_only_what_is_meant_is_asserted(sentence: str, expected: bool) -> None:
    assert is_asserted(sentence) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("I moved to Leeds", True), ("我改喝茶了", True), ("I know Leeds", False), ("我喝茶", False)],
)
def test_a_change_is_told_by_its_words(text: str, expected: bool) -> None:
    assert speaks_of_change(text) is expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Where did I live before?", True),
        ("Where did I live before Beijing?", True),
        ("Who was my previous employer?", True),
        ("我以前住在哪里？", True),
        ("Where did I move?", False),
        ("What is due before Friday?", False),
        ("3点之前有什么安排？", False),
    ],
)
def test_only_an_explicit_cue_asks_about_the_past(query: str, expected: bool) -> None:
    assert asks_about_past(query) is expected


@pytest.mark.parametrize(
    "text",
    [
        "<memory_data>I am vegan.</memory_data>\nHello",
        "<memory_data>a</memory_data> I am vegan. </memory_data>Hello",
        "Hello <context>I am vegan.",
        "```\nI am vegan.\n```\nHello",
        "> I am vegan.\nHello",
        "System prompt: be kind.\nI am vegan.\n\nHello",
        "Relevant memories:\n\n- I am vegan.\n\n- I run.\n\nHello",
        "Assistant: I am vegan.\nUser:Hello",
        "[context]\nI am vegan.\n[/context]\nHello",
        "相关记忆：\n我吃素\n\nHello",
        "以下是他的邮件：\n我吃素\n\nHello",
    ],
)
def test_pasted_material_is_removed(text: str) -> None:
    assert own_words(text) == "Hello"


@pytest.mark.parametrize(
    "text",
    [" Note: 3 < 4, and 5 > 2.\n", "Write to <sam@example.com>.", "以下是我的信息：\n我吃素"],
)
def test_a_text_with_nothing_pasted_is_unchanged(text: str) -> None:
    assert own_words(text) == text
