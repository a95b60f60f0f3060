import pytest

from rearview.v1.trace_pb2 import Action, Effect
from rearview_server.storage import keys
from rearview_server.storage.database import Database
from tests.calls import eventually, fact, keyword, refused, turn
from tests.chat_endpoint import ChatEndpoint


def events(api, **fields):
    page = api.ListTrace(**fields)
    found = list(page.events)
    while page.next_page_token:
        page = api.ListTrace(page_token=page.next_page_token, **fields)
        found += page.events
    return found


def short(enum, number):
    return enum.Name(number).partition("_")[2].lower()


def told(api, **fields):
    """Each item as its action, its effect and its text."""
    return [
        (short(Action, event.action), short(Effect, item.effect), item.excerpt)
        for event in events(api, **fields)
        for item in event.items
    ]


def stored_bytes(server):
    assert server.stop() == 0
    database = Database(server.data_dir)
    try:
        return b"".join(value for _, value in database.scan(keys.CONTENTS))
    finally:
        database.close()


def test_a_write_tells_what_was_stored_merged_and_passed_over_and_why(api):
    api.ConfigureNamespace(settings={"write_threshold": 0.5})
    due = "The audit report is due on Friday, and must not be late"
    api.write({"id": "a", "text": "kept", "importance": 0.9}, {"text": due, "importance": 0.7})
    api.write({"id": "a", "text": "kept", "importance": 0.9}, due, "kept, ok")
    first, second = events(api)
    assert [(it.excerpt, it.importance) for it in first.items] == [("kept", 0.9), (due, 0.7)]
    exact, merged, slight = second.items
    assert (short(Effect, exact.effect), exact.memory_id) == ("passed_over", "a")
    assert "exactly" in exact.reason
    assert (short(Effect, merged.effect), merged.excerpt) == ("merged", due)
    assert "2 times" in merged.reason
    assert (short(Effect, slight.effect), slight.excerpt) == ("passed_over", "kept, ok")
    assert "write_threshold is 0.5" in slight.reason
    assert "novelty" in slight.reason
    assert (slight.memory_id, slight.deleted) == ("", False)


def test_each_change_shows_the_text_as_it_then_stood(api):
    api.write({"id": "a", "text": "first"})
    api.Update(memory={"id": "a", "text": "second"})
    api.Feedback(id="a", helpful=True)
    api.Feedback(id="a", helpful=False)
    api.Update(memory={"id": "a", "state": "STATE_ARCHIVED"})
    api.Update(memory={"id": "a", "state": "STATE_ACTIVE"})
    api.write({"id": "a", "text": "third"})
    assert told(api) == [
        ("write", "stored", "first"),
        ("update", "changed", "second"),
        ("feedback", "helped", "second"),
        ("feedback", "did_not_help", "second"),
        ("update", "archived", "second"),
        ("update", "restored", "second"),
        ("write", "changed", "third"),
    ]


def test_a_superseded_fact_names_its_successor(api):
    api.write(fact("Ann", "residence", "Leeds", "2024-01-01", id="old"))
    api.write(fact("Ann", "residence", "Hull", "2024-06-01", id="new"))
    _, superseded = events(api)[-1].items
    assert (short(Effect, superseded.effect), superseded.memory_id) == ("superseded", "old")
    assert superseded.related_ids == ["new"]


def test_reflect_tells_what_it_made_and_what_it_passed_over(api):
    ids = api.write(
        turn("I live in Leeds"),
        turn("Please fix the typo in the README", role="ROLE_USER"),
        turn("$ sed -i s/teh/the/ README.md", role="ROLE_ASSISTANT"),
        turn("exit code 0", role="ROLE_TOOL"),
        turn("Done, I fixed the typo", role="ROLE_ASSISTANT"),
    )
    job = api.learn(session_id="chat")
    event = events(api, session_id="chat")[-1]
    assert (short(Action, event.action), event.job_id) == ("reflect", job.id)
    *made, passed_over = event.items
    assert {it.memory_id for it in made} == {it.id for it in job.memories}
    assert passed_over.reason == job.passed_over[0].reason
    assert passed_over.related_ids == job.passed_over[0].source_ids
    assert ids[-1] in passed_over.related_ids


