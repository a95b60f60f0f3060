"""More calls than the server can serve: some are refused at once, and none is lost or left."""

from collections import Counter

import grpc
import psutil
import pytest

from tests.calls import eventually, keyword, refused
from tests.embeddings_endpoint import EmbeddingsEndpoint

OK, EXHAUSTED = grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.fixture
def stuck(own_server):
    """Calls to a server whose embedder hangs, until `.endpoint.release()`."""
    with EmbeddingsEndpoint() as endpoint:
        flags = ("--embedder", "scripted", "--embedder-base-url", endpoint.url)
        limits = ("--max-wait-seconds", "0.05", "--max-request-bytes", "200000")
        api = own_server(*flags, *limits, "--embedder-timeout-seconds", "400")
        for name in ("test", "other"):
            api.write("the kettle is broken", namespace=name)
        api.endpoint, endpoint.hang = endpoint, True
        yield api
        endpoint.release()


def begun(api, rpc, timeout=120, **fields):
    return api.rpc(rpc).future(api.request(rpc, **fields), timeout=timeout)


def test_a_line_that_does_not_move_refuses_its_own_namespace_and_no_other(stuck):
    calls = []

    def is_refusing():
        calls.extend(begun(stuck, "Search", query="kettle") for _ in range(20))
        return any(call.done() for call in calls)

    eventually(is_refusing)
    with refused("RESOURCE_EXHAUSTED") as refusal:
        stuck.Search(query="kettle")
    assert refusal.reason == "OVERLOADED"
    assert "--max-wait-seconds" in refusal.message
    with refused("RESOURCE_EXHAUSTED"):
        stuck.BatchSearch(searches=[{"query": "kettle"}])
    assert stuck.found(namespace="other", queries=[keyword("kettle")])

    stuck.endpoint.release()
    codes = Counter(call.code() for call in calls)
    assert codes.keys() == {OK, EXHAUSTED}
    assert codes[OK] >= 64
    assert stuck.found("kettle")


def test_work_whose_deadline_passed_while_it_waited_is_never_begun(stuck):
    running = [begun(stuck, "Search", query="kettle") for _ in range(30)]
    eventually(lambda: ["kettle"] in [request.texts for request in stuck.endpoint.requests])
    late = [begun(stuck, "Search", timeout=0.2, query="too late") for _ in range(10)]
    assert {call.code() for call in late} == {grpc.StatusCode.DEADLINE_EXCEEDED}
    assert stuck.found(namespace="other", queries=[keyword("kettle")])

    stuck.endpoint.release()
    assert {call.code() for call in running} == {OK}
    assert stuck.found("kettle")
    assert ["too late"] not in [request.texts for request in stuck.endpoint.requests]


def test_large_requests_in_progress_are_bounded_in_bytes_and_shut_out_no_search(stuck):
    text = "word " * 30_000
    writes = [begun(stuck, "Write", memories=[{"text": f"{n} {text}"}]) for n in range(30)]
    eventually(lambda: sum(call.done() for call in writes) >= 5)
    assert stuck.found(queries=[keyword("kettle")])

    stuck.endpoint.release()
    codes = Counter(call.code() for call in writes)
    assert codes.keys() == {OK, EXHAUSTED}
    assert stuck.info().memory_count == 1 + codes[OK]


def test_a_flood_of_searches_that_need_no_thread_is_shed_too(own_server):
    api = own_server("--embedder", "none", "--max-wait-seconds", "0.02")
    api.write(*(f"note {n} on the kettle" for n in range(1000)))
    request = api.request("Search", query="a note on the kettle", limit=60, explain=True)
    search, request = api.rpc("Search"), request.SerializeToString()
    assert search(request, timeout=120).hits

    def flood():
        process = psutil.Process(api.server.pid)
        process.suspend()  # So that the calls reach it together.
        try:
            calls = [search.future(request, timeout=120) for _ in range(600)]
        finally:
            process.resume()
        return {call.code() for call in calls}

    # On a busy machine, the calls may still come too slowly to be a flood.
    assert eventually(lambda: flood() - {OK}) == {EXHAUSTED}
    assert search(request, timeout=120).hits
