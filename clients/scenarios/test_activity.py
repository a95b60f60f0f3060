"""Sessions, jobs and the trace, and the options that decide what is kept and counted."""

from operator import itemgetter

from clients.scenarios.drivers import notes, turns
from clients.scenarios.proxy import Fault
from tests.calls import fact

JANUARY, MARCH, JUNE = (f"2024-{month:02}-01T00:00:00Z" for month in (1, 3, 6))


def test_sessions_are_paged_and_a_page_is_retried(client, proxy):
    client.write(memories=turns("hello", event_time=JANUARY))
    client.write(memories=notes("a kettle", session_id="chat", event_time=MARCH))
    client.write(memories=notes("订单", session_id="售后", event_time=JUNE))
    proxy.seen.clear()
    proxy.faults += [None, Fault()]
    sessions = client.list_sessions(page_size=1)["sessions"]
    fields = ("id", "memory_count", "turn_count", "start_time", "end_time")
    assert [*map(itemgetter(*fields), sessions)] == [
        ("售后", 1, 0, JUNE, JUNE),
        ("chat", 2, 1, JANUARY, MARCH),
    ]
    assert len(proxy.seen) == 3


def test_jobs_are_paged_and_chosen(client, api):
    first, second = (
        api.learn(session_id=session, turns=[{"text": "I live in Berlin."}]).id for session in "ab"
    )

    def ids(**conditions):
        return [job["id"] for job in client.list_jobs(page_size=1, **conditions)["jobs"]]

    assert ids() == ids(state="succeeded") == [second, first]
    assert ids(session_id="a") == [first]
    assert ids(state="failed") == []


def test_the_trace_is_paged_in_either_order(client):
    client.write(memories=turns("我住在杭州"))
    client.write(memories=notes("The parcel is delayed"))
    [hit] = client.search(query="包裹 parcel", limit=1)["hits"]
    events = client.list_trace(page_size=1)["events"]
    told = itemgetter("effect", "excerpt", "score")
    assert [(it["action"], it["query"], *map(told, it["items"])) for it in events] == [
        ("write", "", ("stored", "我住在杭州", None)),
        ("write", "", ("stored", "The parcel is delayed", None)),
        ("search", "包裹 parcel", ("retrieved", "The parcel is delayed", hit["score"])),
    ]
    assert client.list_trace(page_size=2, newest_first=True)["events"] == events[::-1]
    assert client.list_trace(page_size=2, session_id="chat")["events"] == events[:1]


def test_a_peek_is_no_retrieval(client, api):
    api.write(fact("Alice", "residence", "Berlin"))

    def look(**options):
        assert "Berlin" in client.build_context(query="where does Alice live?", **options)["text"]
        assert "Berlin" in client.explore(entity="Alice", **options)["entities"]
        unused = client.list(never_retrieved=True, page_size=10)["memories"]
        return len(unused), [it["action"] for it in client.list_trace(page_size=10)["events"]]

    assert look(peek=True) == (1, ["write"])
    assert look() == (0, ["write", "build_context", "explore"])


def test_an_experience_is_judged_only_when_asked(client, api):
    api.ConfigureNamespace(settings={"experience_threshold": 0.99})
    memories = notes("Fixed a typo", kind="experience")
    judged = {"memories": memories, "judge_experiences": True}
    assert client.write(**judged)["outcomes"] == ["below_threshold"]
    acks = client.write_stream(batches=[judged, {"memories": memories}])["acks"]
    assert [ack["outcomes"] for ack in acks] == [["below_threshold"], ["stored"]]
