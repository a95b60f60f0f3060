import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rearview_server.text.chunks import split_chunks, split_sentences
from rearview_server.text.token_count import estimate_tokens


@pytest.mark.parametrize(
    "sentences",
    [
        ["It works.", "Really?!", "yes"],
        ["Dr. Li paid 3.50 for v2.3.1, e.g. on a.com.", "J. K. Rowling did not."],
        ["We left at 5 p.m. and slept.", "Apples, pears etc.", "No. 5 is mine."],
        ['She said "Stop."', '"Why?" he asked.'],
        ["Well... maybe.", "So do I.", "Fine."],
        ["1. Buy milk.", "It costs 2.", "Go."],
    ],
)
def test_english_sentences_end_at_stops_but_not_abbreviations(sentences: list[str]) -> None:
    assert split_sentences(" ".join(sentences)) == sentences


def test_chinese_sentences_keep_their_closing_quotes() -> None:
    sentences = ["他说：“走吧。”", "好！", "版本3.5可以吗？", "先这样；", "真的?", "对"]
    assert split_sentences("".join(sentences)) == sentences


def test_a_new_line_ends_a_sentence() -> None:
    assert split_sentences(" one\r\n\n two \n") == ["one", "two"]
    assert split_sentences(" \n") == []


def test_short_text_is_one_chunk() -> None:
    assert split_chunks(" Hi. Bye. ", 10, 2) == [" Hi. Bye. "]


@pytest.mark.parametrize(
    ("piece", "ending"),
    [
        ("One two, three. ", ". "),
        ("one two, ", ", "),
        ("seven ", " "),
        ("货ZX-4417号", ("货", "号")),
    ],
)
def test_chunks_end_at_the_best_break_in_reach(piece: str, ending: str | tuple[str, ...]) -> None:
    assert all(chunk.endswith(ending) for chunk in split_chunks(piece * 40, 17, 3))


def test_neighbours_share_whole_sentences() -> None:
    text = "甲甲甲。乙乙乙。丙丙丙。丁丁丁。"
    assert split_chunks(text, 12, 5) == ["甲甲甲。乙乙乙。丙丙丙。", "丙丙丙。丁丁丁。"]


def test_the_end_of_unbroken_chinese_is_kept() -> None:
    chunks = split_chunks("好" * 30_000 + "钥匙在花盆下", 200, 20)
    assert chunks[-1].endswith("钥匙在花盆下")
    assert len(chunks) < 200


TEXTS = st.text("ab1 .,\n好。😀-", min_size=1, max_size=200)


@settings(derandomize=True, deadline=None)
@given(TEXTS, st.integers(2, 20))
def test_without_overlap_the_chunks_join_up_to_the_text(text: str, limit: int) -> None:
    assert "".join(split_chunks(text, limit, 0)) == text


@settings(derandomize=True, deadline=None)
@given(TEXTS, st.integers(2, 20), st.integers(0, 30))
def test_chunks_fit_and_cover_the_text(text: str, limit: int, overlap: int) -> None:
    covered = 0
    for chunk in split_chunks(text, limit, overlap):
        assert 0 < estimate_tokens(chunk) <= limit
        start = text.rindex(chunk, 0, covered + len(chunk))
        covered = max(covered, start + len(chunk))
    assert covered == len(text)
