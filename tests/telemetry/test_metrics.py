import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.api.mcp.agents import connected, over_http, tool_call
from tests.calls import Calls, eventually, refused, turn
from tests.json_calls import JsonCalls
from tests.telemetry.watching import METRICS_KEY, Scrape, growth

PAGE = (Path(__file__).parents[2] / "docs" / "monitoring.md").read_text("utf-8")
CALLS, STAGES = "rearview_calls_total", "rearview_stage_duration_seconds_count"


def test_the_page_lists_exactly_the_metrics_served(calls, watched):
    calls.List()
    scrape = Scrape(watched)
    is_node = "--database-url" in watched.flags
    page = PAGE if is_node else re.sub(r"(?s)### A node of a cluster.*?(?=###)", "", PAGE)
    served = {}
    for family in scrape.families:
        labels = {label for sample in family.samples for label in sample.labels} - {"le"}
        served[family.name + "_total" * (family.type == "counter")] = family.type, labels
    rows = re.findall(r"^\| `((?:rearview|process)_\w+)` \| (\w+) \|([^|]*)\|", page, re.MULTILINE)
    assert len(rows) == len(served)
    assert {name: (kind, set(re.findall(r"`(\w+)`", it))) for name, kind, it in rows} == served

    for name in re.findall(r"\b(?:rearview(?!_server)|process)_\w+", page):
        assert re.sub(r"_(bucket|count|sum)$", "", name) in served
    for value in re.findall(r'\b(?:stage|queue|state|outcome|part|model)="(\w+)"', scrape.text):
        assert f"`{value}`" in PAGE


def test_calls_are_counted_and_timed_by_rpc_door_and_code(api, server, namespace):
    grown = growth(server)
    api.write("I like tea")
    with refused("NOT_FOUND"):
        api.Get(id="absent")
    with JsonCalls(server, namespace) as http:
        http.call("search", query="tea")
        assert http.post("/v1/search", content="{").status_code == 400
    with connected(over_http(server, f"/mcp/{namespace}")) as agent:
        agent.list()

    assert grown(CALLS, rpc="Write", door="grpc", code="OK", reason="") == 1
    assert grown(CALLS, rpc="Get", door="grpc", code="NOT_FOUND", reason="MEMORY_NOT_FOUND") == 1
    assert grown(CALLS, rpc="Search", door="http", code="OK") == 1
    assert grown(CALLS, rpc="Search", door="http", code="INVALID_ARGUMENT") == 1
    assert grown(CALLS, rpc="List", door="mcp", code="OK") == 1
    assert grown("rearview_call_duration_seconds_count", rpc="Search", door="http") == 2
    assert grown("rearview_call_duration_seconds_bucket", rpc="Write", le="+Inf") == 1
    assert grown("rearview_call_duration_seconds_sum", rpc="Write") > 0
    assert grown(STAGES, stage="embed_query") >= 1
    assert grown(STAGES, stage="embed_passages") >= 1
    assert grown("rearview_queue_wait_seconds_count", queue="embed") == 1


def test_no_label_holds_what_a_caller_chose(calls, http, watched, namespace):
    calls.write({"id": "chosen", "text": "chosen"})
    http.get("/chosen")
    http.post("/v1/chosen")
    http.post("/mcp", json=tool_call(1, "chosen"), headers={"accept": "application/json"})
    calls.channel.unary_unary("/chosen.Service/chosen").future(b"").exception()
    text = Scrape(watched).text
    assert "chosen" not in text
    assert namespace not in text


def test_each_stage_of_a_write_a_search_and_a_job_is_timed(calls, watched):
    grown = growth(watched)
    calls.learn(turn("I live in Porto"))
    calls.Search(query="Where is it?", session_id="chat", rewrite=True)
    for stage in ("analyse", "score", "lock_wait", "commit", "sync", "reflect", "llm"):
        assert grown(STAGES, stage=stage) >= 1, stage
    for stage in ("rewrite", "embed_query", "index_load", "rank"):
        assert grown(STAGES, stage=stage) >= 1, stage
    assert grown("rearview_queue_wait_seconds_count", queue="write") >= 2


def test_the_cache_counts_loads_hits_and_evictions(calls, watched, namespace):
    other = f"{namespace}/other"
    calls.write("tea")
    calls.write("coffee", namespace=other)
    calls.Search(query="coffee", namespace=other)
    grown = growth(watched)
    calls.Search(query="tea")  # The budget has room only for the latest.
    assert grown("rearview_cache_loads_total") >= 1
    assert grown("rearview_cache_evictions_total") >= 1
    calls.Search(query="tea")
    assert grown("rearview_cache_hits_total") >= 1
    now = Scrape(watched)
    assert (now("rearview_cache_namespaces"), now("rearview_cache_budget_bytes")) == (1, 0)
    assert now("rearview_cache_bytes", part="indexes") > 0


