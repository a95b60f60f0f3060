"""The generator's own honesty, against a server that is scripted to be slow or to refuse."""

import itertools
import os
import subprocess
import sys
import time

import pytest

from rearview import Tls
from rearview.v1.search_pb2 import SearchRequest, SearchResponse
from rearview_server.bench.load.callers import Callers
from rearview_server.bench.load.calls import Supply
from rearview_server.bench.load.connection import Call, Connection, run_to_end
from rearview_server.bench.load.server_usage import ServerUsage
from tests.client.conftest import certificates, scripted  # noqa: F401
from tests.client.scripted import ScriptedServer, refusing

SEARCH = Call("Search", "n", SearchRequest(namespace="n").SerializeToString())


def answer(*_):
    return SearchResponse()


def drive(connection, way, *arguments, **options):
    async def work():
        async with connection:
            return await getattr(Callers(connection, **options), way)(*arguments)

    return run_to_end(work())


@pytest.fixture
def server(scripted):  # noqa: F811
    scripted.on("Search", answer)
    return scripted


def test_errors_are_counted_by_status_and_never_retried(server):
    server.on("Search", refusing("RESOURCE_EXHAUSTED"), refusing("UNAVAILABLE"), answer)
    samples = drive(Connection(server.address), "closed_loop", [SEARCH] * 5, 1, 60)
    assert samples.errors == {"RESOURCE_EXHAUSTED": 1, "UNAVAILABLE": 1}
    assert (len(samples.latencies()), len(server.calls)) == (3, 5)


def test_a_stalled_generator_counts_from_when_calls_were_due(server):
    def stalling():
        time.sleep(0.2)
        yield from itertools.repeat(SEARCH)

    samples = drive(Connection(server.address), "fixed_rate", stalling(), 100, 0.1)
    assert sorted(round(call.due, 2) for call in samples.calls) == [n / 100 for n in range(10)]
    assert all(call.lag >= 0.1 for call in samples.calls)
    assert all(latency >= 0.1 for latency in samples.latencies())


def test_calls_beyond_the_bound_in_flight_are_reported_as_not_sent(server):
    calls = itertools.repeat(SEARCH)
    # All ten are due before the loop can hear a reply.
    samples = drive(Connection(server.address), "fixed_rate", calls, 1e9, 1e-8, most_in_flight=2)
    assert (samples.errors, len(server.calls)) == ({"NOT_SENT": 8}, 2)


def test_the_key_and_namespace_go_over_tls(certificates, monkeypatch):  # noqa: F811
    monkeypatch.setenv("REARVIEW_API_KEY", "secret")
    with ScriptedServer(certificates.for_server()) as guarded:
        guarded.on("Search", answer)
        connection = Connection(guarded.address, Tls(ca_file=certificates.ca), api_key=None)
        assert not drive(connection, "closed_loop", [SEARCH], 1, 60).errors
    headers = guarded.calls[0].headers
    assert (headers["authorization"], headers["x-rearview-namespace"]) == ("Bearer secret", "n")


def test_a_supply_that_runs_out_makes_more_and_says_so():
    numbers = itertools.count()
    supply = Supply(lambda count, _: list(itertools.islice(numbers, count)))
    supply.prepare(5)
    assert (list(itertools.islice(supply, 5)), supply.made_late) == ([0, 1, 2, 3, 4], 0)
    assert list(itertools.islice(supply, 5)) == [5, 6, 7, 8, 9]
    assert supply.made_late > 0


def test_cpu_includes_children_whether_living_or_ended():
    usage, work = ServerUsage(os.getpid()), "import time\nwhile time.process_time() < 0.3: pass"
    before = usage.cpu_seconds()
    command = [sys.executable, "-c", f"{work}\nprint(flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        assert usage.cpu_seconds() - before > 0.25
        child.communicate(b"\n")
    assert usage.cpu_seconds() - before > 0.25
