from datetime import UTC, datetime

import pytest

import rearview
from rearview import Condition, EntityQuery, Filter, KeywordQuery, Memory, VectorQuery

TURNS = ["I have moved to Hangzhou for a job at Lanternfish.", "I am allergic to peanuts."]


def texts(found):
    return [item.text for item in found]


def test_writing_and_searching_take_one_line_each(client):
    client.write("I live in Berlin")
    client.write("The invoice is overdue")
    result = client.search("where do I live?")
    assert result[0].text == "I live in Berlin"
    assert list(result) == result.hits == result[:]
    assert (result.warnings, result.truncated) == ([], False)


def test_a_search_with_no_hits_is_falsy(client):
    assert not client.search("anything")


def test_keywords_of_write_fill_only_what_a_memory_leaves_unset(client):
    batch = (item for item in ["a", Memory("b", speaker="Bo", tags=[]), "c"])
    client.write(batch, speaker="Al", tags=iter(["t"]), session_id="s")
    assert [(m.speaker, m.tags, m.session_id) for m in client.list()] == [
        ("Al", ["t"], "s"),
        ("Bo", [], "s"),
        ("Al", ["t"], "s"),
    ]


def test_a_write_reports_each_outcome(client):
    client.write([Memory("one", id="1"), Memory("two", id="2")])
    result = client.write([Memory("one", id="1"), Memory("deux", id="2"), Memory("x", id="3")])
    assert result.ids == ["1", "2", "3"]
    assert [item.outcome for item in result.results] == ["duplicate", "replaced", "stored"]


def test_a_request_of_almost_16_mib_is_sent(client):
    padding = {"padding": "x" * 65_000}
    client.write([Memory(str(n), vector=[1, n], metadata=padding) for n in range(256)])
    assert sum(1 for _ in client.list()) == 256


def test_sub_queries_are_weighed_and_explained(client):
    client.write(["Order ZX-4417 is late", "My cat sleeps all day"])
    queries = [VectorQuery("kitten", weight=0), KeywordQuery("late"), EntityQuery("ZX-4417")]
    best = client.search(queries, explain=True)[0]
    assert best.text == "Order ZX-4417 is late"
    assert {signal.query_index for signal in best.signals if signal.share} == {1, 2}
    assert sum(signal.share for signal in best.signals) == pytest.approx(best.score)
    assert client.search(EntityQuery(text="where is ZX-4417?"))[0].id == best.id


def test_search_options_reach_the_server(client, namespace):
    team = f"{namespace}/team"
    client.write("tea in 2020", event_time=datetime(2020, 1, 1, tzinfo=UTC))
    client.write("tea for the team", namespace=team)
    assert {h.namespace for h in client.search("tea", shared_namespaces=team)} == {namespace, team}
    assert len(client.search("tea", shared_namespaces=team, limit=1)) == 1
    assert not client.search("tea", as_of=datetime(2019, 1, 1, tzinfo=UTC))
    assert client.search("tea", max_tokens=1).truncated


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"n": 6}, ["6"]),
        (Condition("n", "!=", 6), ["2", "9"]),
        ([Condition("n", ">=", 4), Condition("n", "lt", 7)], ["6"]),
        (Condition("n", rearview.Op.IN, {2, 9}), ["2", "9"]),
    ],
)
def test_metadata_filters(client, metadata, expected):
    client.write([Memory(str(n), metadata={"n": n}) for n in (2, 6, 9)])
    assert texts(client.list(filter=Filter(metadata=metadata))) == expected


def test_a_listing_walks_every_page_and_can_resume(client):
    client.write(list("abcde"))
    assert texts(client.list(page_size=2)) == list("abcde")
    assert next(client.list(newest_first=True)).text == "e"
    first = next(client.list(page_size=2).pages())
    assert (texts(first.items), first.total_size) == (["a", "b"], 5)
    assert texts(client.list(page_token=first.next_page_token)) == list("cde")


def test_an_update_changes_only_what_it_names(client):
    client.write("old", id="m", tags="t", speaker="Al", metadata={"a": 1, "b": 2})
    memory = client.update(
        "m", text="new", speaker=None, set_metadata={"c": None}, remove_metadata="b"
    ).memory
    assert (memory.text, memory.tags, memory.speaker) == ("new", ["t"], None)
    assert memory.metadata == {"a": 1, "c": None}
    assert client.update("m", metadata=None).memory.metadata == {}
    assert texts(client.get("m", include_history=True).history) == ["new", "old"]
    assert texts(client.get("m", include_history=True, history_before_version=2).history) == ["old"]


def test_a_stale_update_is_aborted(client):
    client.write("one", id="m")
    client.update("m", text="two", expected_version=1)
    with pytest.raises(rearview.AbortedError) as caught:
        client.update("m", text="three", expected_version=1)
    assert caught.value.reason == "VERSION_CONFLICT"


@pytest.mark.parametrize("changes", [{}, {"metadata": {}, "set_metadata": {"a": 1}}])
def test_an_empty_or_ambiguous_update_is_refused(client, changes):
    with pytest.raises(rearview.InvalidArgumentError):
        client.update("m", **changes)


@pytest.mark.parametrize(
    "filter",
    [None, Filter(), Filter(kinds="note", tags_any=[]), Filter(kinds="note", session_id="")],
)
def test_a_delete_never_widens_to_everything(client, filter):
    client.write("keep")
    with pytest.raises(rearview.InvalidArgumentError):
        client.delete(filter=filter)
    assert client.delete(filter=Filter(kinds="note")).deleted_count == 1


def test_reflect_waits_for_a_summary_that_links_to_its_turns(client):
    job = client.reflect("s", turns=TURNS)
    assert job.done
    assert job.state is rearview.JobState.SUCCEEDED
    sources = texts(client.get(job.summary.id, include_sources=True).sources)
    assert sources
    assert set(sources) <= set(TURNS)


def test_ending_a_session_starts_a_job(client):
    client.write(TURNS, kind="turn", session_id="s")
    [job_id] = client.write(session_id="s", end_session=True).job_ids
    assert client.get_job(job_id, wait=True).summary.session_id == "s"


def test_namespaces_are_configured_listed_and_deleted(client, namespace):
    names = [f"{namespace}/{n}" for n in range(3)]
    for name in names:
        client.configure_namespace(name, time_zone="+08:00", vector_source="caller")
    settings = client.configure_namespace(names[0], time_zone=None, summary_max_tokens=50).settings
    assert (settings.summary_max_tokens, settings.vector_source) == (50, "caller")
    assert settings.time_zone != "+08:00"
    assert [n.name for n in client.list_namespaces(prefix=f"{namespace}/", page_size=2)] == names
    client.write("one", namespace=names[0])
    assert client.get_namespace(names[0]).memory_count == 1
    assert client.delete_namespace(names[0]).deleted_count == 1
    with pytest.raises(rearview.NotFoundError):
        client.get_namespace(names[0])


def test_an_error_carries_the_servers_reason_and_field(client):
    with pytest.raises(rearview.InvalidArgumentError) as caught:
        client.write(["fine", ""])
    assert (caught.value.reason, caught.value.field) == ("INVALID_FIELD", "memories[1].text")


def test_an_empty_namespace_is_not_the_default(client):
    with pytest.raises(rearview.InvalidArgumentError, match="namespace"):
        client.write("whose?", namespace="")


def test_a_callers_key_makes_a_repeat_harmless(client):
    first = client.write("hello", kind="turn", idempotency_key="k")
    assert client.write("hello", kind="turn", idempotency_key="k") == first
    with pytest.raises(rearview.AlreadyExistsError):
        client.write("other", idempotency_key="k")
