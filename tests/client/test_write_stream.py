import asyncio
import itertools
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import rearview
from rearview import Batch, Memory
from tests.calls import eventually
from tests.client.scripted import acknowledgement, refuse, refusing, wait_for_cancel


def acknowledge_all(requests, _context):
    return map(acknowledgement, requests)


def acknowledge(count, then):
    def handler(requests, context):
        yield from map(acknowledgement, itertools.islice(requests, count))
        then(requests, context)

    return handler


def refusing_the_next(*arguments):
    def handler(requests, context):
        next(requests)
        refuse(context, *arguments)

    return handler


def hang(_requests, context):
    wait_for_cancel(context)


def ids(results):
    return [id for result in results for id in result.ids]


def texts(batches):
    return [text for batch in batches for text in batch.memories]


def numbers(drawn):
    for number in itertools.count():
        drawn.append(str(number))
        yield str(number)


@pytest.fixture(autouse=True)
def no_thread_is_left(scripted):
    scripted.on("WriteStream", acknowledge_all)
    yield
    eventually(lambda: all(thread.name != "rearview-stream" for thread in threading.enumerate()))


def test_a_batch_takes_every_form_that_write_does(server, namespace, connect):
    client = connect(server.address, namespace)
    other = Batch("elsewhere", namespace=f"{namespace}/2", session_id="s", end_session=True)
    batches = ["tea", ["茶", Memory("oboe", id="m")], Memory("tax"), iter(["cat"]), other]
    results = list(client.write_stream(batches))
    assert [len(result.ids) for result in results] == [1, 2, 1, 1, 1]
    assert [result.revision for result in results] == [1, 2, 3, 4, 1]
    assert results[-1].job_ids
    assert client.get("m").text == "oboe"


def test_an_empty_source_makes_no_call(scripted, connect):
    assert list(connect(scripted.address).write_stream([])) == []
    assert scripted.calls == []


@pytest.mark.parametrize("batches", ["tea", None, Batch("tea")])
def test_what_is_no_source_is_refused(scripted, connect, batches):
    with pytest.raises(rearview.InvalidArgumentError, match="batches"):
        connect(scripted.address).write_stream(batches)


def test_a_source_may_wait_for_each_acknowledgement(scripted, connect):
    taken = queue.Queue()

    def source():
        for text in "abc":
            yield text
            assert taken.get(timeout=60) == [text]

    for result in connect(scripted.address).write_stream(source()):
        taken.put(result.ids)
    assert [len(call.requests) for call in scripted.calls] == [3]


def test_a_sources_error_follows_the_acknowledgements_of_what_it_gave(scripted, connect):
    def source():
        yield from "ab"
        raise KeyError("the source's own")

    stream = connect(scripted.address).write_stream(source())
    assert ids(itertools.islice(stream, 2)) == ["a", "b"]
    with pytest.raises(KeyError, match="own"):
        next(stream)


@pytest.mark.parametrize("bad", [["\ud800"], [7], None, Batch("x", idempotency_key=7)])
def test_an_unsendable_batch_fails_after_those_before_it(scripted, connect, bad):
    source = iter(["a", "b", bad, "c"])
    stream = connect(scripted.address).write_stream(source)
    assert ids(itertools.islice(stream, 2)) == ["a", "b"]
    with pytest.raises(rearview.InvalidArgumentError) as caught:
        next(stream)
    assert len(caught.value.unacknowledged) == 1
    assert list(source) == ["c"]


def test_it_draws_eight_ahead_and_stops_when_closed(scripted, connect):
    drawn = []
    with connect(scripted.address).write_stream(numbers(drawn)) as stream:
        assert ids(itertools.islice(stream, 2)) == ["0", "1"]
        eventually(lambda: len(scripted.calls[0].requests) == 10)
    assert scripted.calls[0].ended.wait(60)
    assert len(drawn) == 10
    assert texts(stream.unacknowledged) == drawn[2:]
    assert list(stream) == []


def test_a_stream_that_is_dropped_ends_its_call(scripted, connect):
    for _ in connect(scripted.address).write_stream(itertools.repeat("tea")):
        break
    assert scripted.calls[0].ended.wait(60)


def test_neither_a_slow_consumer_nor_a_slow_source_meets_the_timeout(scripted, connect):
    def source():
        yield from "ab"
        time.sleep(4.4)
        yield "c"

    stream = connect(scripted.address).write_stream(source(), timeout=2)
    assert next(stream).ids == ["a"]
    time.sleep(2.2)
    assert ids(stream) == ["b", "c"]


def test_unacknowledged_batches_keep_what_a_source_has_since_refilled(scripted, connect):
    def source():
        vector, metadata = [0.0], {}
        for n in (1, 2):
            vector[0] = metadata["n"] = n
            yield [rearview.Memory("tea", vector=vector, metadata=metadata)]

    scripted.on("WriteStream", acknowledge(0, hang))
    with pytest.raises(rearview.DeadlineExceededError) as caught:
        list(connect(scripted.address).write_stream(source(), timeout=0.5))
    assert [batch.memories for batch in caught.value.unacknowledged] == [
        [rearview.Memory("tea", vector=[n], metadata={"n": n})] for n in (1, 2)
    ]


