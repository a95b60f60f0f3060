"""What is done through one node holds at once through the others."""

from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import psycopg
import pytest

from rearview.v1.job_pb2 import JOB_STATE_SUCCEEDED
from tests.access.tenants import grant
from tests.calls import Calls, entity, eventually, fact, keyword, refused, turn, vector
from tests.chat_endpoint import ChatEndpoint
from tests.cluster.nodes import NO_MODEL, PATIENT
from tests.json_calls import JsonCalls
from tests.telemetry.watching import Scrape, growth


def test_every_sort_of_read_finds_a_write_made_through_another_node(nodes):
    a, b, c = nodes
    reads = [
        lambda api, name: api.found(f"Who is {name}?")[0],
        lambda api, name: api.found(queries=[keyword(name)])[0],
        lambda api, name: api.found(queries=[entity(name)])[0],
        lambda api, name: api.found(queries=[vector(f"I met {name} today.")])[0],
        lambda api, name: api.found(name, namespace="none", shared_namespaces=[a.namespace])[0],
        lambda api, name: api.memory(name).text,
        lambda api, name: api.texts()[-1],
        lambda api, name: api.BuildContext(query=name).text,
        lambda api, name: str(api.BatchSearch(searches=[{"query": name, "limit": 1}])),
        lambda api, name: str(api.Explore(entities=[name])),
        lambda api, name: str(api.Export()),
    ]
    names = [
        "Ana",
        "Boris",
        "Chen",
        "Dmitri",
        "Elsa",
        "Farid",
        "Greta",
        "Hugo",
        "Ines",
        "Jonas",
        "Kofi",
    ]
    for read, name in zip(reads, names, strict=True):
        met = fact(name, "met", "today", id=name, entities=[name])
        a.write(met | {"text": f"I met {name} today."})
        for api in (b, c):
            assert f"I met {name} today." in read(api, name)


def test_an_index_that_follows_others_ranks_as_one_that_is_built_afresh(nodes):
    a, b, _ = nodes
    for step in range(12):
        writer = nodes[step % 2]
        writer.write(*(turn(f"Parcel {step}-{n} 已发货", id=f"{step % 5}-{n}") for n in range(4)))
        writer.write(fact("Ana", "city", f"Town{step}", f"2025-01-{step + 1:02}"))
        writer.Delete(ids=[f"{(step + 2) % 5}-1"])
        a.Search(query="parcel", peek=True)
        b.Search(query="parcel", peek=True)
    grown = growth(b.server)
    a.Update(memory={"id": "0-0", "text": "Ana's parcel is lost"})
    for query in ("lost parcel", "发货", "Which city is Ana in?"):
        scores = [
            {it.memory.id: it.score for it in api.Search(query=query, limit=50, peek=True).hits}
            for api in nodes
        ]
        assert scores[0] == pytest.approx(scores[2], abs=1e-3) == scores[1]
    assert grown("rearview_catch_ups_total", by="changes") == 1
    assert grown("rearview_cache_loads_total") == 0


def test_a_retry_through_any_node_is_stored_once(nodes):
    request = {"memories": [turn("Hello")], "idempotency_key": "once"}
    with ThreadPoolExecutor(6) as pool:
        first, *others = pool.map(lambda api: api.Write(**request), [*nodes, *nodes])
    assert others == [first] * 5
    assert [api.texts() for api in nodes] == [["Hello"]] * 3
    with refused("ALREADY_EXISTS"):
        nodes[1].write(turn("Goodbye"), idempotency_key="once")

    update = {"memory": {"id": first.results[0].id, "text": "Hi"}, "idempotency_key": "next"}
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda api: api.Update(**update, expected_version=1), nodes))
    assert {(it.memory.text, it.memory.version) for it in replies} == {("Hi", 2)}


def test_a_version_that_another_node_has_passed_is_refused(nodes):
    a, b, c = nodes
    a.write({"id": "m", "text": "first"})
    assert b.memory("m").version == 1
    c.Update(memory={"id": "m", "text": "second"}, expected_version=1)
    with refused("ABORTED"):
        b.Update(memory={"id": "m", "text": "lost"}, expected_version=1)
    assert [it.text for it in a.Get(id="m", include_history=True).history] == ["first"]