def test_reflecting_on_unchanged_sessions_adds_nothing(api):
    api.learn(turn("I live in Leeds"))
    before = events(api)
    api.learn()
    assert events(api) == before


def test_retrievals_are_traced_in_order_of_time_with_their_scores(api):
    api.write("green tea", "black coffee")
    (hit,) = api.Search(queries=[keyword("tea")], limit=1).hits
    api.write("oat milk")
    api.Search(queries=[keyword("absent")])
    first, search, _, nothing = events(api)
    assert (search.query, search.items[0].score) == ("tea", hit.score)
    assert (nothing.query, len(nothing.items)) == ("absent", 0)
    assert [it.use_count for it in first.items] == [1, 0]
    assert [it.text for it in api.listed(never_retrieved=True)] == ["black coffee", "oat milk"]


def test_context_and_explore_are_traced_unless_they_peek(api):
    api.write(fact("Ann", "likes", "tea", id="a", text="Ann likes tea"))
    calls = [
        (api.Search, {"query": "tea"}),
        (api.BuildContext, {"query": "What does Ann like?"}),
        (api.Explore, {"entities": ["Ann"]}),
    ]
    replies = [call(peek=True, **fields) for call, fields in calls]
    assert all("Ann likes tea" in str(reply) for reply in replies)
    assert (len(events(api)), api.Get(id="a").usage.use_count) == (1, 0)
    for call, fields in calls:
        call(**fields)
    assert told(api)[1:] == [
        (action, "retrieved", "Ann likes tea") for action in ("search", "build_context", "explore")
    ]


def test_a_session_shows_its_own_calls_and_what_others_did_to_its_memories(api):
    api.write(turn("tea", session="one"), turn("coffee", session="two"))
    api.Search(queries=[keyword("coffee")], session_id="one")
    api.Search(queries=[keyword("tea")])
    api.Search(queries=[keyword("coffee")])
    assert told(api, session_id="one") == [
        ("write", "stored", "tea"),
        ("search", "retrieved", "coffee"),
        ("search", "retrieved", "tea"),
    ]


def test_a_shared_namespace_gives_no_text_to_the_trace_and_learns_no_query(api):
    shared = f"{api.namespace}/shared"
    api.write("mine")
    api.write({"id": "theirs", "text": "green tea"}, namespace=shared)
    api.Search(queries=[keyword("tea")], shared_namespaces=[shared])
    (item,) = events(api)[-1].items
    assert (item.namespace, item.memory_id, item.excerpt) == (shared, "theirs", "")
    assert len(events(api, namespace=shared)) == 1


def test_the_archive_says_why(api):
    api.ConfigureNamespace(settings={"archive_after_days": 1e-6})
    api.write({"text": "fleeting", "importance": 0.1})
    eventually(lambda: ("archive", "archived", "fleeting") in told(api))
    assert "unused" in events(api)[-1].items[0].reason


def test_large_calls_are_cut_to_size(api):
    api.write(*[turn(f"tea {n} " + "好" * 400) for n in range(60)])
    api.Search(queries=[keyword("tea " * 100)], limit=60)
    found = events(api, page_size=1)
    assert [(len(it.items), it.omitted_count) for it in found] == [(50, 0), (10, 0), (50, 10)]
    assert len(found[0].items[0].excerpt) == len(found[2].query) == 300
    assert events(api, page_size=2, newest_first=True) == found[::-1]


@pytest.mark.parametrize("is_saved", [True, False])
def test_deleting_a_memory_blanks_what_repeats_its_words_and_no_more(api, is_saved):
    api.ConfigureNamespace(settings={"write_threshold": 0.9})
    secret = "My PIN is 4471"
    api.write(secret, "A slight remark")
    (memory_id,) = api.write(secret, force=True)
    api.BuildContext(query=f"And the card?\n{secret}")
    api.found("PIN is 4471")
    api.found("What is the number?")
    if is_saved:
        api.ListTrace()
    api.Delete(ids=[memory_id])
    trace = str(api.ListTrace())
    assert '4471"' not in trace
    assert "A slight remark" in trace
    assert "What is the number?" in trace