def test_a_silent_server_meets_the_timeout(scripted, connect):
    scripted.on("WriteStream", acknowledge(0, hang))
    with pytest.raises(rearview.DeadlineExceededError) as caught:
        list(connect(scripted.address).write_stream(["a", "b"], timeout=0.5))
    assert texts(caught.value.unacknowledged) == ["a", "b"]
    assert caught.value.idempotency_key == caught.value.unacknowledged[0].idempotency_key
    assert all(call.ended.wait(60) for call in scripted.calls)


def test_a_broken_stream_sends_the_rest_again_as_they_were(scripted, connect):
    def break_off(requests, context):
        list(requests)
        refuse(context, "UNAVAILABLE")

    def refilling():
        buffer = []
        for text in "abc":
            buffer[:] = [text]
            yield Batch(buffer, namespace=text)

    scripted.on("WriteStream", acknowledge(1, break_off), acknowledge_all)
    assert ids(connect(scripted.address).write_stream(refilling())) == ["a", "b", "c"]
    first, second = scripted.calls
    assert second.requests == first.requests[1:]
    assert [call.headers["x-rearview-namespace"] for call in scripted.calls] == ["a", "b"]


def test_a_call_that_ends_with_nothing_owed_is_no_failure(scripted, connect):
    def source():
        yield "a"
        eventually(lambda: scripted.calls)
        scripted.calls[0].ended.wait(60)
        time.sleep(0.2)
        yield "b"

    scripted.on("WriteStream", acknowledge(1, refusing("UNAVAILABLE")))
    assert ids(connect(scripted.address).write_stream(source())) == ["a", "b"]


def test_a_server_that_ends_with_acknowledgements_owed_is_an_error(scripted, connect):
    scripted.on("WriteStream", acknowledge(1, lambda requests, _: list(requests)))
    stream = connect(scripted.address).write_stream(["a", "b"])
    assert next(stream).ids == ["a"]
    for _ in range(2):
        with pytest.raises(rearview.InternalError, match="before it had acknowledged"):
            next(stream)
    assert texts(stream.unacknowledged) == ["b"]


def test_a_refusal_amid_large_batches_keeps_its_reason_and_its_place(scripted, connect):
    scripted.on(
        "WriteStream", acknowledge(2, refusing_the_next("INVALID_ARGUMENT", "LIMIT_EXCEEDED"))
    )
    client = connect(scripted.address, retry_timeout=0)
    for size in [1, 30_000, 1_000_000] * 5:
        stream = client.write_stream([Memory(text, speaker="x" * size)] for text in "abcdefghijkl")
        assert ids(itertools.islice(stream, 2)) == ["a", "b"]
        with pytest.raises(rearview.InvalidArgumentError) as caught:
            next(stream)
        assert caught.value.reason == "LIMIT_EXCEEDED"
        assert caught.value.unacknowledged[0].memories[0].text == "c"


def test_a_refusal_that_cuts_a_write_short_keeps_its_status(scripted, connect):
    scripted.on("WriteStream", refusing("UNAUTHENTICATED"))
    client = connect(scripted.address, retry_timeout=0)
    for _ in range(10):
        with pytest.raises(rearview.UnauthenticatedError):
            next(client.write_stream(["x" * 3_000_000] * 3))


def test_a_failed_stream_can_be_carried_on_with_nothing_lost(scripted, connect):
    scripted.on(
        "WriteStream", acknowledge(3, refusing_the_next("PERMISSION_DENIED")), acknowledge_all
    )
    client, source, results = connect(scripted.address), (str(n) for n in range(30)), []
    with pytest.raises(rearview.PermissionDeniedError) as caught:
        results.extend(client.write_stream(source))
    owed = caught.value.unacknowledged
    results.extend(client.write_stream(itertools.chain(owed, source)))
    assert ids(results) == [str(n) for n in range(30)]
    assert scripted.calls[1].requests[0].idempotency_key == owed[0].idempotency_key


def test_a_blocked_source_does_not_hold_back_the_error(scripted, connect):
    released = threading.Event()

    def source():
        yield "a"
        released.wait()

    scripted.on("WriteStream", refusing("UNAUTHENTICATED"))
    try:
        with pytest.raises(rearview.UnauthenticatedError):
            next(connect(scripted.address).write_stream(source()))
    finally:
        released.set()


def test_another_thread_may_close_the_stream_or_its_client(scripted, connect):
    scripted.on("WriteStream", acknowledge(0, hang))
    client = connect(scripted.address)
    streams = [client.write_stream(itertools.repeat("tea")) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        closed, orphaned = (pool.submit(list, stream) for stream in streams)
        eventually(lambda: len(scripted.calls) == 2)
        streams[0].close()
        assert closed.result() == []
        client.close()
        with pytest.raises(rearview.FailedPreconditionError, match="client is closed") as caught:
            orphaned.result()
    assert caught.value.unacknowledged
    with pytest.raises(rearview.FailedPreconditionError, match="client is closed"):
        client.write_stream(["tea"])


def test_cancelling_the_consumer_ends_the_source_and_the_call(scripted):
    async def scenario():
        source_ended = asyncio.Event()

        async def source():
            try:
                yield "a"
                await asyncio.Event().wait()
            finally:
                source_ended.set()

        async with rearview.AsyncClient(scripted.address) as client:
            stream = client.write_stream(source())
            await anext(stream)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(stream), 0.05)
            await source_ended.wait()
            assert await asyncio.to_thread(scripted.calls[0].ended.wait, 60)
            with pytest.raises(rearview.FailedPreconditionError, match="interrupted"):
                await anext(stream)

    asyncio.run(scenario())
