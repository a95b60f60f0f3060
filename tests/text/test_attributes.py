import pytest
from hypothesis import given
from hypothesis import strategies as st

from rearview_server.text.statements.attributes import (
    Attribute,
    asking_terms,
    known_attributes,
    read_attribute,
    value_key,
)
from rearview_server.text.terms import query_terms


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("residence", ["city", "lives_in", "Lives In", "livesIn", "home", "location", "居住地"]),
        ("ticket_number", ["ticket_id", "工单号"]),
        ("employer", ["company", "works-at"]),
        ("allergy", ["allergic_to", "allergies", "过敏"]),
        ("alias", ["aka", "别名"]),
        ("favorite_color", ["favourite colour", "最喜欢的颜色"]),
        ("preferred_seat", ["seat_preference", "preferred seats"]),
        ("frequent_flyer_tier", ["Frequent Flyer Tier"]),
    ],
)
def test_synonyms_share_a_key(key: str, names: list[str]) -> None:
    assert {read_attribute(name).key for name in [key, *names]} == {key}


def test_a_denial_shares_the_key_of_what_it_denies() -> None:
    assert read_attribute("dislikes") == Attribute("likes", denies=True, is_additive=True)
    assert read_attribute("not_works_at") == Attribute("employer", denies=True)
    assert read_attribute("not_allergy") == Attribute("allergy", True, True, True)
    assert not read_attribute("notes").denies


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("order_number", True),
        ("supportTicketId", True),
        ("booking reference", True),
        ("航班号", True),
        ("退款单号", True),
        ("phone_number", False),
        ("passport_number", False),
        ("suitcase_code", False),
        ("手机号", False),
    ],
)
def test_only_numbers_of_which_one_has_many_are_additive(name: str, expected: bool) -> None:
    assert read_attribute(name).is_additive is expected


def test_the_names_offered_are_keys() -> None:
    assert [it for it in known_attributes() if read_attribute(it).key != it] == ["dislikes"]


@pytest.mark.parametrize(
    ("question", "attribute", "expected"),
    [
        ("Where do I live?", "city", True),
        ("我住哪儿？", "residence", True),
        ("我最喜欢什么颜色？", "favorite_color", True),
        ("What is my locker code?", "locker_code", True),
        ("What is my address?", "residence", True),
        ("我现在在哪个城市？", "residence", True),
        ("Who is my employer?", "employer", True),
        ("我在哪儿上班？", "employer", True),
        ("我是做什么的？", "occupation", True),
        ("Where am I from?", "hometown", True),
        ("我是哪里人？", "hometown", True),
        ("Any mail from Bob?", "hometown", False),
        ("Where do I live?", "occupation", False),
        ("Where do I work?", "residence", False),
        ("超市几点关门？", "residence", False),
    ],
)
def test_a_question_names_its_attribute(question: str, attribute: str, expected: bool) -> None:
    assert asking_terms(attribute).isdisjoint(query_terms(question)) is not expected


@pytest.mark.parametrize(
    ("one", "other"),
    [("an Americano", "americanos"), ("北京市", "北京"), ("美式咖啡", "美式"), ("Ran", "running")],
)
def test_ways_of_writing_a_value_meet(one: str, other: str) -> None:
    assert value_key(one) == value_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("room 12", "room 21"),
        ("-5", "5"),
        ("A-", "A"),
        ("university", "universe"),
        ("sams@example.com", "sam@example.com"),
        ("永辉超市", "永辉超"),
    ],
)
def test_different_values_stay_apart(one: str, other: str) -> None:
    assert value_key(one) != value_key(other)


@given(st.text())
def test_any_name_or_value_is_taken(text: str) -> None:
    read_attribute(text)
    asking_terms(text)
    value_key(text)