def test_llm_tokens_and_failures_are_counted(calls, watched):
    grown = growth(watched)
    calls.Chat(session_id="chat", text="Hello")
    watched.llm.status = 503
    with refused("UNAVAILABLE"):
        calls.Chat(session_id="chat", text="Hello again")
    calls.ConfigureNamespace(settings={"llm_daily_tokens": 1})
    with refused("RESOURCE_EXHAUSTED"):
        calls.Chat(session_id="chat", text="And again")
    assert grown("rearview_llm_tokens_total") == 120
    for outcome in ("answered", "failed", "over_budget"):
        assert grown("rearview_llm_requests_total", outcome=outcome) == 1, outcome
    assert grown("rearview_log_lines_total", level="warning") >= 1


def test_calls_that_wait_for_a_thread_and_open_streams_are_shown(calls, watched):
    calls.write("tea")
    watcher, grown = calls.watch(), growth(watched)
    watched.llm.hang = True
    with ThreadPoolExecutor(17) as threads:
        for number in range(17):  # One namespace gets 16 threads.
            threads.submit(calls.Chat, session_id=str(number), text="Hello")
        try:
            eventually(lambda: Scrape(watched)("rearview_queue_waiting", queue="ask") == 1)
            now = Scrape(watched)
        finally:
            watched.llm.release()
    assert now("rearview_queue_running", queue="ask") == 16
    assert (now("rearview_calls_in_progress"), now("rearview_streams_open")) == (17, 1)
    watcher.messages.cancel()
    eventually(lambda: grown(CALLS, rpc="Watch", code="CANCELLED") == 1)
    assert Scrape(watched)("rearview_streams_open") == 0


def test_reflect_jobs_are_shown_until_they_end(calls, watched):
    grown = growth(watched)
    calls.write(turn("I live in Porto"))
    watched.llm.hang, watched.llm.status = True, 500
    calls.Reflect(session_id="chat")
    eventually(lambda: Scrape(watched)("rearview_reflect_jobs", state="running") == 1)
    watched.llm.release()
    eventually(lambda: grown("rearview_reflect_jobs_ended_total", outcome="failed") == 1)
    assert Scrape(watched)("rearview_reflect_jobs") == 0


def test_vectors_are_pending_until_the_embedder_returns_or_they_are_erased(calls, watched):
    eventually(lambda: Scrape(watched)("rearview_pending_vectors") == 0)
    grown = growth(watched)
    watched.embedder.status = 401
    calls.write("tea", "coffee")
    calls.write("milk", namespace="erased")
    assert grown("rearview_pending_vectors") == 3
    assert grown("rearview_model_failures_total", model="embedder") >= 3
    calls.DeleteNamespace(namespace="erased")
    assert grown("rearview_pending_vectors") == 2
    watched.embedder.status = 0
    eventually(lambda: grown("rearview_pending_vectors") == 0)


def test_the_process_and_its_disk_are_described(watched):
    now = Scrape(watched)
    assert now("rearview_ready") == 1
    assert now("rearview_store_failing") == now("rearview_purges_owed") == 0
    assert 0 < now("rearview_disk_free_bytes") < now("rearview_disk_size_bytes")
    assert now("rearview_data_bytes", part="store") > 0
    assert now("process_resident_memory_bytes") > 10**7


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's prlimit")
def test_a_full_disk_is_shown_and_leaves_the_server_ready(own_server):
    import resource

    api = own_server("--embedder", "none")
    api.write("tea")
    _, most = resource.prlimit(api.server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(api.server.pid, resource.RLIMIT_FSIZE, (1, most))
    with refused("UNAVAILABLE"):
        api.write("coffee")
    assert Scrape(api.server)("rearview_store_failing") == 1
    with JsonCalls(api.server) as http:
        assert http.get("/readyz").status_code == 200
    api.server.kill()


def test_with_keys_only_their_own_key_or_an_administrators_reads_the_metrics(calls, watched):
    grants = [{"scope": calls.namespace, "access": "ACCESS_ADMIN"}]
    tenant = calls.CreateKey(grants=grants).secret
    statuses = {"": 401, "wrong": 401, tenant: 403, METRICS_KEY: 200, watched.api_key: 200}
    for key, status in statuses.items():
        with JsonCalls(watched, key=key) as http:
            assert http.get("/metrics").status_code == status
    with Calls(watched, "test", key=METRICS_KEY) as prometheus, refused("UNAUTHENTICATED"):
        prometheus.List()
