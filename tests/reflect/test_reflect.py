from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf.json_format import MessageToDict

from rearview.v1.job_pb2 import JOB_STATE_RUNNING, JOB_STATE_SUCCEEDED
from rearview.v1.memory_pb2 import KIND_SUMMARY
from rearview_server.text.token_count import estimate_tokens
from tests.calls import eventually, refused, turn

ENGLISH = [
    turn("You are a travel agent. Never mention Zanzibar.", id="prompt", role="ROLE_SYSTEM"),
    turn("Hi there! Thanks so much.", "Noor", id="hello"),
    turn("I am flying to Lisbon on 4 May with booking QX-7731.", "Noor", id="flight"),
    turn("Great! Anything else?", "agent", id="filler", role="ROLE_ASSISTANT"),
    turn("My hotel in Lisbon must have a lift, as I use a wheelchair.", "Noor", id="hotel"),
]
CHINESE = [
    turn("你好！", "小周", id="hello"),
    turn("我下周要去杭州出差，订单号12345的发票还没收到。", "小周", id="trip"),
    turn("好的，谢谢。", "小周", id="thanks"),
]


def summary_of(api, **fields):
    job = api.Reflect(**{"session_id": "chat", "wait": True, **fields}).job
    assert job.state == JOB_STATE_SUCCEEDED
    return summary_in(job)


def summary_in(job):
    (summary,) = [memory for memory in job.memories if memory.kind == KIND_SUMMARY]
    return summary


def links(summary):
    return {link.entity: list(link.source_ids) for link in summary.entity_links}


def test_a_summary_quotes_what_matters_and_links_to_its_sources(api):
    api.write(*ENGLISH, turn("I keep bees in Oslo", session="another"))
    summary = summary_of(api)
    assert all(ENGLISH[n]["text"] in summary.text for n in (2, 4))
    assert not any(word in summary.text for word in ("Zanzibar", "Thanks", "Anything else"))
    assert (summary.kind, summary.session_id) == (KIND_SUMMARY, "chat")
    assert links(summary) == {"Lisbon": ["flight", "hotel"], "QX-7731": ["flight"]}
    sources = api.Get(id=summary.id, include_sources=True).sources
    assert [source.id for source in sources] == ["flight", "hotel"]
    assert api.found("accessible lodging", filter={"kinds": ["KIND_SUMMARY"]}) == [summary.text]


def test_a_chinese_session_is_summarised_in_chinese(api):
    summary = summary_of(api, turns=CHINESE)
    assert "订单号12345的发票还没收到" in summary.text
    assert not any(map(str.isalpha, summary.text.encode("ascii", "ignore").decode()))
    assert links(summary) == {"杭州": ["trip"], "12345": ["trip"]}


def test_reflecting_again_adds_nothing_and_new_turns_roll_the_summary(api):
    api.write(*ENGLISH)
    first, revision = summary_of(api), api.info().revision
    for force in (False, True):
        again = api.Reflect(session_id="chat", wait=True, force=force).job
        assert (again.memories, len(again.passed_over), api.info().revision) == ([], 1, revision)
    api.write(turn("I am allergic to shellfish.", "Noor"))
    second = summary_of(api)
    assert (second.id, second.version) == (first.id, 2)
    assert "shellfish" in second.text


@pytest.mark.parametrize("budget", [20, 0])
def test_a_summary_keeps_to_its_budget(api, budget):
    api.ConfigureNamespace(settings={"summary_max_tokens": budget})
    facts = [f"Crate {n} went to depot D-{n} with seal {n * 7919}." for n in range(200)]
    summary = summary_of(api, turns=[{"text": text} for text in [*facts, "字符" * 2000]])
    assert (budget or 300) / 2 < estimate_tokens(summary.text) <= (budget or 300)


def test_inline_turns_are_stored_in_a_new_session_and_once_under_a_key(api):
    request = {"turns": [{"text": "I keep bees in Oslo"}], "wait": True, "idempotency_key": "k"}
    job = api.Reflect(**request).job
    assert api.Reflect(**request).job == job == api.GetJob(id=job.id).job
    assert api.texts(session_id=job.session_id, kinds=["KIND_TURN"]) == ["I keep bees in Oslo"]


def test_with_no_session_every_session_is_reflected_on(api):
    api.write(
        turn("I keep bees", session="a"),
        turn("Thanks!", session="b"),
        turn("I sail boats", session=""),
        "A note is no conversation",
    )
    job = api.Reflect(wait=True).job
    summaries = [memory for memory in job.memories if memory.kind == KIND_SUMMARY]
    assert [it.summary_parts.facts for it in summaries] == [["I keep bees"], ["I sail boats"]]
    assert [it.session_id for it in job.passed_over] == ["b", ""]


def test_ending_a_session_starts_a_job(api):
    api.write(*ENGLISH)
    (job_id,) = api.Write(session_id="chat", end_session=True).job_ids
    assert "Lisbon" in summary_in(api.GetJob(id=job_id, wait=True).job).text


def test_each_date_in_a_summary_counts_from_its_own_turn(api):
    turns = [
        {"text": "I sold my car yesterday.", "event_time": "2024-03-02T12:00:00Z"},
        {"text": "I bought a bicycle yesterday.", "event_time": "2024-03-09T12:00:00Z"},
    ]
    dates = summary_of(api, turns=turns).dates
    assert [it.first_day for it in dates] == ["2024-03-01", "2024-03-08"]


