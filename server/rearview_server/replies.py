"""Keeps a reply within what a stock gRPC client accepts."""

from google.protobuf.message import Message

from rearview_server.limits import REPLY_BUDGET_BYTES

_FRAMING_BYTES = 8


class ReplyBudget:
    def __init__(self, most_bytes: int = REPLY_BUDGET_BYTES) -> None:
        self._bytes_left = most_bytes

    def admits(self, part: Message) -> bool:
        """Counts the part, if there is room for it."""
        return self.admits_bytes(part.ByteSize())

    def admits_bytes(self, size: int) -> bool:
        size += _FRAMING_BYTES
        if size > self._bytes_left:
            return False
        self._bytes_left -= size
        return True
