"""Page tokens: a position, bound to the request that it continues."""

import base64
import heapq
import operator
from collections.abc import Callable, Iterable
from copy import copy
from hashlib import blake2b
from itertools import takewhile
from typing import Any, TypeVar

from google.protobuf.message import Message

from rearview_server.errors import invalid
from rearview_server.replies import ReplyBudget
from rearview_server.validation.fields import read_page_size

_Row = TypeVar("_Row")
_Described = TypeVar("_Described", bound=Message)

_CHECK_BYTES = 8


class Pager:
    """For a request with `page_size` and `page_token`. Its other fields name the listing."""

    def __init__(self, request: Any) -> None:
        listing = copy(request)
        listing.page_size, listing.page_token = 0, ""
        self._listing = request.DESCRIPTOR.name.encode() + listing.SerializeToString()
        self.size = read_page_size(request.page_size)
        self.after = read_page_token(self._listing, request.page_token)

    def page(
        self,
        rows: Iterable[tuple[bytes, _Row]],
        describe: Callable[[_Row], _Described],
        descending: bool,
    ) -> tuple[list[_Described], str]:
        """Takes every row with its position, and gives a page and the token of the next."""
        after, is_later = self.after, operator.lt if descending else operator.gt
        left = (it for it in rows if not after or is_later(it[0], after))
        first_of = heapq.nlargest if descending else heapq.nsmallest
        nearest = first_of(self.size + 1, left, key=lambda it: it[0])
        described = (describe(row) for _, row in nearest[: self.size])
        page = list(takewhile(ReplyBudget().admits, described))
        is_last = len(page) == len(nearest)
        return page, "" if is_last else make_page_token(self._listing, nearest[len(page) - 1][0])


def make_page_token(listing: bytes, position: bytes) -> str:
    return base64.urlsafe_b64encode(_check(listing, position) + position).decode()


def read_page_token(listing: bytes, token: str) -> bytes:
    """The position, which is empty for the first page."""
    if not token:
        return b""
    try:
        data = base64.urlsafe_b64decode(token)
    except ValueError:
        data = b""
    check, position = data[:_CHECK_BYTES], data[_CHECK_BYTES:]
    if check != _check(listing, position):
        raise invalid("page_token", "is not from this listing: repeat the first page's request")
    return position


def _check(listing: bytes, position: bytes) -> bytes:
    return blake2b(blake2b(listing).digest() + position, digest_size=_CHECK_BYTES).digest()
