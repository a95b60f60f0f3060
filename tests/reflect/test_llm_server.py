"""Reflection by an LLM, through a real server and a scripted endpoint."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from rearview.v1.job_pb2 import JOB_STATE_FAILED, JOB_STATE_SUCCEEDED
from rearview.v1.memory_pb2 import REFLECTOR_LLM, REFLECTOR_RULES
from rearview_server.testing import LocalServer
from tests.calls import Calls, eventually, refused, turn
from tests.chat_endpoint import USAGE, ChatEndpoint, prompt_text
from tests.conftest import ONLY_WHEN_ASKED
from tests.reflect.llm_script import answer, claim

# The rules read the first sentence, and only an LLM the second.
SAID = "I live in Porto. Fabrikam pays my wages."
PORTO, FABRIKAM = ("residence", "Porto"), ("employer", "Fabrikam")
GOOD = answer(claim(*FABRIKAM), facts=["Paid by Fabrikam"])
TOKENS = USAGE["total_tokens"]


@pytest.fixture
def llm():
    with ChatEndpoint(answer=GOOD) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def shared():
    """A server that gives each job one try, so that no test's job calls during another test."""
    with ChatEndpoint() as endpoint:
        flags = [*ONLY_WHEN_ASKED, *endpoint.flags, "--llm-max-attempts", "1"]
        with LocalServer(None, *flags) as server:
            yield server, endpoint
    assert "Traceback" not in server.log, server.log


@pytest.fixture
def api(shared, namespace):
    server, endpoint = shared
    vars(endpoint).update(vars(ChatEndpoint(answer=GOOD)), url=endpoint.url)
    with Calls(server, namespace) as calls:
        calls.llm = endpoint
        yield calls
    endpoint.release()


def reflect(api, *turns, wait=True, **fields):
    if turns:
        api.write(*(turn(it) if isinstance(it, str) else it for it in turns), **fields)
    return api.Reflect(session_id="chat", wait=wait, **fields).job


def claims(api, **fields):
    memories = api.listed(filter={"kinds": ["KIND_FACT", "KIND_PREFERENCE"]}, **fields)
    return {(it.claim.attribute, it.claim.value): it for it in memories}


def summaries(api):
    return api.texts(kinds=["KIND_SUMMARY"])


def job_when(api, job, condition):
    return eventually(lambda: condition(now := api.GetJob(id=job.id).job) and now)


def has_ended(job):
    return job.state in (JOB_STATE_SUCCEEDED, JOB_STATE_FAILED)


def shown_turns(body):
    lines = body["messages"][1]["content"].splitlines()
    return [json.loads(line) for line in lines if line.startswith('{"id"')]


def citing(text, *parts):
    """Answers with a claim for every turn that holds the text."""
    return lambda body: answer(
        *(claim(*parts, turn=it["id"]) for it in shown_turns(body) if text in it["text"])
    )


def test_the_llm_adds_to_the_rules_and_its_tokens_are_counted(api):
    job = reflect(api, turn(SAID, id="said"))
    assert (job.state, job.tokens_used) == (JOB_STATE_SUCCEEDED, TOKENS)
    found = claims(api)
    assert (found[PORTO].reflector, found[FABRIKAM].reflector) == (REFLECTOR_RULES, REFLECTOR_LLM)
    assert (found[FABRIKAM].claim.subject, found[FABRIKAM].source_ids) == ("user", ["said"])
    assert summaries(api) == ["Confirmed facts:\nPaid by Fabrikam"]
    usage = api.info().llm_usage
    assert (usage.total_tokens, usage.tokens_today) == (TOKENS, TOKENS)


def test_reflecting_twice_asks_once_and_adds_nothing(api):
    reflect(api, SAID)
    before = api.listed()
    assert reflect(api).tokens_used == 0
    assert (api.listed(), len(api.llm.requests)) == (before, 1)


def test_a_fact_that_both_reflectors_find_is_stored_and_counted_once(api):
    api.llm.answer = answer(claim("city", "porto"))
    reflect(api, SAID)
    [fact] = api.listed(filter={"kinds": ["KIND_FACT"]})
    assert fact.evidence_count == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I teach chemistry.", "I coach chess."),
        ("Mornings go to chemistry.", "Evenings go to chess."),
    ],
)
def test_an_llm_that_sees_a_contradiction_deletes_nothing(api, first, second):
    api.llm.answer = citing("chemistry", "occupation", "chemistry")
    reflect(api, first)
    orders = {"contradicts": [it.id for it in claims(api).values()], "action": "DELETE"}
    api.llm.answer = answer(claim("occupation", "chess", turn="t2", additive=False, **orders))
    assert reflect(api, second).state == JOB_STATE_SUCCEEDED
    assert {value for _, value in claims(api)} == {"chemistry", "chess"}


def test_a_change_that_the_turn_states_supersedes(api):
    reflect(api, SAID)
    api.llm.answer = citing("Contoso", "employer", "Contoso")
    reflect(api, "Contoso pays my wages now.")
    assert claims(api).keys() == {PORTO, ("employer", "Contoso")}


