"""Text, metadata and times, written by one language and read by the others."""

import json

import pytest
from google.protobuf.json_format import MessageToDict
from google.protobuf.timestamp_pb2 import Timestamp

from clients.scenarios.drivers import DRIVERS

TEXT = '下周把Redis集群迁到杭州机房，ｒｅｄｉｓ 𠮷 👩‍👧 e\u0301 \0 \\ " </script> \u2028\r\n end '
METADATA = {
    "城市": "杭州",
    "": "an empty key",
    "__proto__": {"polluted": True},
    "constructor": "text",
    "numbers": [0, -1, 0.1, 1e-300, 6.02e23, 2**53 - 1, -(2**53) + 1],
    "nested": {"empty": {}, "none": None, "list": [[], [None, False, "7"]], "blank": ""},
}
TIMES = [
    "2024-03-01T00:30:00.123456+08:00",
    "1969-12-31T23:59:59.999999Z",
    "1970-01-01T00:00:00Z",
    "2999-01-01T00:00:00.000001Z",
]
FIELDS = {"session_id": "会话①", "speaker": "张三", "tags": ["标签", "a b"], "metadata": METADATA}
MEMORIES = [
    {"id": f"记忆/{n}", "kind": "turn", "text": TEXT, "event_time": time, **FIELDS}
    for n, time in enumerate(TIMES)
]


def nanoseconds(time):
    timestamp = Timestamp()
    timestamp.FromJsonString(time)
    return timestamp.ToNanoseconds()


def typed(value):
    """In Python False equals 0, which would hide a boolean that came back as a number."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def comparable(memories):
    return [
        {
            **{name: memory[name] for name in MEMORIES[0]},
            "event_time": nanoseconds(memory["event_time"]),
            "metadata": typed(memory["metadata"]),
        }
        for memory in memories
    ]


def test_values_are_stored_and_read_unchanged(client, api):
    client.write(memories=MEMORIES)
    for stored, time in zip(api.listed(), TIMES, strict=True):
        assert (stored.text, stored.event_time.ToNanoseconds()) == (TEXT, nanoseconds(time))
        assert typed(MessageToDict(stored.metadata)) == typed(METADATA)
    assert comparable(client.list(page_size=10)["memories"]) == comparable(MEMORIES)


def test_nanoseconds_are_kept_where_the_language_has_them(client, api):
    time = "2024-03-01T00:00:00.123456789Z"
    api.write({"id": "a", "text": "exact", "event_time": time})
    lost = 789 if client.language in ("python", "asyncio") else 0
    read = client.get(id="a")["memory"]["event_time"]
    assert nanoseconds(read) == nanoseconds(time) - lost
    client.write(memories=[{"id": "b", "text": "copy", "event_time": read}])
    assert api.memory("b").event_time.ToNanoseconds() == nanoseconds(read)


@pytest.mark.parametrize("writer", DRIVERS)
def test_what_one_language_writes_the_others_read(driver_for, server, namespace, writer):
    drivers = {language: driver_for(language) for language in DRIVERS}
    for driver in drivers.values():
        driver.connect(address=server.address, namespace=namespace)
        driver.watch_open()
    drivers[writer].write(memories=MEMORIES)
    for language, reader in drivers.items():
        listed = reader.list(page_size=3)["memories"]
        watched = [it["memory"] for it in reader.watch_next(count=len(MEMORIES))["changes"]]
        reader.watch_close()
        assert comparable(listed) == comparable(watched) == comparable(MEMORIES), language
        assert reader.texts(query="杭州", limit=1) == [TEXT], language