def test_a_watch_hears_of_every_node_in_order_and_resumes_through_another(nodes):
    a, b, c = nodes
    watcher = a.watch()
    for number, api in zip(range(6), cycle(nodes)):
        api.write({"id": str(number), "text": f"note {number}"})
    b.Delete(ids=["0"])
    changes = watcher.take(7)
    assert [(it.revision, it.id) for it in changes] == list(enumerate("0123450", 1))
    assert changes[5].memory.text == "note 5"
    assert c.watch(after_revision=5).told(2) == [("created", "5"), ("deleted", "0")]
    b.DeleteNamespace()
    assert watcher.told(1) == [("namespace_deleted", "")]
    c.write({"id": "again", "text": "A new start"})
    assert [(it.revision, it.id) for it in watcher.take(1)] == [(9, "again")]


def test_settings_and_quotas_hold_on_every_node(nodes):
    a, b, c = nodes
    b.write("one")
    a.ConfigureNamespace(settings={"quota_memories": 2, "time_zone": "Asia/Shanghai"})
    c.write("two")
    with refused("RESOURCE_EXHAUSTED"):
        b.write("three")
    assert b.info().settings.time_zone == "Asia/Shanghai"


def test_namespaces_are_listed_by_a_node_that_has_loaded_none(nodes):
    a, b, _ = nodes
    names = [f"{a.namespace}/{it}" for it in ("a", "a\0b", "b", "gone", "中")]
    for name in names:
        a.write("hello", namespace=name)
    a.DeleteNamespace(namespace=names.pop(3))
    first = b.ListNamespaces(prefix=a.namespace, page_size=1)
    rest = b.ListNamespaces(prefix=a.namespace, page_token=first.next_page_token)
    assert [it.name for it in (*first.namespaces, *rest.namespaces)] == names


def test_a_key_works_everywhere_once_made_and_nowhere_once_revoked(nodes):
    a, b, c = nodes
    a.write("hello")
    for _ in range(5):
        made = a.CreateKey(grants=[grant("write", a.namespace)])
        with (
            Calls(b.server, a.namespace, key=made.secret) as tenant,
            JsonCalls(c.server, a.namespace, key=made.secret) as over_http,
        ):
            assert tenant.texts() == ["hello"]
            assert over_http.send_fields("list").status_code == 200
            watcher = tenant.watch()
            a.RevokeKey(id=made.key.id)
            with refused("UNAUTHENTICATED"):
                tenant.write("too late")
            assert over_http.send_fields("list").status_code == 401
            with refused("UNAUTHENTICATED"):
                watcher.take(1)


def test_the_first_key_closes_every_node(start_nodes):
    a, b = start_nodes(2, "--embedder", "none")
    b.write("hello")
    made = a.CreateKey(grants=[grant("admin")])
    with refused("UNAUTHENTICATED"):
        b.List()
    with Calls(b.server, b.namespace, key=made.secret) as holder:
        assert holder.texts() == ["hello"]


def test_feedback_and_uses_add_up_over_the_nodes(nodes):
    a, b, c = nodes
    a.write({"id": "used", "text": "The kettle is blue"}, {"id": "idle", "text": "A green gate"})
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda api: api.Feedback(id="used", helpful=True), [*nodes] * 4))
    assert [api.memory("used").track.helpful_count for api in nodes] == [12] * 3

    assert len(c.listed(never_retrieved=True)) == 2  # Which loads its index.
    for api in (a, b, b):
        api.Search(queries=[keyword("kettle")])
    eventually(lambda: c.Get(id="used").usage.use_count == 3)
    assert len({api.Get(id="used").usage.last_use_time.ToMicroseconds() for api in nodes}) == 1
    assert [it.id for it in c.listed(never_retrieved=True)] == ["idle"]
    assert [it.query for it in c.ListTrace().events if it.query] == ["kettle"] * 3


