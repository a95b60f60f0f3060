"""The messages that Chat sends."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby

from rearview.v1.context_pb2 import SECTION_KIND_TURNS, ChatRequest
from rearview_server.context.fence import fenced
from rearview_server.context.wording import CHAT
from rearview_server.context.writing import Written
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.models.llm import Message, Prompt
from rearview_server.write.citations import without_citations

_DEFAULT_ANSWER_TOKENS = 1024


def chat_prompt(request: ChatRequest, context: Written, today: date) -> Prompt:
    system = [
        context.core.rstrip("\n"),
        request.instructions,
        CHAT.format(today=today),
        context.data(with_turns=False),
    ]
    conversation = [*_history(context, request.speaker), Message("user", request.text)]
    # Many chat templates insist that the roles alternate.
    messages = [
        Message(role, "\n\n".join(message.text for message in run))
        for role, run in groupby(conversation, key=lambda message: message.role)
    ]
    return Prompt(
        [Message("system", "\n\n".join(filter(None, system))), *messages],
        request.max_answer_tokens or _DEFAULT_ANSWER_TOKENS,
    )


def _history(context: Written, speaker: str) -> Iterator[Message]:
    for line in (each.line for each in context.memories if each.section == SECTION_KIND_TURNS):
        turn = line.item.memory
        assert turn is not None
        if is_by_assistant(turn):
            yield Message("assistant", without_citations(turn, line.body))
        elif not is_by_user(turn):
            # A tool's output or a stored system prompt has no authority here.
            yield Message("user", fenced(line.written(0)))
        elif turn.speaker in ("", speaker) or not speaker:
            yield Message("user", line.body)
        else:
            yield Message("user", line.written(0).rstrip("\n"))
