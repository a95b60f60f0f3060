from datetime import UTC, datetime

import pytest

import rearview
from rearview import Action, Claim, Effect, Kind, Memory, Role
from rearview._decode_trace import trace_page
from rearview.v1.trace_pb2 import ListTraceResponse

JANUARY, JUNE = (datetime(2025, month, 1, tzinfo=UTC) for month in (1, 6))


def test_a_page_of_sessions_is_resumed_by_its_token(client):
    client.write("hello", kind="turn", session_id="first", event_time=JANUARY)
    client.write("再见", session_id="last", event_time=JUNE)
    page = next(client.list_sessions(page_size=1).pages())
    assert (page.items[0].id, page.total_size, page.revision) == ("last", 2, None)
    assert [*client.list_sessions(page_token=page.next_page_token)] == [
        rearview.Session(
            id="first", memory_count=1, turn_count=1, start_time=JANUARY, end_time=JANUARY
        )
    ]


def test_a_job_is_listed_without_its_memories_and_named_in_the_trace(client):
    job = client.reflect("s", turns="I live in Berlin.")
    [listed] = client.list_jobs(state=rearview.JobState.SUCCEEDED)
    assert (listed.id, listed.done, listed.memories) == (job.id, True, [])
    assert {it.job_id for it in client.list_trace() if it.action is Action.REFLECT} == {job.id}


def test_a_state_that_no_job_has_is_refused(client):
    with pytest.raises(rearview.InvalidArgumentError, match="state must be one of pending"):
        client.list_jobs(state="done")


def test_the_trace_tells_of_a_memory_until_it_is_deleted(client):
    client.write("我住在杭州", id="m", kind="turn", session_id="s", speaker="小林", role="user")
    client.search("杭州", session_id="s")
    written, searched = client.list_trace()
    assert written.time <= searched.time <= datetime.now(UTC)
    assert (written.query, searched.query, searched.session_id) == (None, "杭州", "s")
    [item] = written.items
    assert (item.effect, item.kind, item.role) == (Effect.STORED, Kind.TURN, Role.USER)
    assert (item.memory_id, item.speaker, item.use_count, item.deleted) == ("m", "小林", 1, False)
    client.delete("m")
    [item] = next(client.list_trace()).items
    assert (item.memory_id, item.excerpt, item.deleted) == (None, None, True)


def test_the_trace_names_what_superseded_a_fact(client):
    for city, time in [("Porto", JANUARY), ("Lyon", JUNE)]:
        claim = Claim("Ana", "residence", city)
        client.write(Memory(claim=claim), id=city, kind="fact", event_time=time)
    items = next(client.list_trace(newest_first=True)).items
    [outdated] = [item for item in items if item.effect == "superseded"]
    assert (outdated.memory_id, outdated.related_ids) == ("Porto", ["Lyon"])


def test_a_judged_experience_is_passed_over_unless_it_is_forced(client):
    client.configure_namespace(experience_threshold=0.99)
    task = {"problem": "A typo", "solution": "Fix it", "judge_experiences": True}
    assert client.commit_experience(**task).results[0].outcome == "below_threshold"
    [item] = next(client.list_trace()).items
    assert (item.effect, item.memory_id) == ("passed_over", None)
    assert item.reason
    assert 0 <= item.importance < 0.99
    assert client.commit_experience(**task, force=True).results[0].outcome == "stored"


def test_a_truncated_trace_from_a_newer_server_is_read():
    item = {"effect": 99, "score": 0, "namespace": "team"}
    event = {"action": 99, "items": [item], "omitted_count": 3}
    page = trace_page(ListTraceResponse(events=[event], truncated=True))
    [event] = page.items
    [item] = event.items
    assert (page.truncated, event.action, event.omitted_count) == (True, Action.UNKNOWN, 3)
    assert (item.effect, item.kind, item.namespace) == (Effect.UNKNOWN, None, "team")
    assert (item.score, item.importance) == (0, None)
