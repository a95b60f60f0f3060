"""The LLM client, against a scripted endpoint on loopback."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from email.utils import formatdate
from typing import Any

import pytest

from rearview_server.models.endpoint_llm import EndpointLlm
from rearview_server.models.llm import LlmError, Message, Prompt
from tests.chat_endpoint import MODEL, Body, ChatEndpoint

TEXT = "我在青禾书店上班, whatever the temperature"
KEY = "sk-very-secret"
PROMPT = Prompt([Message("user", TEXT)], 50, json_schema={"type": "object"})
Connect = Callable[..., EndpointLlm]


@pytest.fixture
def endpoint() -> Iterator[ChatEndpoint]:
    with ChatEndpoint() as endpoint:
        yield endpoint


@pytest.fixture
def connect(endpoint: ChatEndpoint) -> Iterator[Connect]:
    with ExitStack() as stack:

        def connect(url: str = "", key: str = KEY, timeout: float = 60, slots: int = 4) -> Any:
            llm = EndpointLlm(url or endpoint.url, MODEL, key, timeout, slots)
            return stack.enter_context(closing(llm))

        yield connect


def failure(llm: EndpointLlm, prompt: Prompt = PROMPT) -> LlmError:
    with pytest.raises(LlmError) as raised:
        llm.complete(prompt)
    return raised.value


def wait_for_requests(endpoint: ChatEndpoint, count: int) -> None:
    for _ in endpoint.ticks(lambda: len(endpoint.requests) < count):
        pass
    assert len(endpoint.requests) == count


def options(body: Body) -> set[str]:
    kinds = {body["response_format"]["type"]} if "response_format" in body else set()
    return body.keys() - {"model", "messages", "response_format"} | kinds


def refusing(refused: set[str], status: int, wording: str) -> Callable[[Body], Any]:
    def refuse(body: Body) -> Any:
        names = sorted(options(body) & refused)
        return (status, wording.format(names[0])) if names else None

    return refuse


def test_a_request_carries_the_key_the_options_and_unescaped_chinese(endpoint, connect):
    completion = connect().complete(PROMPT)
    assert (completion.text, completion.tokens, completion.was_cut_short) == ("OK", 120, False)
    assert TEXT.encode() in endpoint.raw_requests[0]
    assert options(endpoint.requests[0]) == {"max_tokens", "temperature", "json_schema"}
    assert endpoint.request_headers[0]["authorization"] == f"Bearer {KEY}"


def test_openai_variables_and_proxies_are_not_used_for_loopback(endpoint, connect, monkeypatch):
    with ChatEndpoint() as other:
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Extra: ambient")
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        connect(key="").complete(PROMPT)
        connect().complete(PROMPT)
    assert other.requests == []
    assert "ambient" not in str(endpoint.request_headers)
    keys = [headers.get("authorization") for headers in endpoint.request_headers]
    assert keys == [None, f"Bearer {KEY}"]


def test_a_redirect_is_not_followed(endpoint, connect):
    with ChatEndpoint() as other:
        endpoint.status, endpoint.reply_headers = 307, {"Location": f"{other.url}/chat/completions"}
        assert "--llm-base-url" in str(failure(connect()))
    assert other.requests == []


@pytest.mark.parametrize(
    ("status", "wording"),
    [
        (400, "Unsupported parameter: '{}'."),
        (422, "{}: extra inputs are not permitted"),
        (500, "cannot handle {}"),
        (400, "Bad request"),
        (500, "Unsupported parameter"),
    ],
)
@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        ({"max_tokens"}, {"max_completion_tokens"}),
        ({"max_tokens", "max_completion_tokens"}, set()),
        ({"temperature"}, {"max_tokens"}),
        ({"json_schema"}, {"json_object", "temperature", "max_tokens"}),
        ({"json_schema", "json_object"}, {"temperature", "max_tokens"}),
        ({"json_schema", "json_object", "temperature", "max_tokens"}, {"max_completion_tokens"}),
    ],
)
def test_refused_options_are_given_up_once(endpoint, connect, status, wording, refused, kept):
    endpoint.refuse, llm = refusing(refused, status, wording), connect()
    assert llm.complete(PROMPT).text == "OK"
    first_call = len(endpoint.requests)
    assert first_call <= 6
    llm.complete(PROMPT)
    assert len(endpoint.requests) == first_call + 1
    assert kept <= options(endpoint.requests[-1])


def test_only_the_named_option_is_given_up_though_the_error_repeats_the_request(endpoint, connect):
    def refuse(body: Body) -> Any:
        detail = {"loc": ["body", "max_tokens"], "msg": "Extra inputs", "input": body}
        return (422, {"detail": [detail]}) if "max_tokens" in body else None

    endpoint.refuse = refuse
    connect().complete(PROMPT)
    assert options(endpoint.requests[1]) == {"max_completion_tokens", "temperature", "json_schema"}


def test_an_option_that_crashes_the_endpoint_is_found_over_several_calls(endpoint, connect):
    endpoint.refuse, llm = refusing({"json_schema"}, 500, "Internal Server Error"), connect()
    failure(llm), failure(llm), llm.complete(PROMPT)
    assert len(endpoint.requests) == 3
    llm.complete(PROMPT)
    assert options(endpoint.requests[-1]) == {"json_object", "temperature", "max_tokens"}


@pytest.mark.parametrize("status", [400, 500])
def test_an_outage_costs_no_option(endpoint, connect, status):
    endpoint.status, llm = status, connect()
    failure(llm), failure(llm)
    endpoint.status = 0
    llm.complete(PROMPT), llm.complete(PROMPT)
    assert options(endpoint.requests[-1]) == {"json_schema", "temperature", "max_tokens"}


def test_options_that_have_worked_are_not_blamed_for_a_bad_request(endpoint, connect):
    llm = connect()
    llm.complete(PROMPT)
    endpoint.status = 400
    failure(llm)
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    ("status", "advice"),
    [(401, "--llm-api-key"), (404, "--llm-model"), (429, "busy"), (500, "log"), (503, "down")],
)
def test_a_failure_costs_one_request_and_tells_no_secret(endpoint, connect, status, advice):
    endpoint.status, llm = status, connect()
    for count in range(1, 6):
        error = failure(llm)
        assert len(endpoint.requests) == count
    assert f"HTTP {status}" in str(error) and advice in str(error)
    assert KEY not in str(error) and "青禾" not in str(error)
    assert error.__cause__ is None and error.__context__ is None


def test_a_context_that_is_too_short_is_no_refusal_of_max_tokens(endpoint, connect):
    message = "'max_tokens' is too large: 50. This model's maximum context length is 32 tokens."
    endpoint.refuse = lambda body: (400, message)
    assert "--llm-window-tokens" in str(failure(connect()))
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("1.5", 1.5), ("-3", 0), ("nan", 0), ("soon", 0), ("1e99", 86400)],
)
def test_retry_after_is_passed_on(endpoint, connect, header, seconds):
    endpoint.status, endpoint.reply_headers = 429, {"Retry-After": header}
    assert failure(connect()).retry_after_seconds == seconds


def test_retry_after_may_be_a_date(endpoint, connect):
    date = formatdate(time.time() + 7200, usegmt=True)
    endpoint.status, endpoint.reply_headers = 503, {"Retry-After": date}
    assert 3600 < failure(connect()).retry_after_seconds <= 7200


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (None, ""),
        ([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"}, "b"], "ab"),
        ('<think>{"decoy": 1}</think>\nanswer', "answer"),
        ('{"decoy": 1} so then</think>answer', "answer"),
        ('<think>{"decoy": 1} and on', ""),
        ("<think>a</think><think>b</think>answer", "answer"),
        ('<think>a</think>{"quote": "</think>"}', '{"quote": "</think>"}'),
        ("Models write a <think> tag.", "Models write a <think> tag."),
        ("half \ud83d", "half ?"),
    ],
)
def test_the_answer_is_text_without_reasoning(endpoint, connect, content, text):
    endpoint.answer = content
    assert connect().complete(PROMPT).text == text


@pytest.mark.parametrize("usage", [None, {}, {"total_tokens": -5}, {"total_tokens": 10**30}])
def test_usage_that_is_missing_or_absurd_is_estimated(endpoint, connect, usage):
    endpoint.usage, endpoint.finish_reason = usage, "length"
    completion = connect().complete(PROMPT)
    assert 10 < completion.tokens < 30
    assert completion.was_cut_short


@pytest.mark.parametrize(
    "reply",
    [b"<html>", b"[]", b'{"choices": []}', b'{"error": "x"}', b'{"choices": [1]}', b"[" * 9999],
    ids=range(6),
)
def test_a_reply_that_is_no_completion_fails(endpoint, connect, reply):
    endpoint.raw_reply = reply
    assert "did not reply with a chat completion" in str(failure(connect()))


def test_a_huge_reply_fails(endpoint, connect):
    endpoint.answer = "x" * 3_000_000
    assert "over 2 MiB" in str(failure(connect()))


def test_an_endpoint_that_is_not_listening_is_named(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        llm = connect(f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        assert "127.0.0.1 cannot be reached" in str(failure(llm))


@pytest.mark.parametrize("fault", ["hang", "drip"])
def test_the_deadline_covers_the_whole_call_and_frees_its_slot(endpoint, connect, fault):
    setattr(endpoint, fault, True)
    assert "--llm-timeout-seconds" in str(failure(connect(timeout=0.3)))
    llm = connect(slots=1)
    assert "did not answer in 0.3 s" in str(failure(llm, replace(PROMPT, timeout_seconds=0.3)))
    setattr(endpoint, fault, False)
    assert llm.complete(PROMPT).text == "OK"


def test_calls_wait_for_a_slot_within_their_deadline(endpoint, connect):
    endpoint.hang, llm = True, connect(slots=2)
    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(llm.complete, PROMPT) for _ in range(6)]
        wait_for_requests(endpoint, 2)
        error = failure(llm, replace(PROMPT, timeout_seconds=0.2))
        endpoint.release()
    assert "--llm-concurrency" in str(error)
    assert [call.result().text for call in calls] == ["OK"] * 6
    assert endpoint.most_at_once == 2


def test_closing_fails_calls_in_flight_and_later_ones(endpoint, connect):
    endpoint.hang, llm = True, connect(slots=1)
    with ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(failure, llm) for _ in range(3)]
        wait_for_requests(endpoint, 1)
        llm.close()
    assert all("stopping" in str(error) for error in [failure(llm), *(it.result() for it in calls)])
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("url", "key", "flag"),
    [("localhost:1/v1", "", "--llm-base-url"), ("http://localhost/v1", "密钥", "--llm-api-key")],
)
def test_a_bad_setting_is_named(connect, url, key, flag):
    with pytest.raises(LlmError, match=flag):
        connect(url, key)


def test_a_server_without_an_llm_imports_neither_openai_nor_pydantic():
    code = "import sys, rearview_server.api.server; print({'openai', 'pydantic'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
