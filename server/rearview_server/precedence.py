"""Lets searches go ahead of long work in Python, as all threads share one GIL."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")

FEW = 8
"""So many memories take about as long as a search, and are not made to wait for one."""

# Brief turns cost long work a tenth more CPU, so they are kept for when searches are about.
_BRIEF_TURN_SECONDS, _UNHURRIED_TURN_SECONDS = 0.00015, 0.002
_SEARCHES_ABOUT_SECONDS = 2.0
_USUAL_TURN_SECONDS = sys.getswitchinterval()
# Under searches that never let up, long work still runs for this long between waits.
_LEAST_RUN_SECONDS = 0.001
_LONGEST_WAIT_SECONDS = 0.004
_LONGEST_WAIT_FOR_BATON_SECONDS = 0.5

_lock = threading.Lock()
_long_works = 0
_searches_until = 0.0
_baton = threading.Lock()
_no_search = threading.Event()
_no_search.set()


class _Pace(threading.local):
    runs_until = 0.0


_pace = _Pace()


@contextmanager
def giving_way() -> Iterator[None]:
    """Around long work in Python.

    A call lets go of the GIL dozens of times, and by default waits 5 ms each time to get it back.
    """
    _count_long_work(+1)
    try:
        yield
    finally:
        _count_long_work(-1)


def giving_way_if(is_long: bool) -> AbstractContextManager[None]:
    return giving_way() if is_long else nullcontext()


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Around a stretch of long work that only computes.

    Threads that trade the GIL gain nothing, and a search would have to win it from all of them.
    """
    has_baton = _baton.acquire(timeout=_LONGEST_WAIT_FOR_BATON_SECONDS)
    try:
        yield
    finally:
        if has_baton:
            _baton.release()


def paced(items: Iterable[_Item]) -> Iterator[_Item]:
    """Lets searches pass between items. Not under a namespace's gate, for which they may wait."""
    rest = iter(items)
    yield from islice(rest, FEW)
    for item in rest:
        let_searches_pass()
        yield item


def let_searches_pass() -> None:
    """Between the items of long work. It waits a moment if a search is in progress."""
    if _no_search.is_set() or time.monotonic() < _pace.runs_until:
        return
    if not _no_search.wait(_LONGEST_WAIT_SECONDS):
        _pace.runs_until = time.monotonic() + _LEAST_RUN_SECONDS


def note_searching(is_searching: bool) -> None:
    global _searches_until
    now = time.monotonic()
    were_none, _searches_until = now > _searches_until, now + _SEARCHES_ABOUT_SECONDS
    if were_none:
        _count_long_work(0)
    if is_searching and _long_works:
        _no_search.clear()
    elif not (is_searching or _no_search.is_set()):
        _no_search.set()


def _count_long_work(step: int) -> None:
    global _long_works
    with _lock:
        _long_works += step
        is_hurried = time.monotonic() < _searches_until
        turn = _BRIEF_TURN_SECONDS if is_hurried else _UNHURRIED_TURN_SECONDS
        sys.setswitchinterval(turn if _long_works else _USUAL_TURN_SECONDS)
