import asyncio
import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import rearview
from rearview.v1.watch_pb2 import WatchResponse
from tests.calls import eventually
from tests.client.scripted import refusing, wait_for_cancel


def reply(revision, *places):
    """Each place is a change's revision, index and resume_revision."""
    changes = [{"revision": r, "index": i, "resume_revision": resume} for r, i, resume in places]
    return WatchResponse(revision=revision, changes=changes)


def sending(*replies, then=lambda _, context: wait_for_cancel(context)):
    def handler(request, context):
        yield from replies
        then(request, context)

    return handler


def test_it_follows_a_listing(server, namespace, connect):
    client = connect(server.address, namespace)
    client.write("before", id="a")
    with rearview.Client(server.address, namespace) as lister:
        revision = next(lister.list().pages()).revision
    client.write("a turn", kind="turn")
    client.write("茶", id="b")
    with client.watch(after_revision=revision, kinds="note") as watch:
        created = next(watch)
        client.delete("a")
        client.configure_namespace(time_zone="+08:00")
        deleted, configured = itertools.islice(watch, 2)
        assert watch.revision == configured.revision
    assert (created.type, created.kind, created.memory.text) == ("created", "note", "茶")
    assert (deleted.type, deleted.id, deleted.memory) == ("deleted", "a", None)
    assert (configured.type, configured.id, configured.kind) == ("namespace_configured", None, None)


@pytest.mark.parametrize("ending", [refusing("UNAVAILABLE"), lambda *_: None])
def test_a_revision_that_was_cut_short_is_resumed_with_no_repeat(scripted, connect, ending):
    scripted.on(
        "Watch",
        sending(reply(4), reply(5, (5, 0, 5), (6, 0, 5)), then=ending),
        refusing("RESOURCE_EXHAUSTED", "OVERLOADED"),
        sending(reply(5), reply(9, (6, 0, 5), (6, 1, 6), (7, 0, 7))),
    )
    with connect(scripted.address).watch(kinds="fact") as watch:
        assert watch.revision == 4
        seen = [(c.revision, c.index, watch.revision) for c in itertools.islice(watch, 4)]
    assert seen == [(5, 0, 5), (6, 0, 5), (6, 1, 6), (7, 0, 9)]
    first, *_, last = (call.requests[0] for call in scripted.calls)
    assert not first.HasField("after_revision")
    assert (last.after_revision, last.kinds) == (5, first.kinds)


def test_only_a_retry_timeout_makes_it_give_up(scripted, connect):
    away = refusing("UNAVAILABLE")
    scripted.on("Watch", sending(reply(0), then=away), away)
    with pytest.raises(rearview.UnavailableError):
        next(connect(scripted.address, retry_timeout=0.2).watch())
    back = sending(reply(0), reply(1, (1, 0, 1)))
    # These pauses come to more than the timeout, which is for the start alone.
    scripted.on("Watch", sending(reply(0), then=away), *[away] * 6, back)
    assert next(connect(scripted.address).watch(timeout=1)).revision == 1


def test_a_start_that_is_not_confirmed_meets_the_timeout(scripted, connect):
    scripted.on("Watch", sending())
    with pytest.raises(rearview.DeadlineExceededError):
        connect(scripted.address).watch(timeout=0.3)
    assert all(call.ended.wait(60) for call in scripted.calls)


def test_an_absent_server_fails_the_start(dead_address, connect):
    with pytest.raises(rearview.UnavailableError, match=dead_address):
        connect(dead_address, retry_timeout=0.1).watch()


@pytest.mark.parametrize("pausing", [False, True])
def test_another_thread_may_close_the_watch_or_its_client(scripted, connect, pausing):
    pause = refusing("RESOURCE_EXHAUSTED", "OVERLOADED", delay=86400)
    scripted.on("Watch", sending(reply(0), then=pause) if pausing else sending(reply(0)))
    client = connect(scripted.address)
    watches = [client.watch(), client.watch()]
    with ThreadPoolExecutor(2) as pool:
        closed, orphaned = (pool.submit(list, watch) for watch in watches)
        eventually(lambda: closed.running() and orphaned.running())
        watches[0].close()
        assert closed.result() == []
        client.close()
        with pytest.raises(rearview.FailedPreconditionError, match="client is closed"):
            orphaned.result()
    assert all(call.ended.wait(60) for call in scripted.calls)


def test_a_watch_that_is_dropped_ends_its_call(scripted, connect):
    scripted.on("Watch", sending(reply(0)))
    connect(scripted.address).watch()
    assert scripted.calls[0].ended.wait(60)


def test_ctrl_c_interrupts_a_wait_and_loses_nothing(scripted):
    scripted.on("Watch", sending(reply(3)), sending(reply(3), reply(4, (4, 0, 4))))
    with rearview.Client(scripted.address) as client, client.watch() as watch:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            next(watch)
        assert next(watch).revision == 4


def test_a_cancelled_wait_loses_nothing(scripted):
    scripted.on("Watch", sending(reply(3)), sending(reply(3), reply(4, (4, 0, 4))))

    async def scenario():
        async with rearview.AsyncClient(scripted.address) as client, client.watch() as watch:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(watch), 0.05)
            assert (await anext(watch)).revision == 4

    asyncio.run(scenario())
    assert scripted.calls[1].requests[0].after_revision == 3
    assert all(call.ended.wait(60) for call in scripted.calls)
