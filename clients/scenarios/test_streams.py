"""WriteStream and Watch."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from clients.scenarios.drivers import ClientError, failing, notes, turns
from clients.scenarios.proxy import Fault, Proxy
from tests.calls import Calls, eventually

AHEAD = 8


def batches(count):
    return [{"memories": turns(f"第{n}批", vector=[1, 0])} for n in range(count)]


def texts(count):
    return [f"第{n}批" for n in range(count)]


def changed(client, count):
    return [(it["type"], it["id"]) for it in client.watch_next(count=count)["changes"]]


@pytest.fixture
def fragile_api(client, fragile_server, namespace):
    """The client is connected to the same server."""
    client.connect(address=fragile_server.address, namespace=namespace)
    with Calls(fragile_server, namespace) as calls:
        yield calls


@pytest.mark.parametrize("count", [0, 1, 30])
def test_each_batch_is_acknowledged_in_order(client, api, count):
    acks = client.write_stream(batches=batches(count))["acks"]
    assert [ack["revision"] for ack in acks] == list(range(1, count + 1))
    assert [ack["ids"] for ack in acks] == [[memory.id] for memory in api.listed()]


def test_a_stream_draws_only_a_little_ahead_of_its_reader_and_can_be_left(client, proxy):
    answer = client.write_stream(batches=batches(100), take=3)
    assert len(answer["acks"]) == 3 < answer["drawn"] <= 3 + AHEAD
    left = [text for batch in answer["unacknowledged"] for text in batch["texts"]]
    assert left == texts(answer["drawn"])[3:]
    assert proxy.seen[0].ended.wait(60)


@pytest.mark.parametrize("padding", [0, 40_000])
def test_a_refused_batch_ends_the_stream_and_none_is_lost(client, api, padding):
    given = batches(30)
    for batch in given:
        batch["memories"][0]["metadata"] = {"padding": "x" * padding}
    given[5]["memories"][0]["vector"] = [1, 2, 3]
    with failing("INVALID_ARGUMENT") as error:
        client.write_stream(batches=given)
    answer = error.answer
    assert (error.reason, len(answer["acks"])) == ("DIMENSION_MISMATCH", 5)
    returned = [text for batch in answer["unacknowledged"] for text in batch["texts"]]
    assert api.texts() + returned == texts(answer["drawn"])
    assert api.texts() == texts(5)
    keys = {batch["idempotency_key"] for batch in answer["unacknowledged"]} - {""}
    assert len(keys) == len(returned)


def test_a_broken_stream_sends_again_and_makes_no_copy(client, proxy, api):
    proxy.faults += [
        Fault(after_replies=4),
        Fault(),
        Fault(after_replies=0),
        Fault(after_replies=9),
    ]
    acks = client.write_stream(batches=batches(20))["acks"]
    assert [ack["revision"] for ack in acks] == list(range(1, 21))
    assert (api.texts(), len(proxy.seen)) == (texts(20), 5)


def test_a_stream_that_ends_with_batches_unacknowledged_is_no_success(client, proxy):
    proxy.faults.append(Fault("OK", after_replies=2))
    with failing("INTERNAL") as error:
        client.write_stream(batches=batches(5))
    answer = error.answer
    assert len(answer["acks"]) == 2 == answer["drawn"] - len(answer["unacknowledged"])


@pytest.mark.parametrize("crash", [True, False])
def test_a_stream_carries_on_across_a_restart(client, fragile_api, crash):
    watcher = fragile_api.watch()
    with ThreadPoolExecutor(1) as pool:
        streamed = pool.submit(client.write_stream, batches=batches(600))
        watcher.take(5)
        fragile_api.server.kill() if crash else fragile_api.server.stop()
        was_cut_short = not streamed.done()
        fragile_api.server.start()
        acks = streamed.result()["acks"]
    assert [ack["revision"] for ack in acks] == list(range(1, 601))
    assert (was_cut_short, fragile_api.texts()) == (True, texts(600))


def test_a_watch_gives_changes_in_order(client, api):
    client.write(memories=notes("before", id="before"))
    assert client.watch_open()["revision"] == 1
    client.write(memories=[*notes("甲", id="a"), *notes("乙", id="b")])
    first, second = client.watch_next(count=2)["changes"]
    assert first["memory"] == client.get(id="a")["memory"]
    assert [(it["revision"], it["resume_revision"]) for it in (first, second)] == [(2, 1), (2, 2)]
    client.update(id="a", text="丙")
    client.delete(ids=["b"])
    updated, deleted = client.watch_next(count=2)["changes"]
    assert (updated["type"], updated["memory"]["text"]) == ("updated", "丙")
    assert (deleted["type"], deleted["id"], deleted["memory"]) == ("deleted", "b", None)
    client.delete_namespace(namespace=api.namespace)
    assert changed(client, 1) == [("namespace_deleted", "")]


def test_a_watch_starts_from_a_revision_and_keeps_to_its_kinds(client):
    client.write(memories=notes("a note", id="note"))
    client.write(memories=turns("a turn", id="turn"))
    for options, expected in [
        ({"after_revision": 0}, "note"),
        ({"after_revision": 1}, "turn"),
        ({"after_revision": 0, "kinds": ["turn"]}, "turn"),
    ]:
        assert client.watch_open(**options)["revision"] == options["after_revision"]
        assert changed(client, 1) == [("created", expected)]
        client.watch_close()


def test_a_watch_has_no_deadline_and_ends_when_closed(client, proxy):
    client.watch_open()
    assert proxy.seen[0].seconds_left > 86_400
    client.watch_close()
    assert proxy.seen[0].ended.wait(60)


def test_a_watch_that_breaks_within_a_revision_repeats_nothing(client, proxy, api):
    proxy.faults += [Fault(after_replies=2), Fault(), Fault(after_replies=3)]
    client.watch_open()
    ids = [str(n) for n in range(100)]
    api.write(*({"id": it, "text": "长" * 2000, "vector": [1, 0]} for it in ids))
    api.write({"id": "last", "text": "end", "vector": [1, 0]})
    assert changed(client, 101) == [("created", it) for it in [*ids, "last"]]
    assert len(proxy.seen) == 4


def test_a_watch_from_now_misses_nothing_if_it_breaks_before_any_change(client, proxy, api):
    api.write({"id": "before", "text": "old"})
    proxy.faults.append(Fault(after_replies=1))
    client.watch_open()
    api.write({"id": "after", "text": "new"})
    assert changed(client, 1) == [("created", "after")]


def test_a_watch_carries_on_across_restarts(client, fragile_api):
    client.watch_open()
    for crash in (True, False):
        fragile_api.write({"id": f"before {crash}", "text": "one"})
        fragile_api.restart(crash)
        fragile_api.write({"id": f"after {crash}", "text": "two"})
        assert changed(client, 2) == [("created", f"before {crash}"), ("created", f"after {crash}")]


def test_a_watch_waits_for_a_place(client, fragile_api, namespace):
    others = [fragile_api.watch(), fragile_api.watch()]
    client.connect(address=fragile_api.server.address, namespace=namespace, retry_timeout=0)
    with failing("RESOURCE_EXHAUSTED") as error:
        client.watch_open()
    assert error.reason == "OVERLOADED"
    with closing(Proxy(fragile_api.server.address)) as proxy, ThreadPoolExecutor(1) as pool:
        client.connect(address=proxy.address, namespace=namespace, retry_timeout=60)
        opened = pool.submit(client.watch_open)
        eventually(lambda: len(proxy.seen) > 1)
        for watcher in others:
            watcher.messages.cancel()
        assert opened.result() == {"revision": 0}


def test_a_revision_that_is_too_old_or_too_new_is_refused(client, forgetful_server, namespace):
    client.connect(address=forgetful_server.address, namespace=namespace)
    client.write(memories=notes("soon forgotten"))
    with failing("OUT_OF_RANGE") as error:
        client.watch_open(after_revision=2)
    assert error.reason == "REVISION_NOT_REACHED"

    def refusal():
        try:
            client.watch_open(after_revision=0)
        except ClientError as error:
            return error.answer["error"]
        client.watch_close()
        return None

    error = eventually(refusal)
    assert (error["status"], error["reason"]) == ("OUT_OF_RANGE", "REVISION_TOO_OLD")


def test_a_watch_that_falls_too_far_behind_says_so(client, proxy, api):
    proxy.faults.append(Fault("OUT_OF_RANGE", "REVISION_TOO_OLD", after_replies=1))
    client.watch_open()
    api.write("tea")
    with failing("OUT_OF_RANGE") as error:
        client.watch_next(count=1)
    assert error.reason == "REVISION_TOO_OLD"