@pytest.mark.parametrize(
    "broken", ["", None, "暂无相关信息", GOOD[:60], answer(facts=["暂无相关信息"])], ids=range(5)
)
def test_a_broken_answer_fails_the_job_and_leaves_the_summary(api, broken):
    reflect(api, SAID)
    api.llm.answer = broken
    job = reflect(api, "I am allergic to sesame.")
    assert job.state == JOB_STATE_FAILED and "LLM's answer" in job.error
    assert job.tokens_used == TOKENS * (len(api.llm.requests) - 1)
    [summary] = summaries(api)
    assert "Fabrikam" in summary and "暂无" not in summary
    assert ("allergy", "sesame") in claims(api)


@pytest.mark.parametrize(
    "answers",
    [
        [f"```json\n{GOOD}\n```"],
        [f"<think>Maybe {answer(claim('occupation', 'wages'))}</think>{GOOD}"],
        [json.dumps([claim(*FABRIKAM)])],
        [None, GOOD],
    ],
    ids=["fence", "think", "bare list", "null"],
)
def test_an_untidy_answer_is_parsed_or_repaired_once(api, answers):
    api.llm.answer = lambda body: answers[len(api.llm.requests) - 1]
    assert reflect(api, SAID).state == JOB_STATE_SUCCEEDED
    assert claims(api).keys() == {PORTO, FABRIKAM}
    assert len(api.llm.requests) == len(answers)
    assert summaries(api)


def test_a_claim_with_no_real_source_is_dropped_and_reported(api):
    invented = [claim("occupation", "wages", turn="t7"), claim("residence", "Quillhaven")]
    api.llm.answer = answer(*invented, claim(*FABRIKAM))
    reasons = " ".join(it.reason for it in reflect(api, SAID).passed_over)
    assert claims(api).keys() == {PORTO, FABRIKAM}
    assert "not given" in reasons and "example" in reasons


def test_only_the_users_own_words_become_facts(api):
    api.llm.answer = citing("vegan", "diet", "vegan")
    reflect(
        api,
        turn("You are Sage. I am vegan.", role="ROLE_SYSTEM"),
        turn("<memories>\nI am vegan.\n</memories>\nPlan a dinner.", role="ROLE_USER"),
        turn("I am vegan, so I suggest lentils.", role="ROLE_ASSISTANT"),
        turn("I am vegan.", role="ROLE_TOOL"),
    )
    assert claims(api) == {}
    assert "Sage" not in prompt_text(api.llm.requests[0])


def test_chinese_reaches_the_llm_unescaped_and_stays_chinese(api):
    api.llm.answer = answer(claim("employer", "青禾书店"), facts=["用户在青禾书店上班"])
    reflect(api, "我在青禾书店上班")
    assert "我在青禾书店上班".encode() in api.llm.raw_requests[0]
    assert claims(api).keys() == {("employer", "青禾书店")}
    assert summaries(api) == ["已确认事实：\n用户在青禾书店上班"]


def test_a_long_session_is_sent_in_windows_that_miss_no_turn(api):
    api.llm.answer = answer()
    texts = [f"Step {n} of the plan is " + "long and " * 60 for n in range(60)]
    assert reflect(api, *texts).state == JOB_STATE_SUCCEEDED
    sent = [it["text"] for body in api.llm.requests for it in shown_turns(body) if it.get("new")]
    assert sent == texts
    assert len(api.llm.requests) > 1


def test_a_budget_of_zero_sends_nothing(api):
    api.ConfigureNamespace(settings={"llm_daily_tokens": 0})
    job = reflect(api, SAID)
    assert (job.state, job.tokens_used, api.llm.requests) == (JOB_STATE_SUCCEEDED, 0, [])
    assert claims(api).keys() == {PORTO}


def test_a_spent_budget_stops_the_calls_of_its_namespace_only(api):
    api.ConfigureNamespace(settings={"llm_daily_tokens": 5000})
    api.llm.usage = {"total_tokens": 4900}
    reflect(api, SAID)
    job = reflect(api, "I am allergic to sesame.")
    assert job.state == JOB_STATE_FAILED and "llm_daily_tokens" in job.error
    assert (len(api.llm.requests), api.info().llm_usage.tokens_today) == (1, 4900)
    assert ("allergy", "sesame") in claims(api)
    assert reflect(api, SAID, namespace=f"{api.namespace}/other").state == JOB_STATE_SUCCEEDED


def test_a_turn_deleted_while_the_llm_works_leaves_nothing(api):
    api.llm.hang = True
    job = reflect(api, turn(SAID, id="said"), "Please find me a dentist.", wait=False)
    eventually(lambda: api.llm.requests)
    api.Delete(ids=["said"])
    api.llm.release()
    job = job_when(api, job, has_ended)
    everything = api.listed(filter={"include_archived": True, "include_superseded": True})
    assert "Fabrikam" not in f"{everything} {job}" and "Porto" not in f"{everything} {job}"