def test_deleting_a_source_takes_the_summary_and_its_copy_in_the_job(api):
    job = api.Reflect(turns=ENGLISH, wait=True).job
    assert api.Delete(ids=["hello"]).derived_deleted_count == 0
    reply = api.Delete(ids=["hotel"])
    assert (reply.deleted_count, reply.derived_deleted_count) == (1, 1)
    assert api.GetJob(id=job.id).job.memories == api.texts(kinds=["KIND_SUMMARY"]) == []
    assert "wheelchair" not in summary_of(api).text


def test_what_does_not_exist_is_reported(api):
    with refused("NOT_FOUND"):
        api.Reflect(session_id="chat")
    api.write("a note")
    assert "no turns" in api.Reflect(session_id="chat", wait=True).job.passed_over[0].reason
    with refused("NOT_FOUND") as refusal:
        api.GetJob(id="nothing", wait=True)
    assert refusal.reason == "JOB_NOT_FOUND"
    with refused() as refusal:
        api.Reflect(session_id="chat", turns=[turn("x", session="another")])
    assert refusal.field == "turns[0].session_id"


@pytest.fixture
def stuck_job(endpoint_api):
    """A job that has made its summary, and waits for the embedder."""
    api = endpoint_api
    api.write(*ENGLISH)
    api.endpoint.hang = True
    job = api.Reflect(session_id="chat").job
    eventually(lambda: len(api.endpoint.requests) == 2)
    return job


def test_a_job_survives_a_crash(endpoint_api, stuck_job):
    endpoint_api.server.kill()
    endpoint_api.endpoint.release()
    endpoint_api.server.start()
    assert "Lisbon" in summary_in(endpoint_api.GetJob(id=stuck_job.id, wait=True).job).text


def test_waiting_callers_hold_up_nobody_and_get_the_job_before_their_deadline(
    endpoint_api, stuck_job
):
    api = endpoint_api
    with ThreadPoolExecutor(80) as pool:
        waits = [pool.submit(api.GetJob, id=stuck_job.id, wait=True) for _ in range(80)]
        assert api.GetJob(id=stuck_job.id, wait=True, timeout=4).job.state == JOB_STATE_RUNNING
        assert len(api.texts()) == len(ENGLISH)
        assert not any(wait.done() for wait in waits)
        api.endpoint.release()
        assert {wait.result().job.state for wait in waits} == {JOB_STATE_SUCCEEDED}


def test_a_turn_deleted_during_reflection_stays_out_of_the_summary(endpoint_api, stuck_job):
    endpoint_api.Delete(ids=["hotel"])
    endpoint_api.endpoint.release()
    (summary,) = endpoint_api.GetJob(id=stuck_job.id, wait=True).job.memories
    assert summary.source_ids == ["flight"]


def test_a_turn_that_joins_a_session_during_reflection_is_read_by_the_next_job(endpoint_api):
    api = endpoint_api
    api.write(turn("I live in Leeds.", id="moved", session="other"), *ENGLISH)
    api.endpoint.hang = True
    job = api.Reflect(session_id="chat").job
    eventually(lambda: len(api.endpoint.requests) == 2)
    api.Update(memory={"id": "moved", "session_id": "chat"})
    api.endpoint.release()
    api.GetJob(id=job.id, wait=True)
    api.learn()
    assert "Leeds" in api.claims()


def test_a_namespace_deleted_during_reflection_does_not_come_back(endpoint_api, stuck_job):
    api = endpoint_api
    api.DeleteNamespace()
    api.endpoint.release()
    api.Reflect(namespace="next in the queue", turns=CHINESE, wait=True)
    assert [it.name for it in api.ListNamespaces().namespaces] == ["next in the queue"]


@pytest.mark.parametrize(
    "change",
    [{"text": "redacted"}, {"state": "STATE_ARCHIVED"}, {"expire_time": "2001-01-01T00:00:00Z"}],
)
@pytest.mark.parametrize("rpc", ["Update", "Write"])
def test_rewording_or_hiding_a_source_takes_the_summary_but_tagging_does_not(api, change, rpc):
    summary = summary_of(api, turns=ENGLISH)
    api.Update(memory={"id": "hotel", "tags": ["seen"]})
    assert api.texts(kinds=["KIND_SUMMARY"], tags_all=["seen"]) == [summary.text]
    if rpc == "Update":
        api.Update(memory={"id": "hotel", **change})
    else:
        api.write(ENGLISH[4] | change)
    assert not any("wheelchair" in text for text in api.found("wheelchair"))


def test_a_summary_expires_with_its_first_source(api):
    soon = turn("The door code is 4417", expire_time="2999-01-01T00:00:00Z")
    assert summary_of(api, turns=[*ENGLISH, soon]).expire_time.ToDatetime().year == 2999


def test_a_summary_that_was_written_back_still_goes_with_its_source(api):
    api.write(MessageToDict(summary_of(api, turns=ENGLISH)) | {"tags": ["imported"]})
    assert api.Delete(ids=["hotel"]).derived_deleted_count == 1


def test_pleasantries_give_way_to_answers_and_to_what_matters(api):
    said = [
        turn("Haha, lovely weather for ducks.", role="ROLE_USER"),
        turn("How much can you spend?", role="ROLE_ASSISTANT"),
        turn("About $900.", role="ROLE_USER"),
        turn("哈哈，今天天气太舒服了", role="ROLE_USER"),
        turn("我女儿对鸡蛋过敏", role="ROLE_USER"),
    ]
    text = summary_of(api, turns=said).text
    assert [it in text for it in ("$900", "鸡蛋过敏", "ducks", "天气")] == [
        True,
        True,
        False,
        False,
    ]
