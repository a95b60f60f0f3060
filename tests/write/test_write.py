from concurrent.futures import ThreadPoolExecutor

import pytest

from rearview.v1.memory_pb2 import KIND_NOTE, STATE_ACTIVE
from rearview.v1.memory_service_pb2 import OUTCOME_DUPLICATE, OUTCOME_REPLACED, OUTCOME_STORED
from tests.calls import entity, keyword, refused, turn, vector


def outcomes(reply):
    return [result.outcome for result in reply.results]


def test_a_memory_is_searchable_at_once_and_has_defaults(api):
    reply = api.Write(memories=[{"text": "The spare key is under the blue flowerpot"}])
    (hit,) = api.Search(query="where is the key?").hits
    memory = hit.memory
    assert (memory.id, reply.revision) == (reply.results[0].id, 1)
    assert (memory.kind, memory.state, memory.version) == (KIND_NOTE, STATE_ACTIVE, 1)
    assert 0 < memory.event_time.ToNanoseconds() <= memory.create_time.ToNanoseconds()
    assert not memory.vector


def test_every_given_field_comes_back(api):
    fields = {
        "id": "m",
        "text": "restart the resolver",
        "kind": "KIND_EXPERIENCE",
        "session_id": "s",
        "speaker": "ops",
        "role": "ROLE_TOOL",
        "event_time": "1969-07-20T20:17:40.123456789Z",
        "expire_time": "9999-12-31T23:59:59Z",
        "tags": ["b", "a"],
        "entities": ["dns"],
        "metadata": {"n": 1.5, "deep": {"list": [None, True, "x"]}},
        "claim": {"attribute": "cause", "value": "ndots"},
        "experience": {"problem": "lookups", "pitfalls": ["flushing caches"]},
        "source_ids": ["elsewhere"],
        "importance": 0,
        "state": "STATE_ACTIVE",
    }
    api.write(fields)
    memory = api.Get(id="m").memory
    for name in ("create_time", "update_time", "version", "evidence_count"):
        memory.ClearField(name)
    assert memory == api.request("Write", memories=[fields]).memories[0]
    assert api.found(queries=[keyword("ndots")]) == api.found(queries=[keyword("caches")]) != []


@pytest.mark.parametrize("kind", ["KIND_NOTE", "KIND_FACT"])
def test_a_repeat_is_a_duplicate_within_a_request_and_across_them(api, kind):
    memory = {"text": "Ada drinks oolong", "kind": kind, "metadata": {"a": 1, "b": 2}}
    first = api.Write(memories=[memory, memory])
    again = api.Write(memories=[{**memory, "metadata": {"b": 2, "a": 1}}])
    assert outcomes(first) + outcomes(again) == [OUTCOME_STORED, *[OUTCOME_DUPLICATE] * 2]
    assert len({result.id for result in [*first.results, *again.results]}) == 1
    assert [(it.evidence_count, it.version) for it in api.listed()] == [(3, 1)]


@pytest.mark.parametrize(
    "difference",
    [
        {"tags": ["x"]},
        {"speaker": "Bo"},
        {"metadata": {"owner": "bo"}},
        {"event_time": "2020-01-01T00:00:00Z"},
        {"id": "chosen"},
    ],
)
def test_the_same_text_with_anything_new_is_kept(api, difference):
    api.write("took the pill")
    reply = api.Write(memories=[{"text": "took the pill", **difference}])
    assert outcomes(reply) == [OUTCOME_STORED]


def test_a_note_is_stored_again_once_its_original_has_changed_or_gone(api):
    api.write({"id": "a", "text": "one"})
    replacing = api.Write(memories=[{"text": "one"}, {"id": "a", "text": "two"}])
    assert outcomes(replacing) == [OUTCOME_STORED, OUTCOME_REPLACED]
    api.Delete(ids=["a"])
    assert outcomes(api.Write(memories=[{"text": "two"}])) == [OUTCOME_STORED]
    assert api.texts() == ["one", "two"]


def test_repeated_turns_are_all_kept_in_order(api):
    api.write(turn("ok"), turn("ok"), turn("why"))
    api.write(turn("ok"))
    assert api.texts() == ["ok", "ok", "why", "ok"]


def test_writing_an_id_again_replaces_it_in_place_and_keeps_history(api):
    api.write({"id": "a", "text": "walrus", "tags": ["old"]}, "other")
    reply = api.Write(memories=[{"id": "a", "text": "penguin"}])
    assert (outcomes(reply), reply.results[0].version) == ([OUTCOME_REPLACED], 2)
    assert api.texts() == ["penguin", "other"]
    assert api.found(queries=[keyword("walrus")]) == api.texts(tags_any=["old"]) == []
    assert [it.text for it in api.Get(id="a", include_history=True).history] == ["walrus"]
    assert outcomes(api.Write(memories=[{"id": "a", "text": "penguin"}])) == [OUTCOME_DUPLICATE]


