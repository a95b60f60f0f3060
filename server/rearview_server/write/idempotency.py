"""Recognises a retry by its idempotency key."""

from dataclasses import dataclass
from typing import Self, TypeVar

from google.protobuf.message import Message

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError, quote
from rearview_server.storage.keys import digest
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import Receipt
from rearview_server.validation.fields import check_optional_name

_Reply = TypeVar("_Reply", bound=Message)


@dataclass(frozen=True, slots=True)
class Attempt:
    """A request's key, and a digest of the request. Both are empty if it has no key."""

    key: str = ""
    digest: bytes = b""

    @classmethod
    def of(cls, request: Message, key: str) -> Self:
        check_optional_name("idempotency_key", key)
        if not key:
            return cls()
        body = request.SerializeToString(deterministic=True)
        return cls(key, digest(request.DESCRIPTOR.name.encode() + body))

    def was_made(self, stored: NamespaceReader | None) -> bool:
        return stored is not None and bool(self.key) and stored.receipt(self.key) is not None

    def earlier_reply(self, stored: NamespaceReader, reply_type: type[_Reply]) -> _Reply | None:
        return self.reply_in(stored.receipt(self.key) if self.key else None, reply_type)

    def reply_in(self, receipt: Receipt | None, reply_type: type[_Reply]) -> _Reply | None:
        if receipt is None:
            return None
        if receipt.request_digest != self.digest:
            raise CallError(
                errors_pb2.ERROR_REASON_IDEMPOTENCY_KEY_REUSED,
                f"{quote(self.key)} was already used for a different request: use a new key",
                "idempotency_key",
            )
        return reply_type.FromString(receipt.reply)
