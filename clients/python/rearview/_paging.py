"""Iterators that fetch pages as they are needed."""

import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from rearview._base import Call
from rearview._results import Page

T = TypeVar("T")


def _following(call: Call[Page[T]], page: Page[T]) -> Call[Page[T]] | None:
    if page.next_page_token is None:
        return None
    request: Any = copy.deepcopy(call.request)
    request.page_token = page.next_page_token
    return replace(call, request=request)


class Pager(Iterator[T]):
    """An iterator over a listing. After an error, it goes on from the page that failed."""

    def __init__(self, fetch: Callable[[Call[Page[T]]], Page[T]], first: Call[Page[T]]) -> None:
        self._fetch = fetch
        self._next: Call[Page[T]] | None = first
        self._items: list[T] = []

    def __next__(self) -> T:
        while not self._items:
            self._items = next(self.pages()).items[::-1]
        return self._items.pop()

    def pages(self) -> Iterator[Page[T]]:
        """The pages that have not been fetched yet."""
        while (call := self._next) is not None:
            page = self._fetch(call)
            self._next = _following(call, page)
            yield page


class AsyncPager(AsyncIterator[T]):
    """As Pager, for `async for`."""

    def __init__(
        self, fetch: Callable[[Call[Page[T]]], Awaitable[Page[T]]], first: Call[Page[T]]
    ) -> None:
        self._fetch = fetch
        self._next: Call[Page[T]] | None = first
        self._items: list[T] = []

    async def __anext__(self) -> T:
        while not self._items:
            if self._next is None:
                raise StopAsyncIteration
            self._items = (await self._turn(self._next)).items[::-1]
        return self._items.pop()

    async def pages(self) -> AsyncIterator[Page[T]]:
        """The pages that have not been fetched yet."""
        while self._next is not None:
            yield await self._turn(self._next)

    async def _turn(self, call: Call[Page[T]]) -> Page[T]:
        page = await self._fetch(call)
        self._next = _following(call, page)
        return page
