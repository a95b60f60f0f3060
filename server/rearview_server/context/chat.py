"""Chat: store the user's turn, build the context, ask the LLM, and store its answer."""

import threading
from contextlib import AbstractContextManager, nullcontext
from weakref import WeakValueDictionary

from rearview.v1 import errors_pb2
from rearview.v1.context_pb2 import BuildContextRequest, ChatRequest, ChatResponse
from rearview.v1.memory_pb2 import Memory
from rearview.v1.trace_pb2 import ACTION_CHAT
from rearview_server.clock import local_day, now_micros
from rearview_server.context.checks import check_chat
from rearview_server.context.exchange import Exchange
from rearview_server.context.gathering import gather
from rearview_server.context.prompt import chat_prompt
from rearview_server.context.writing import count_as_used, write_out
from rearview_server.errors import CallError, quote
from rearview_server.index.tracer import Retrieval
from rearview_server.models.llm import Completion, LlmError, Prompt
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.write.citations import cited_numbers
from rearview_server.write.metering import BudgetSpentError, MeteredLlm, may_use_llm

# A retry that overtakes its first call waits for that answer, and does not ask for a second.
_in_progress: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()
_entering = threading.Lock()


def chat(resources: Resources, request: ChatRequest) -> ChatResponse:
    check_chat(request, resources.limits)
    _check_llm(resources, request.namespace)
    with _one_at_a_time(request):
        exchange = Exchange(resources, request)
        exchange.store_question()
        is_answered = bool(exchange.receipt.assistant_turn_id)
        search_warnings = [] if is_answered else _answer(resources, request, exchange)
        return _reply(exchange, search_warnings)


def _check_llm(resources: Resources, namespace: str) -> None:
    if resources.llm is None:
        raise CallError(
            errors_pb2.ERROR_REASON_LLM_NOT_CONFIGURED,
            "Chat needs an LLM, and this server has none. Start it with `rearview serve"
            " --llm-base-url URL --llm-model NAME` for any OpenAI-compatible endpoint, or set"
            " REARVIEW_LLM_BASE_URL and REARVIEW_LLM_MODEL. A key goes in REARVIEW_LLM_API_KEY."
            " BuildContext needs no LLM, and gives the context for one that you call yourself.",
        )
    if not may_use_llm(resources, namespace):
        raise CallError(
            errors_pb2.ERROR_REASON_LLM_NOT_CONFIGURED,
            f"Chat needs an LLM, and namespace {quote(namespace)} keeps its text from it, as its"
            " llm_daily_tokens is 0. Raise settings.llm_daily_tokens with ConfigureNamespace, or"
            " the server's default with --llm-daily-tokens.",
        )


def _one_at_a_time(request: ChatRequest) -> AbstractContextManager[object]:
    if not request.idempotency_key:
        return nullcontext()
    with _entering:
        key = (request.namespace, request.idempotency_key)
        return _in_progress.setdefault(key, threading.Lock())


def _answer(resources: Resources, request: ChatRequest, exchange: Exchange) -> list[str]:
    """Returns Search's warnings. They may quote a memory, so they stay out of the receipt."""
    read = map(resources.namespaces.open, [request.namespace, *request.shared_namespaces])
    purge_counts = {namespace: namespace.purge_count for namespace in read}
    gathered = gather(
        resources, _context_request(resources, request, exchange), exchange.question()
    )
    context = write_out(gathered.layout)
    prompt = chat_prompt(request, context, local_day(now_micros(), gathered.zone))
    completion = _complete(resources, request.namespace, prompt, exchange)
    for name in request.shared_namespaces:  # Another node may have purged one meanwhile.
        resources.namespaces.catch_up(name)
    # The query is the user's turn. A copy in the trace would outlive a Delete.
    retrieval = Retrieval(request.namespace, ACTION_CHAT, exchange.receipt.session_id, query="")
    count_as_used(resources, retrieval, context.memories)

    data = completion.text.strip().encode(errors="replace")
    text = data[: resources.limits.max_text_bytes].decode(errors="ignore")
    given = {each.number: each for each in context.memories if each.number}
    numbers = cited_numbers(text)
    warnings = exchange.receipt.warnings
    warnings.extend(context.warnings)
    if completion.was_cut_short or len(data) > resources.limits.max_text_bytes:
        warnings.append("The answer was cut short: raise max_answer_tokens for a longer one.")
    if not given.keys() >= set(numbers) - {0}:
        warnings.append("The answer cites a number that no memory had, which was passed over.")
    exchange.receipt.tokens_used = completion.tokens
    exchange.store_answer(
        text,
        [given[number].message() for number in numbers if number in given],
        lambda: any(it.purge_count != count for it, count in purge_counts.items()),
    )
    return gathered.search_warnings


def _context_request(
    resources: Resources, request: ChatRequest, exchange: Exchange
) -> BuildContextRequest:
    # A shared namespace that keeps its text from the LLM must not reach it through another.
    shared = [name for name in request.shared_namespaces if may_use_llm(resources, name)]
    exchange.receipt.warnings.extend(
        f"The shared namespace {quote(name)} was left out, as its llm_daily_tokens is 0."
        for name in request.shared_namespaces
        if name not in shared
    )
    return BuildContextRequest(
        namespace=request.namespace,
        session_id=exchange.receipt.session_id,
        query=request.text,
        max_tokens=request.max_context_tokens,
        shared_namespaces=shared,
        time_zone=request.time_zone,
    )


def _complete(
    resources: Resources, namespace: str, prompt: Prompt, exchange: Exchange
) -> Completion:
    try:
        completion = MeteredLlm(resources, namespace).complete(prompt)
        if not completion.text.strip():
            hint = " It ran out of tokens: raise max_answer_tokens." * completion.was_cut_short
            raise LlmError(f"The LLM gave an empty answer.{hint}")
    except LlmError as error:
        exchange.question()  # Its deletion would be the better reason.
        raise CallError(
            errors_pb2.ERROR_REASON_LLM_BUDGET_SPENT
            if isinstance(error, BudgetSpentError)
            else errors_pb2.ERROR_REASON_LLM_UNAVAILABLE,
            f"{error} The user's turn is stored, as {quote(exchange.receipt.user_turn_id)} in"
            f" session {quote(exchange.receipt.session_id)}. A retry under the same idempotency_key"
            " does not store it again.",
            retry_seconds=error.retry_after_seconds or None,
        ) from error
    return completion


def _reply(exchange: Exchange, search_warnings: list[str]) -> ChatResponse:
    reply, budget = ChatResponse(), ReplyBudget()
    reply.CopyFrom(exchange.receipt)
    reply.text = exchange.answer()
    reply.warnings.extend(search_warnings)
    del reply.citations[:]
    budget.admits(reply)
    for citation in exchange.citations():
        if not budget.admits(citation):
            citation.memory.CopyFrom(Memory(id=citation.memory.id))
            reply.warnings.append(
                f"Citation {citation.number} has only its id, to keep the reply under 4 MiB."
            )
        reply.citations.append(citation)
    return reply
