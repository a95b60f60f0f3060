"""An assistant that remembers, in one line."""

import uuid
from contextlib import suppress
from typing import Self

from rearview import _values as values
from rearview._client import Client
from rearview._context import ChatResult
from rearview._errors import (
    DeadlineExceededError,
    FailedPreconditionError,
    RearviewError,
    invalid,
)
from rearview._memory import Strings
from rearview._tls import Tls

# The server stores the user's turn before it fails for one of these reasons.
_FAILURES_AFTER_STORING = {"LLM_UNAVAILABLE", "LLM_BUDGET_SPENT"}


class Assistant:
    """Talks with one user through the server's LLM, and remembers across conversations.

    >>> assistant = rearview.Assistant(name="Ada", persona="A patient cook", task_prompt="Be brief")
    >>> assistant.chat("I am allergic to peanuts")

    It holds one conversation at a time, so each thread needs its own. They can share a client.
    """

    _session_id: str
    _has_turns: bool
    # The text and idempotency key of a message that failed, so that a repeat is stored once.
    _unanswered: tuple[str, str] | None

    def __init__(
        self,
        name: str = "Assistant",
        persona: str | None = None,
        task_prompt: str | None = None,
        *,
        user: str | None = None,
        namespace: str | None = None,
        shared_namespaces: Strings | None = None,
        time_zone: str | None = None,
        address: str | None = None,
        api_key: str | None = None,
        tls: Tls | bool = False,
        client: Client | None = None,
    ) -> None:
        """Nothing is connected until the first message.

        Args:
            name: What the assistant is called.
            persona: Who it is. With `task_prompt`, it is sent with each message and not stored.
            task_prompt: What it is to do.
            user: Whom it talks with.
            namespace: Where it remembers. Defaults to "assistant/NAME/USER", or to "assistant/NAME"
                with no user, and never to the client's, which several users may share.
            shared_namespaces: Further namespaces to recall from.
            time_zone: Where "yesterday" is read.
            address: As for Client.
            api_key: As for Client.
            tls: As for Client.
            client: In place of those three. It is left open by close().
        """
        for field, given in (("address", address), ("api_key", api_key), ("tls", tls or None)):
            if client is not None and given is not None:
                raise invalid(field, "cannot be given along with client")
        if client is not None and not isinstance(client, Client):
            raise values.wrong_type("client", "a Client", client)
        self._name = _filled(name, "name")
        self._user = None if user is None else _filled(user, "user")
        self._namespace = (
            _namespace_of(self._name, self._user)
            if namespace is None
            else _filled(namespace, "namespace")
        )
        self._instructions = _instructions(self._name, persona, task_prompt)
        self._shared_namespaces = values.texts(shared_namespaces, "shared_namespaces")
        self._time_zone = time_zone
        self._client = client or Client(address, self._namespace, api_key=api_key, tls=tls)
        self._owns_client = client is None
        self._closed = False
        self._last_reply: ChatResult | None = None
        self._begin_conversation()

    @property
    def client(self) -> Client:
        return self._client

    @property
    def namespace(self) -> str:
        return self._namespace

    @property
    def session_id(self) -> str:
        return self._session_id

    @property
    def last_reply(self) -> ChatResult | None:
        """The last answer in full, with the memories that it cites and any warnings."""
        return self._last_reply

    def chat(self, text: str) -> str:
        """Say something, and return the answer. After an error, it is safe to say it again.

        Raises FailedPreconditionError, which says how to configure one, if the server has no LLM.
        """
        self._require_open()
        if self._unanswered is None or self._unanswered[0] != text:
            self._unanswered = (text, uuid.uuid4().hex)
        try:
            reply = self._client.chat(
                text,
                session_id=self._session_id,
                speaker=self._user,
                assistant_name=self._name,
                instructions=self._instructions,
                shared_namespaces=self._shared_namespaces,
                time_zone=self._time_zone,
                idempotency_key=self._unanswered[1],
                namespace=self._namespace,
            )
        except RearviewError as error:
            timed_out = isinstance(error, DeadlineExceededError)
            self._has_turns |= timed_out or error.reason in _FAILURES_AFTER_STORING
            raise
        self._has_turns, self._unanswered, self._last_reply = True, None, reply
        return reply.text

    def new_conversation(self, *, wait: bool = False) -> None:
        """End this conversation, so that the server reflects on it, and start another.

        What was said can be recalled at once. With `wait`, so can what is learned from it.
        """
        self._require_open()
        job_ids = self._end_conversation()
        self._begin_conversation()
        for job_id in job_ids if wait else ():
            self._client.get_job(job_id, wait=True, namespace=self._namespace)

    def close(self) -> None:
        """End the conversation, and close the connection if it is the assistant's own."""
        if self._closed:
            return
        self._closed = True
        try:
            self._end_conversation()
        finally:
            if self._owns_client:
                self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.close()
            return
        # The first error is the one to see.
        with suppress(RearviewError):
            self.close()

    def __repr__(self) -> str:
        return f"Assistant({self._name!r}, namespace={self._namespace!r})"

    def _begin_conversation(self) -> None:
        self._session_id = uuid.uuid4().hex
        self._has_turns = False
        self._unanswered = None

    def _end_conversation(self) -> list[str]:
        if not self._has_turns:
            return []
        return self._client.write(
            session_id=self._session_id, end_session=True, namespace=self._namespace
        ).job_ids

    def _require_open(self) -> None:
        if self._closed:
            raise FailedPreconditionError("The assistant is closed.")


def _filled(given: object, field: str) -> str:
    # A missing user id must not land in the memories that belong to no user.
    if not (text := values.text(given, field)).strip():
        raise invalid(field, "must not be empty")
    return text


def _namespace_of(name: str, user: str | None) -> str:
    # Escaped, so that the name "a/b" cannot reach the memories of the user "b" of "a".
    parts = [part.replace("%", "%25").replace("/", "%2F") for part in (name, user) if part]
    return "/".join(["assistant", *parts])


def _instructions(name: str, persona: object, task_prompt: object) -> str:
    parts = [
        f"Your name is {name}.",
        values.text(persona, "persona"),
        values.text(task_prompt, "task_prompt"),
    ]
    return "\n\n".join(filter(None, parts))
