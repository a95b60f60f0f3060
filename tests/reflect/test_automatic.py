import pytest

from rearview.v1.memory_pb2 import KIND_FACT
from rearview_server.testing import LocalServer
from tests.calls import Calls, eventually, turn
from tests.chat_endpoint import ChatEndpoint
from tests.reflect.llm_script import answer


def say(api, text, **fields):
    return list(api.Write(memories=[turn(text, **fields)]).job_ids)


def test_a_default_server_reflects_after_five_user_turns():
    with LocalServer(None, "--embedder", "none") as server, Calls(server, "n") as api:
        for text in ["I live in Leeds.", "Hello.", "Hm.", "Right."]:
            assert say(api, text) == say(api, "I see.", role="ROLE_ASSISTANT") == []
        assert say(api, "Elsewhere.", session="other") == []
        (job_id,) = say(api, "Well.")
        assert api.GetJob(id=job_id, wait=True).job.automatic
        assert api.claims() == ["Leeds"]
        assert say(api, "Once more.") == []


def test_a_long_stretch_starts_a_job_whoever_said_it(api):
    api.ConfigureNamespace(settings={"reflect_every_tokens": 100})
    assert say(api, "Short.", role="ROLE_TOOL") == []
    assert len(say(api, "A long line of output. " * 30, role="ROLE_TOOL")) == 1


def test_the_next_job_that_is_asked_for_lists_what_was_learned_meanwhile(api):
    api.ConfigureNamespace(settings={"reflect_every_turns": 1})
    api.GetJob(id=say(api, "I live in Leeds.")[0], wait=True)
    asked = [api.Reflect(session_id="chat", wait=True).job for _ in range(2)]
    assert [KIND_FACT in {it.kind for it in job.memories} for job in asked] == [True, False]


@pytest.fixture
def slow_llm_api(own_server):
    with ChatEndpoint() as llm:
        llm.hang = True
        api = own_server(*llm.flags, "--reflect-every-turns", "2", "--llm-max-attempts", "1")
        api.llm = llm
        yield api
        llm.release()


def test_a_session_has_one_pending_job_and_later_turns_get_the_next(slow_llm_api):
    api = slow_llm_api
    assert [len(say(api, "Hello there.")) for _ in range(2)] == [0, 1]
    eventually(lambda: api.llm.requests)
    assert [say(api, text) for text in ["I live in Leeds.", "Hm.", "So.", "Well."]] == [[]] * 4
    api.llm.release()
    eventually(lambda: api.claims() == ["Leeds"])


def test_turns_that_keep_changing_use_up_the_attempts_of_a_job(own_server):
    with ChatEndpoint() as llm:
        api = own_server(*llm.flags, "--embedder", "none", "--llm-max-attempts", "1")

        def change_a_turn_and_answer(_):
            api.write(turn(f"Step {len(llm.requests)}", id="snapshot", role="ROLE_TOOL"))
            return answer(facts=["Lives in Paris"])

        llm.answer = change_a_turn_and_answer
        job = api.learn(turn("I live in Paris."), turn("Step 0", id="snapshot", role="ROLE_TOOL"))
        assert ("kept changing" in job.error, len(llm.requests)) == (True, 3)
