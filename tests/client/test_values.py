from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import rearview
from rearview import Claim, Experience, Filter, Kind, Memory, Role, VectorQuery

SHANGHAI = ZoneInfo("Asia/Shanghai")
ENDLESS = {}
ENDLESS["again"] = ENDLESS


def test_every_field_comes_back_as_it_was_written(client):
    fields = {
        "id": "记忆/1",
        "kind": Kind.EXPERIENCE,
        "session_id": "s",
        "speaker": "小梅",
        "role": Role.TOOL,
        "event_time": datetime(1969, 5, 4, 1, 2, 3, 456789, SHANGHAI),
        "expire_time": datetime(2999, 1, 1, tzinfo=UTC),
        "tags": ["a", "标签"],
        "entities": ["Redis", "mei"],
        "metadata": {"a": {"b": [1, 2.5, None, True, "七", {}, []]}},
        "claim": Claim("mei", "city", "杭州"),
        "experience": Experience(problem="p", symptoms=["s"], solution="x", pitfalls=["y"]),
        "source_ids": ["earlier"],
        "importance": 0.0,
        "state": rearview.State.ARCHIVED,
    }
    client.write(Memory("nul \0 and 🐈", **fields))
    stored = client.get("记忆/1")
    assert stored.text == "nul \0 and 🐈"
    assert {name: getattr(stored, name) for name in fields} == fields


def test_whole_numbers_come_back_as_int(client):
    client.write("n", id="n", metadata={"a": 2**53, "b": 1.5, "c": np.int64(3), "d": np.True_})
    values = client.get("n").metadata.values()
    assert [(v, type(v)) for v in values] == [(2**53, int), (1.5, float), (3, int), (True, bool)]


@pytest.mark.parametrize(
    ("fields", "path", "words"),
    [
        ({"metadata": {"a": {"n": [2**53 + 1]}}}, "metadata.a.n[0]", "as a string"),
        ({"metadata": {"n": float("nan")}}, "metadata.n", "finite"),
        ({"metadata": {1: "x"}}, "metadata", "not a string"),
        ({"metadata": {"\ud800": "x"}}, "metadata", "surrogate"),
        ({"metadata": {"day": date(2025, 1, 1)}}, "metadata.day", "not date"),
        ({"metadata": ENDLESS}, "metadata" + ".again" * 32, "too deeply"),
        ({"tags": ["ok", "\udc80"]}, "tags[1]", "surrogate"),
        ({"tags": b"bytes"}, "tags[0]", "not bytes"),
        ({"event_time": datetime.fromisoformat("2025-01-01")}, "event_time", "naive"),
        ({"kind": "trun"}, "kind", "turn, note"),
        ({"kind": Kind.UNKNOWN}, "kind", "one of"),
        ({"vector": np.ones((2, 2))}, "vector", "flat"),
        ({"vector": "123"}, "vector", "not str"),
        ({"id": 7}, "id", "not int"),
    ],
)
def test_a_bad_value_is_refused_by_name_before_it_is_sent(dead_address, fields, path, words):
    with pytest.raises(rearview.InvalidArgumentError, match=words) as caught:
        rearview.Client(dead_address).write(["fine", Memory("bad", **fields)])
    assert caught.value.field == f"memories[1].{path}"
    assert caught.value.field in str(caught.value)


@pytest.mark.parametrize("kind", [Kind.TURN, "turn", "TURN", "KIND_TURN"])
def test_an_enum_can_be_a_string(client, kind):
    client.write("hello", id="m", kind=kind)
    assert client.get("m").kind is Kind.TURN


def test_a_bare_string_is_never_split(client):
    client.write(Memory("hello", id="abc", tags="work", experience=Experience(symptoms="slow")))
    [memory] = client.list(filter=Filter(tags_all="work", kinds="note"))
    assert (memory.tags, memory.experience.symptoms) == (["work"], ["slow"])
    assert client.delete("abc").deleted_count == 1


def test_arrays_serve_as_vectors(client):
    east, north = np.eye(2, dtype=np.float32)
    client.write([Memory("east", vector=east), Memory("north", vector=north)])
    best = client.search(VectorQuery(np.array([0.1, 0.9])), include_vectors=True)[0]
    assert (best.text, best.memory.vector) == ("north", [0.0, 1.0])


@pytest.mark.parametrize(
    ("zone", "sent"),
    [
        (SHANGHAI, "Asia/Shanghai"),
        (timezone(timedelta(hours=8)), "+08:00"),
        (timezone(-timedelta(hours=3, minutes=30)), "-03:30"),
    ],
)
def test_yesterday_is_read_in_the_zone_of_the_event_time(client, zone, sent):
    client.write("昨天去看了牙医", id="m", event_time=datetime(2024, 3, 1, 0, 30, tzinfo=zone))
    memory = client.get("m")
    assert (memory.time_zone, memory.dates[0].first_day) == (sent, date(2024, 2, 29))


def test_utc_leaves_the_zone_to_the_namespace_and_a_named_zone_wins(client):
    client.configure_namespace(time_zone="Europe/Berlin")
    client.write("a", id="a", event_time=datetime.now(UTC))
    client.write("b", id="b", event_time=datetime.now(SHANGHAI), time_zone="Asia/Tokyo")
    assert [memory.time_zone for memory in client.list()] == ["Europe/Berlin", "Asia/Tokyo"]


def test_a_query_is_read_in_the_zone_of_the_reference_time(client):
    client.write("dentist")
    now = datetime(2024, 3, 1, 0, 30, tzinfo=SHANGHAI)
    result = client.search("yesterday", reference_time=now, explain=True)
    assert result.query_dates == [rearview.DateRange(date(2024, 2, 29), date(2024, 2, 29))]


def test_mixed_zones_in_one_write_are_warned_of(client):
    zones = [SHANGHAI, ZoneInfo("Europe/Berlin")]
    result = client.write([Memory(zone.key, event_time=datetime.now(zone)) for zone in zones])
    assert "several zones" in result.warnings[0]


def test_a_stored_memory_can_be_copied_with_its_dates(client, namespace):
    client.write("昨天下雨", id="m", event_time=datetime(2024, 3, 1, 0, 30, tzinfo=SHANGHAI))
    original = client.get("m")
    client.write(original, namespace=f"{namespace}/copy")
    assert client.get("m", namespace=f"{namespace}/copy").dates == original.dates
