"""Every function takes any string. Work that grew faster than the text would hang these tests."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rearview_server.text.chunks import split_chunks, split_sentences
from rearview_server.text.dates import asks_when, find_dates
from rearview_server.text.entities import entity_candidates, entity_key, extract_entities
from rearview_server.text.terms import index_terms, query_terms


def read_in_every_way(text: str) -> None:
    assert all(len(term) <= 128 for term in index_terms(text))
    query_terms(text)
    entity_key(text)
    extract_entities(text)
    entity_candidates(text)
    find_dates(text, date(2024, 6, 12))
    asks_when(text)
    split_sentences(text)
    split_chunks(text, 200, 20)


@pytest.mark.parametrize(
    "piece",
    ["好", "1", "-", "A", " ", ".", "a-", "1.", "a@", "《", "\u0e48\u0e38", "\ud800", "\0", "5月"],
    ids=ascii,
)
def test_a_long_run_of_one_thing_is_read(piece: str) -> None:
    read_in_every_way(piece * (60_000 // len(piece)))


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters()) | st.text("Aa1٣²十月年前号叫-./'@#_ \n\u0301İ"))
def test_no_text_raises(text: str) -> None:
    read_in_every_way(text)