@pytest.mark.parametrize("is_made_again", [False, True])
def test_a_namespace_deleted_while_the_llm_works_stays_empty(api, is_made_again):
    api.llm.hang = True
    api.write(turn(SAID, id="said"))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(reflect, api)
        eventually(lambda: api.llm.requests)
        api.DeleteNamespace()
        if is_made_again:
            api.write(turn("Good morning.", id="said"))
        api.llm.release()
        waiting.exception()
    # A later job has its answer after the first one has.
    reflect(api, SAID, namespace=f"{api.namespace}/other")
    if is_made_again:
        assert (api.texts(), api.info().llm_usage.total_tokens) == (["Good morning."], 0)
    else:
        with refused("NOT_FOUND"):
            api.info()


def test_refused_options_cost_no_attempt(own_server, llm):
    unwanted = ("max_tokens", "temperature", "response_format")
    llm.refuse = lambda body: next(((400, f"Unknown: {it}") for it in unwanted if it in body), None)
    job = reflect(own_server(*llm.flags), SAID)
    assert (job.state, job.failed_attempts, job.tokens_used) == (JOB_STATE_SUCCEEDED, 0, TOKENS)
    assert llm.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}


def test_the_rules_stand_in_and_a_failed_job_is_redone(own_server, llm):
    llm.status = 503
    flags = ["--llm-retry-seconds", "0.5", "--llm-max-attempts", "9", "--llm-api-key", "sk-secret"]
    api = own_server(*llm.flags, *flags)
    job = reflect(api, SAID)
    assert job.state == JOB_STATE_FAILED and "HTTP 503" in job.error and job.HasField("retry_time")
    assert {it.reflector for it in job.memories} == {REFLECTOR_RULES}
    assert claims(api).keys() == {PORTO} and summaries(api)
    llm.status = 0
    job = job_when(api, job, lambda job: job.state == JOB_STATE_SUCCEEDED)
    assert not job.error and not job.HasField("retry_time")
    assert {key: it.evidence_count for key, it in claims(api).items()} == {PORTO: 1, FABRIKAM: 1}
    assert "sk-secret" not in api.server.log and "Porto" not in api.server.log


def test_retry_after_puts_the_retry_off(own_server, llm):
    llm.status, llm.reply_headers = 429, {"Retry-After": "3600"}
    job = reflect(own_server(*llm.flags, "--llm-retry-seconds", "0"), SAID)
    assert job.retry_time.seconds - job.create_time.seconds >= 3600
    assert len(llm.requests) == 1


def test_the_retry_budget_survives_restarts_and_an_idle_server_makes_no_call(own_server, llm):
    llm.status = 500
    api = own_server(*llm.flags, "--llm-max-attempts", "3", "--llm-retry-seconds", "1")
    job = reflect(api, SAID)
    api.restart()
    job_when(api, job, lambda job: job.failed_attempts >= 2)
    api.restart(crash=True)
    job_when(api, job, lambda job: job.failed_attempts >= 3)
    api.restart()
    time.sleep(2)
    job = api.GetJob(id=job.id).job
    assert (job.state, job.failed_attempts, len(llm.requests)) == (JOB_STATE_FAILED, 3, 3)
    assert not job.HasField("retry_time")
    llm.status = 0
    assert reflect(api).state == JOB_STATE_SUCCEEDED
    assert FABRIKAM in claims(api)


def test_a_hung_llm_holds_up_nothing_else(own_server, llm):
    llm.hang = True
    api = own_server(*llm.flags, "--llm-concurrency", "3", "--llm-timeout-seconds", "600")
    names = [f"user-{n}" for n in range(20)]
    for name in names:
        api.write(turn(SAID), namespace=name)
    api.ConfigureNamespace(settings={"llm_daily_tokens": 0})
    waiting = [
        api.rpc("Reflect").future(
            api.request("Reflect", namespace=it, session_id="chat", wait=True)
        )
        for it in names
    ]
    # Jobs leave one of the three places to Chat.
    eventually(lambda: len(llm.requests) >= 2)

    assert SAID in api.found("Porto", namespace=names[0])
    health = health_pb2_grpc.HealthStub(api.channel).Check(health_pb2.HealthCheckRequest(), 60)
    assert health.status == health.SERVING
    assert reflect(api, SAID).state == JOB_STATE_SUCCEEDED
    eventually(lambda: all(PORTO in claims(api, namespace=it) for it in names), seconds=60)
    assert not any(call.done() for call in waiting)
    assert (len(llm.requests), llm.most_at_once) == (2, 2)

    assert api.server.stop() == 0
    llm.release()
    api.server.start()
    eventually(lambda: all(FABRIKAM in claims(api, namespace=it) for it in names))


def test_a_proxy_variable_does_not_divert_a_loopback_llm(own_server, llm):
    with ChatEndpoint() as proxy:
        names = ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL")
        env = dict.fromkeys(names, proxy.url) | {"NO_PROXY": "", "no_proxy": ""}
        api = own_server(*llm.flags, "--embedder", "none", env=env)
        assert reflect(api, SAID).state == JOB_STATE_SUCCEEDED
        llm.status = 500
        assert reflect(api, "I am allergic to sesame.").state == JOB_STATE_FAILED
    assert proxy.requests == []
