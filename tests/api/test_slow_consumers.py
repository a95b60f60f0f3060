"""A consumer that stalls or vanishes costs bounded memory, and holds up nobody."""

import time
from queue import Queue

import grpc
import psutil

from rearview_server.limits import MIB
from tests.calls import Calls, eventually, refused, turn
from tests.embeddings_endpoint import EmbeddingsEndpoint
from tests.relay import Relay

# Or the client's library would read megabytes ahead on the consumer's behalf.
SMALL_WINDOW = [("grpc.http2.bdp_probe", 0)]
PADDING = {"padding": "x" * 50_000}


def write_megabytes(api, count):
    return [
        memory_id
        for _ in range(count)
        for memory_id in api.write(*[turn("bulk", metadata=PADDING)] * 20)
    ]


def resident_bytes(api):
    return psutil.Process(api.server.pid).memory_info().rss


def when_steady(measure):
    def has_settled():
        before = measure()
        time.sleep(0.5)
        return measure() == before

    eventually(has_settled)
    return measure()


def can_watch(api):
    try:
        return api.watch()
    except grpc.RpcError:
        return None


def test_stalled_watchers_hold_no_queue_and_miss_nothing(own_server):
    api = own_server("--embedder", "none")
    write_megabytes(api, 60)  # Fills the store's own buffers.
    before = resident_bytes(api)
    with Calls(api.server, api.namespace, options=SMALL_WINDOW) as slow:
        stalled, keen = [slow.watch() for _ in range(100)], api.watch()
        ids = write_megabytes(api, 30)
        assert [change.id for change in keen.take(len(ids))] == ids
        assert resident_bytes(api) - before < 200 * MIB  # Queues would take 3,000.
        assert [change.id for change in stalled[0].take(len(ids))] == ids


def test_a_watcher_that_stalls_past_the_retention_is_told(own_server):
    api = own_server("--embedder", "none", "--watch-retention-seconds", "2")
    with Calls(api.server, api.namespace, options=SMALL_WINDOW) as slow:
        stalled = slow.watch()
        ids = write_megabytes(api, 3)
        eventually(lambda: api.has_forgotten(after_revision=2))
        seen = []
        with refused("OUT_OF_RANGE") as refusal:
            for message in stalled.messages:
                seen += [change.id for change in message.changes]
    assert (refusal.reason, seen) == ("REVISION_TOO_OLD", ids[: len(seen)])


def test_a_sender_that_reads_no_acknowledgement_is_held_back(own_server):
    api, drawn = own_server("--embedder", "none"), []

    def batches():
        for n in range(2000):
            drawn.append(n)
            ids = [f"{n} {place}".ljust(250) for place in range(100)]
            yield {"memories": [turn("bulk", id=it, metadata={"p": "x" * 2000}) for it in ids]}

    with Calls(api.server, api.namespace, options=SMALL_WINDOW) as slow:
        replies = slow.write_stream(batches())
        next(replies)
        assert when_steady(lambda: (len(drawn), api.info().revision))[0] < 500
        assert api.write("others go on")


def test_streams_have_places_of_their_own(own_server):
    api = own_server("--embedder", "none", "--max-streams", "3", "--max-concurrent-calls", "2")
    watchers = [api.watch() for _ in range(3)]
    with refused("RESOURCE_EXHAUSTED") as refusal:
        api.watch()
    assert refusal.reason == "OVERLOADED"
    assert "--max-streams" in refusal.message
    assert api.write("calls go on")
    watchers[0].messages.cancel()
    eventually(lambda: can_watch(api))


def test_calls_past_their_limit_are_refused_with_a_reason(own_server):
    with EmbeddingsEndpoint() as endpoint:
        flags = ("--embedder", "scripted", "--embedder-base-url", endpoint.url)
        api = own_server(*flags, "--max-concurrent-calls", "1")
        endpoint.hang = True
        held = api.rpc("Write").future(api.request("Write", memories=[turn("held")]))
        eventually(lambda: endpoint.requests)
        with refused("RESOURCE_EXHAUSTED") as refusal:
            api.List()
        endpoint.release()
        held.result()
    assert refusal.reason == "OVERLOADED"
    assert api.texts() == ["held"]


def test_the_streams_of_a_vanished_peer_are_freed(own_server):
    api = own_server("--embedder", "none", "--max-streams", "3", "--keepalive-seconds", "2")
    write_megabytes(api, 2)
    with (
        Relay(api.server.address) as relay,
        Calls(api.server, api.namespace, relay.address, SMALL_WINDOW) as doomed,
    ):
        batches = Queue()
        streams = [
            doomed.watch(),
            doomed.watch(after_revision=0),
            doomed.write_stream(iter(batches.get, None)),
        ]
        batches.put({"memories": [turn("last words")]})
        next(streams[-1])
        relay.fall_silent()
        taken_over = [eventually(lambda: can_watch(api)) for _ in streams]
        batches.put(None)
    assert [watcher.start.revision for watcher in taken_over] == [3] * 3


def test_a_stalled_watcher_does_not_hold_up_a_stop(own_server):
    api = own_server("--embedder", "none", "--drain-seconds", "600")
    write_megabytes(api, 2)
    with Calls(api.server, api.namespace, options=SMALL_WINDOW) as slow:
        stalled = slow.watch(after_revision=0)
        stalled.take(1)
        assert api.server.stop() == 0