def test_jobs_from_every_node_learn_each_thing_once(nodes):
    def reflect(api, session):
        turns = [{"text": f"I'm allergic to {session}."}]
        return api.Reflect(session_id=session, turns=turns, wait=True).job

    sessions = ["peanuts", "pollen", "penicillin", "shellfish", "cats", "dust"]
    with ThreadPoolExecutor(6) as pool:
        jobs = list(pool.map(reflect, cycle(nodes), sessions))
    for job, session, api in zip(jobs, sessions, cycle(nodes[::-1])):
        assert job.state == JOB_STATE_SUCCEEDED
        assert session in [it.claim.value for it in job.memories]
        assert api.GetJob(id=job.id).job.finish_time == job.finish_time
    for api in nodes:
        assert sorted(api.claims()) == sorted(sessions)
        assert len(api.ListJobs().jobs) == len(sessions)


def test_reads_that_come_together_share_their_head_checks(nodes):
    api, count = nodes[0], 200
    api.write({"id": "m", "text": "hello"})
    get, request = api.rpc("Get"), api.request("Get", id="m")
    with psycopg.connect(nodes.url) as other:
        other.execute("LOCK TABLE rearview.namespaces")  # Holds up the first check.
        calls = [get.future(request, 120, api.metadata) for _ in range(count)]
        eventually(lambda: Scrape(api.server)("rearview_calls_in_progress") == count)
        grown = growth(api.server)
    assert {call.result().memory.text for call in calls} == {"hello"}
    assert 0 < grown("rearview_head_checks_total") < count / 4  # Heartbeats count too.


def test_many_readers_keep_up_with_writers_on_another_node(nodes):
    a, b, _ = nodes
    a.write({"id": "m", "text": "hello", "vector": [1]})

    def write(writer):
        for n in range(250):
            a.write({"id": f"{writer}-{n}", "text": "news", "vector": [1]})

    def read():
        while not all(it.done() for it in writers):
            assert b.memory("m").text == "hello"

    with ThreadPoolExecutor(10) as pool:
        writers = [pool.submit(write, it) for it in "xy"]
        for each in [*writers, *[pool.submit(read) for _ in range(8)]]:
            each.result()
    assert b.info().memory_count == 501


def test_readers_of_the_past_and_writers_do_not_starve_each_other_of_connections(start_nodes):
    [api] = start_nodes(1, *NO_MODEL, *PATIENT, "--database-connections", "4")

    def write(name):
        for n in range(60):
            api.write({"id": "m", "text": f"version {n}"}, namespace=name)

    def read(name):
        for _ in range(60):
            api.Get(id="m", include_history=True, namespace=name)

    for name in "abcd":
        api.write({"id": "m", "text": "first"}, namespace=name)
    with ThreadPoolExecutor(8) as pool:
        for each in [pool.submit(work, name) for name in "abcd" for work in (write, read)]:
            each.result()
    assert len(api.Get(id="m", include_history=True, namespace="d").history) == 60


def test_a_chat_has_one_answer_and_none_from_what_another_node_purges(start_nodes):
    with ChatEndpoint(answer="An answer", hang=True) as llm, ThreadPoolExecutor() as pool:
        a, b = start_nodes(2, *NO_MODEL, *PATIENT, *llm.flags)
        calls = [pool.submit(api.Chat, text="Hello", idempotency_key="once") for api in (a, b)]
        eventually(lambda: len(llm.requests) == 2)
        llm.release()
        assert calls[0].result() == calls[1].result()
        assert a.texts() == ["Hello", "An answer"]

        ids = a.write("The key is under the flowerpot", namespace="shared")
        llm.hang = True
        call = pool.submit(a.Chat, text="Where is the key?", shared_namespaces=["shared"])
        eventually(lambda: len(llm.requests) == 3)
        b.Delete(namespace="shared", ids=ids, purge=True)
        llm.release()
        with refused("ABORTED"):
            call.result()
