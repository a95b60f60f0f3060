from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rearview_server.text.terms import fold, index_terms, query_terms

MIXED = "下周把Redis集群迁到杭州机房，顺便喂猫"


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("ＲＥＤＩＳ", "redis"),
        ("Café Straße Łódź İzmir", "cafe strasse lodz izmir"),
        ("Cafe\u0301", "cafe"),
        ("Ελλάδα Ёлка", "ελλαδα елка"),
        ("it’s 1–2", "it's 1-2"),
        ("ｶﾞ か\u3099", "ガ が"),
        ("한국어 がぱ น้ํา हिन्दी", "한국어 がぱ น้ํา हिन्दी"),
    ],
)
def test_folding_strips_accents_but_not_marks_that_spell(text: str, folded: str) -> None:
    assert fold(text) == folded


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The dogs were running to the dog", ["dog", "run", "dog"]),
        ("Bob's children went; they didn't", ["bob", "child", "go"]),
        ("The Who", ["the", "who"]),
        ("to be or not to be", ["to", "be", "or", "not", "to", "be"]),
        ("a long-term plan", ["long", "term", "plan"]),
        ("ZX-4417", ["zx4417", "zx", "4417"]),
        ("杭州猫", ["杭", "杭州", "州", "州猫", "猫"]),
        ("123，456", ["123", "456"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("... !", []),
    ],
)
def test_index_terms_come_in_order_with_repeats(text: str, terms: list[str]) -> None:
    assert index_terms(text) == terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        *((keyword, MIXED) for keyword in ["杭州", "猫", "redis", "ｒｅｄｉｓ"]),
        ("12345", "订单号12345已发货"),
        ("zx4417", "零件ＺＸ－４４１７缺货"),
        ("ZX-4417", "see zx4417"),
        ("ZX-4417", "it was ZX-4417—the old one"),
        ("ZX-4417", "the ZX-4417-rev2 board"),
        ("2.3.1", "升级到v2.3.1了"),
        ("user_001", "USER-001 left"),
        ("a@b.com", "写信给a@b.com。"),
        ("c++", "I write C++."),
        ("5551234", "call 555-1234"),
        ("1000", "it cost $1,000"),
        ("email", "an e-mail"),
        ("buying", "she bought it"),
        ("서울", "서울에서 살아요"),
        ("ラーメン", "昨日ﾗｰﾒﾝを食べた"),
        ("แมว", "ฉันรักแมวมาก"),
        ("👍", "fine👍🏽"),
    ],
)
def test_every_term_of_the_query_is_in_the_text(query: str, text: str) -> None:
    assert query_terms(query)
    assert set(query_terms(query)) <= set(index_terms(text))


@pytest.mark.parametrize(
    ("query", "other"),
    [("C++", "C#"), ("C#", "C"), ("v1.2", "v12"), ("12345", "12354"), ("1-12", "11-2")],
)
def test_a_look_alike_lacks_the_heaviest_term(query: str, other: str) -> None:
    weights = query_terms(query)
    assert max(weights, key=weights.__getitem__) not in index_terms(other)


def test_chinese_function_words_and_inner_characters_weigh_less() -> None:
    weights = query_terms("我在杭州的猫叫什么")
    assert weights["杭州"] == 1.0 > weights["杭"] > weights["州的"] > weights["的"]
    assert weights["什么"] == weights["的"]
    assert query_terms("猫") == {"猫": 1.0}
    assert query_terms("成都的酒吧")["酒吧"] == 1.0


def test_threads_get_the_same_terms() -> None:
    stems = [f"{first}{second}walk" for first in "bcdfg" for second in "aeiou"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(index_terms, (stem + "ing" for stem in stems))) == [[s] for s in stems]


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("ab1.-_'@+#, 好的"))
def test_a_text_as_a_query_has_the_terms_that_it_is_indexed_by(text: str) -> None:
    weights = query_terms(text)
    assert set(weights) == set(index_terms(text))
    assert all(term and 0 < weight <= 1 for term, weight in weights.items())


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_folding_twice_changes_nothing(text: str) -> None:
    assert fold(fold(text)) == fold(text)
