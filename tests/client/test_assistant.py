import asyncio
import re
import subprocess
import sys
import uuid

import pytest

import rearview
from rearview import Assistant, Filter
from tests.chat_endpoint import prompt_text

QUESTION = "What am I allergic to?"


def from_memory(body):
    """Answers as an LLM would that knows only what its prompt says."""
    found = re.search(r"\[(\d+)\][^\[]*?allergic to (\w+)", prompt_text(body))
    return f"To {found[2]} [{found[1]}]." if found else "I do not know."


@pytest.fixture
def name(llm, llm_server, monkeypatch):
    """A name that no other test's assistant has, with the server at the default address."""
    monkeypatch.setenv("REARVIEW_ADDRESS", llm_server.address)
    llm.answer = from_memory
    return f"Ada {uuid.uuid4().hex[:8]}"


def turns(assistant):
    listing = assistant.client.list(filter=Filter(kinds="turn"), namespace=assistant.namespace)
    return [(turn.speaker, turn.text) for turn in listing]


def test_a_name_a_persona_and_a_task_are_enough(name, llm):
    prompts = []
    llm.answer = lambda body: prompts.append(prompt_text(body)) or "你好！"
    assistant = Assistant(name=name, persona="A patient cook.", task_prompt="Suggest one dish.")
    assert assistant.last_reply is None
    assert assistant.chat("在吗？") == "你好！"
    [prompt] = [prompt for prompt in prompts if "在吗？" in prompt]
    assert all(part in prompt for part in (name, "A patient cook.", "Suggest one dish."))
    assert turns(assistant) == [(None, "在吗？"), (name, "你好！")]
    assert assistant.last_reply.session_id == assistant.session_id


def test_it_remembers_in_a_new_conversation_and_cites_what_it_recalls(name):
    with Assistant(name, user="Mei") as assistant:
        assistant.chat("I am allergic to walnuts.")
        first = assistant.session_id
        assistant.new_conversation(wait=True)
        assert assistant.session_id != first
        learned = assistant.client.list(filter=Filter(kinds="fact"))
        assert [(fact.claim.subject, fact.claim.value) for fact in learned] == [("Mei", "walnuts")]
        assert assistant.chat(QUESTION).startswith("To walnuts")
        [cited] = assistant.last_reply.citations
        assert "walnuts" in cited.text


def test_a_later_process_remembers_the_same_user_and_no_other(name):
    code = "import rearview, sys; rearview.Assistant(sys.argv[1], user='Mei').chat(sys.argv[2])"
    subprocess.run([sys.executable, "-c", code, name, "I am allergic to walnuts."], check=True)
    assert Assistant(name, user="Mei").chat(QUESTION).startswith("To walnuts")
    for stranger in (Assistant(name, user="Tom"), Assistant(name), Assistant(f"{name}/Mei")):
        assert stranger.chat(QUESTION) == "I do not know."


def test_users_of_one_client_stay_apart_and_leave_it_open(name):
    with rearview.Client() as client:
        with Assistant(name, user="Mei", client=client) as assistant:
            assistant.chat("I am allergic to walnuts.")
        with Assistant(name, user="Tom", client=client) as other:
            assert other.chat(QUESTION) == "I do not know."
        with Assistant("Bo", namespace=assistant.namespace, client=client) as colleague:
            assert colleague.chat(QUESTION).startswith("To walnuts")
        assert client.get_namespace(assistant.namespace).llm_usage.total_tokens > 0
    with pytest.raises(rearview.FailedPreconditionError, match="closed"):
        assistant.chat(QUESTION)


def test_a_failed_message_costs_one_try_and_is_stored_once_when_repeated(name, llm):
    assistant = Assistant(name)
    llm.status = 503
    with pytest.raises(rearview.UnavailableError) as caught:
        assistant.chat(f"Hello {name}")
    assert caught.value.reason == "LLM_UNAVAILABLE"
    assert sum(name in prompt_text(body) for body in llm.requests) == 1
    llm.status = 0
    answer = assistant.chat(f"Hello {name}")
    assert [text for _, text in turns(assistant)] == [f"Hello {name}", answer]
    assistant.chat(f"Hello {name}")
    assert len(turns(assistant)) == 4


def test_with_no_llm_the_server_says_how_to_configure_one(server, client, namespace):
    with (
        pytest.raises(rearview.FailedPreconditionError, match="--llm-base-url"),
        Assistant(address=server.address, namespace=namespace) as assistant,
    ):
        assistant.chat("Hello")
    with pytest.raises(rearview.NotFoundError):
        client.get_namespace()


def test_the_async_client_chats_and_goes_on_in_a_session(name, namespace):
    async def scenario():
        async with rearview.AsyncClient(namespace=namespace) as client:
            first = await client.chat("Hello")
            second = await client.chat("Hello again", session_id=first.session_id)
            assert (await client.get(second.assistant_turn_id)).text == str(second)
            context = await client.build_context(session_id=first.session_id)
            assert first.user_turn_id in [item.id for item in context.memories]

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"name": " "}, "name"),
        ({"user": ""}, "user"),
        ({"namespace": ""}, "namespace"),
        ({"persona": 7}, "persona"),
        ({"client": rearview.AsyncClient()}, "client"),
        ({"client": rearview.Client(), "address": "127.0.0.1:1"}, "address"),
    ],
)
def test_a_bad_argument_is_refused_by_name(arguments, field):
    with pytest.raises(rearview.InvalidArgumentError) as caught:
        Assistant(**arguments)
    assert caught.value.field == field