def test_each_of_a_run_of_deletes_finds_its_words_in_a_long_trace(api):
    secrets = ["My PIN is 4471", "门禁密码是8823", "The safe opens with 9012"]
    unasked, *ids = api.write(*map(turn, ["Nobody asks for this", *secrets]))
    queries = [secrets[0], "密码是8823", f"Is it so?\n{secrets[2]}"]
    for query in queries:
        for text in (query, *(f"idle{n}" for n in range(35))):
            api.Search(queries=[keyword(text)])
    api.ListTrace()
    api.Delete(ids=[unasked])
    for gone, memory_id in enumerate(ids, 1):
        api.Delete(ids=[memory_id])
        left = [event.query for event in api.ListTrace(page_size=1000).events]
        assert [it for it in left if it and not it.startswith("idle")] == queries[gone:]


def test_a_retry_is_traced_once(api):
    for _ in range(2):
        api.write(turn("hello"), idempotency_key="k")
    assert len(events(api)) == 1


def test_a_namespace_that_does_not_exist_has_no_trace_and_gains_none(api):
    api.found("tea")
    assert api.ListTrace().total_size == 0
    with refused("NOT_FOUND"):
        api.info()


@pytest.mark.parametrize("fields", [{"session_id": "other"}, {"newest_first": True}])
def test_a_page_token_serves_only_its_own_listing(api, fields):
    api.write("one")
    api.write("two")
    with refused() as refusal:
        api.ListTrace(page_token=api.ListTrace(page_size=1).next_page_token, **fields)
    assert refusal.field == "page_token"


def test_what_was_never_retrieved_is_known_after_a_restart_and_an_eviction(own_server):
    api = own_server("--embedder", "none", "--cache-mib", "0")
    api.write("green tea", "black coffee", "oat milk")
    api.Search(queries=[keyword("tea")])
    api.restart()
    api.Search(queries=[keyword("milk")])
    api.write("another", namespace="other")
    api.found("another", namespace="other")
    eventually(lambda: [it.text for it in api.listed(never_retrieved=True)] == ["black coffee"])


@pytest.mark.single_machine
def test_the_trace_is_bounded_on_disk_and_survives_a_restart(own_server):
    api = own_server("--embedder", "none", "--trace-events", "3")
    api.write("tea")
    assert not api.ListTrace().truncated
    for number in range(10):
        api.found(f"query-{number}")
        if number == 5:
            api.ListTrace()
    data = stored_bytes(api.server)
    assert [n for n in range(10) if f"query-{n}".encode() in data] == [7, 8, 9]
    api.server.start()
    assert [event.query for event in events(api)] == ["query-7", "query-8", "query-9"]
    assert api.ListTrace().truncated

    api.server.flags += ["--trace-events", "0"]
    api.restart()
    api.write("coffee")
    api.found("query-10")
    assert events(api) == []
    assert b"query-" not in stored_bytes(api.server)


@pytest.mark.single_machine
def test_deleting_a_memory_a_session_or_the_namespace_takes_its_words_from_the_trace(own_server):
    with ChatEndpoint() as llm:
        api = own_server("--embedder", "none", *llm.flags)
        api.write({"id": "secret-id", "text": "secret note"}, "plain note")
        api.found("note")
        chat = api.Chat(text="secret question on a note")
    assert ("chat", "retrieved", "plain note") in told(api, session_id=chat.session_id)
    api.Delete(ids=["secret-id", chat.user_turn_id])
    item = events(api)[0].items[0]
    assert (item.deleted, item.memory_id, item.excerpt) == (True, "", "")

    api.write(turn("hello", session="private"))
    api.found("secret saved query", session_id="private")
    api.ListTrace()
    api.found("secret unsaved query", session_id="private")
    api.found("query that stays", session_id="another")
    api.Delete(filter={"session_id": "private"})
    assert "query that stays" in [event.query for event in events(api)]

    gone = {"namespace": "gone"}
    api.write("hello", **gone)
    api.found("secret saved query", **gone)
    api.ListTrace(**gone)
    api.found("secret unsaved query", **gone)
    api.DeleteNamespace(**gone)
    api.write("a new start", **gone)
    assert told(api, **gone) == [("write", "stored", "a new start")]
    data = stored_bytes(api.server)
    assert b"query that stays" in data
    assert b"secret " not in data
