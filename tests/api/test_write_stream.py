from itertools import count, islice
from queue import Queue

import grpc
import pytest

from rearview.v1.memory_service_pb2 import OUTCOME_DUPLICATE, OUTCOME_REPLACED, OUTCOME_STORED
from tests.calls import refused, turn


def batch(*texts, **fields):
    return {"memories": [turn(text) for text in texts], **fields}


def test_each_batch_is_acknowledged_in_order_as_a_write_would_be(api):
    same = {"memories": [{"id": "a", "text": "one"}]}
    batches = [same, same, {"memories": [{"id": "a", "text": "二"}]}, batch("x", "y")]
    replies = list(api.write_stream(batches))
    assert [it.revision for it in replies] == [1, 1, 2, 3]
    assert [[result.outcome for result in it.results] for it in replies] == [
        [OUTCOME_STORED],
        [OUTCOME_DUPLICATE],
        [OUTCOME_REPLACED],
        [OUTCOME_STORED] * 2,
    ]
    assert api.texts() == ["二", "x", "y"]


def test_a_batch_is_searchable_once_acknowledged_with_the_stream_still_open(api):
    batches = Queue()
    replies = api.write_stream(iter(batches.get, None))
    for text in ("订单号12345已发货", "The cello needs new strings"):
        batches.put(batch(text))
        next(replies)
        assert api.found(text, limit=1) == [text]
    batches.put(None)
    assert list(replies) == []


def test_batches_may_go_to_different_namespaces(api):
    other = api.namespace + "/other"
    list(api.write_stream([batch("ours"), batch("theirs", namespace=other)]))
    assert (api.texts(), [it.text for it in api.listed(namespace=other)]) == (["ours"], ["theirs"])


def test_an_empty_stream_ends_well(api):
    assert list(api.write_stream([])) == []


def test_a_bad_batch_ends_the_stream_and_nothing_later_is_stored(api):
    replies = api.write_stream([batch("kept"), batch("fine", ""), batch("later")])
    assert next(replies).revision == 1
    with refused() as refusal:
        next(replies)
    assert (refusal.reason, refusal.field) == ("INVALID_FIELD", "memories[1].text")
    assert api.texts() == ["kept"]


def test_a_batch_that_is_refused_as_it_is_stored_takes_the_next_with_it(api):
    sizes = (2, 3, 2)
    replies = api.write_stream(
        {"memories": [turn(f"{n}", vector=[1] * it)]} for n, it in enumerate(sizes)
    )
    next(replies)
    with refused() as refusal:
        next(replies)
    assert (refusal.reason, api.texts()) == ("DIMENSION_MISMATCH", ["0"])


def test_a_batch_that_is_read_early_is_embedded_and_scored_as_a_write_would_be(api):
    texts = ["The cello needs new strings", "Gate 31 is closed", "The cello needs new strings"]
    api.write({"id": "a", "text": texts[-1]})
    # Until the second is stored, the third seems to repeat what is there.
    batches = [batch(texts[1]), *({"memories": [{"id": "a", "text": it}]} for it in texts[1:])]
    replies = list(api.write_stream(batches))
    assert [it.results[0].outcome for it in replies[1:]] == [OUTCOME_REPLACED] * 2
    assert replies[1].results[0].worth.novelty == 0
    assert not any(it.warnings for it in replies)


def test_bytes_that_are_no_request_are_refused_by_name(api):
    with refused() as refusal:
        list(api.rpc("WriteStream")(iter([b"\xff\xff"])))
    assert refusal.field == "request"


def test_a_batch_too_large_to_read_is_an_error(own_server):
    api = own_server("--embedder", "none", "--max-request-bytes", "2048")
    with refused() as refusal:
        list(api.write_stream([batch("x" * 3000)]))
    assert refusal.reason == "LIMIT_EXCEEDED"
    with pytest.raises(grpc.RpcError) as caught:
        list(api.write_stream([batch("x" * 30_000)]))
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_a_key_is_shared_with_write(api):
    [reply] = api.write_stream([batch("once", idempotency_key="k")])
    assert api.Write(**batch("once", idempotency_key="k")) == reply
    assert api.texts() == ["once"]


@pytest.mark.parametrize("crash", [True, False])
def test_acknowledged_batches_survive_and_sending_again_makes_no_copy(own_server, crash):
    api = own_server("--embedder", "none")

    def batches():
        return (batch(f"{n}a", f"{n}b", idempotency_key=str(n)) for n in count())

    replies = api.write_stream(islice(batches(), 5000))
    acknowledged = list(islice(replies, 20))
    api.restart(crash)
    with pytest.raises(grpc.RpcError) as caught:
        for reply in replies:
            acknowledged.append(reply)
    assert caught.value.code() == grpc.StatusCode.UNAVAILABLE
    stored = api.info().memory_count
    assert stored >= 2 * len(acknowledged)

    total = stored // 2 + 5
    assert list(api.write_stream(islice(batches(), total)))[: len(acknowledged)] == acknowledged
    assert api.texts() == [f"{n}{half}" for n in range(total) for half in "ab"]


def test_an_idle_stream_is_ended_when_the_server_stops(own_server):
    api, batches = own_server("--embedder", "none", "--drain-seconds", "600"), Queue()
    replies = api.write_stream(iter(batches.get, None))
    batches.put(batch("one"))
    next(replies)
    assert api.server.stop() == 0
    with refused("UNAVAILABLE") as refusal:
        next(replies)
    batches.put(None)
    assert refusal.reason == "SERVER_STOPPING"