def nested(levels):
    return {"k": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"text": ""}, "text"),
        ({"text": " \n"}, "text"),
        ({"text": "好" * 350_000}, "text"),
        ({"id": "first"}, "id"),
        ({"id": "x" * 257}, "id"),
        ({"kind": 99}, "kind"),
        ({"role": -1}, "role"),
        ({"importance": 1.5}, "importance"),
        ({"importance": "NaN"}, "importance"),
        ({"tags": ["fine", ""]}, "tags[1]"),
        ({"entities": ["e"] * 257}, "entities"),
        ({"vector": [0, 0]}, "vector"),
        ({"vector": [1, "Infinity"]}, "vector"),
        ({"metadata": {"k": "x" * 70_000}}, "metadata"),
        ({"metadata": {"k" * 600: {"k" * 600: 1}}}, "metadata"),
        ({"metadata": nested(17)}, "metadata"),
        ({"metadata": {"k": [float("nan")]}}, "metadata"),
        ({"experience": {"solution": "x" * 1_048_576}}, "experience"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_item_is_named_and_nothing_is_stored(api, bad, field):
    with refused() as refusal:
        api.write({"id": "first", "text": "good", "metadata": nested(16)}, {"text": "x", **bad})
    assert refusal.field == f"memories[1].{field}"
    assert refusal.field in refusal.message
    with refused("NOT_FOUND"):
        api.info()


def test_a_time_in_milliseconds_is_refused(api):
    request = api.request("Write", memories=[{"text": "x"}])
    request.memories[0].event_time.seconds = 1_700_000_000_000
    with refused() as refusal:
        api.rpc("Write")(request)
    assert refusal.field == "memories[0].event_time"


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"memories": []}, "memories"),
        ({"memories": [{"text": "x"}] * 1001}, "memories"),
        ({"memories": [{"text": "x" * 1_000_000}] * 17}, "request"),
        ({"namespace": ""}, "namespace"),
        ({"namespace": "名" * 86}, "namespace"),
        ({"time_zone": "Mars/Olympus"}, "time_zone"),
        ({"time_zone": "UTC" + " " * 1000}, "time_zone"),
        ({"memories": [{}] * 40_000}, "request"),
        ({"idempotency_key": "k" * 257}, "idempotency_key"),
        ({"end_session": True}, "end_session"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_by_name(api, fields, field):
    with refused() as refusal:
        api.Write(**{"memories": [{"text": "x"}], **fields})
    assert refusal.field == field


def test_one_write_sent_twenty_times_at_once_makes_one_copy(api):
    def send(_):
        return api.Write(memories=[turn("hello")], idempotency_key="once")

    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(send, range(20)))
    assert all(reply == replies[0] for reply in replies)
    with refused("ALREADY_EXISTS") as refusal:
        api.Write(memories=[turn("goodbye")], idempotency_key="once")
    assert (refusal.reason, refusal.field) == ("IDEMPOTENCY_KEY_REUSED", "idempotency_key")
    assert api.texts() == ["hello"]


def test_one_note_sent_at_once_without_a_key_makes_one_copy(api):
    with ThreadPoolExecutor(20) as pool:
        ids = {ids[0] for ids in pool.map(api.write, ["a note"] * 20)}
    assert len(ids) == len(api.texts()) == 1


@pytest.mark.parametrize(
    "odd", ["\0", "😀👩‍👩‍👧", "\\n\\", "<|endoftext|>", "[SEP]%s{0}'\"", "\ufeff\u202e"]
)
def test_odd_text_stays_text_in_every_field(api, odd):
    api.namespace += odd
    memory = dict.fromkeys(("id", "text", "session_id", "speaker"), odd)
    memory |= {"tags": [odd], "entities": [odd], "metadata": {odd: odd}, "kind": "KIND_TURN"}
    api.write(memory | {"claim": {"subject": odd}}, idempotency_key=odd)
    stored = api.Get(id=odd).memory
    assert [stored.text, stored.speaker, *stored.tags, stored.metadata[odd]] == [odd] * 4
    conditions = {"session_id": odd, "tags_all": [odd], "entities_all": [odd]}
    conditions["metadata"] = [{"key": odd, "value": odd}]
    assert api.found(odd, filter=conditions) == [odd]
    assert api.found(queries=[vector(odd), keyword(odd), entity(odd)]) == [odd]
    assert not api.Reflect(session_id=odd, wait=True).job.error
    with refused("NOT_FOUND"):
        api.Get(id=odd * 2)


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
@pytest.mark.parametrize("zone", ["-12:00", "Pacific/Kiritimati"])
def test_times_at_the_ends_of_the_calendar_are_kept(api, time, zone):
    text = "last year, yesterday, tomorrow and next year"
    api.write({"text": text, "event_time": time}, time_zone=zone)
    assert api.found(text, reference_time=time, time_zone=zone) == [text]


def test_a_duplicate_is_known_whatever_befell_its_twin_and_however_utc_is_spelt(api):
    (original,) = api.write("same")
    api.Delete(ids=api.write({"id": "twin", "text": "same"}))
    assert api.write("same") == api.write("same", time_zone="UTC") == [original]
