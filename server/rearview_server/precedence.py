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

_BRIEF_TURN_SECONDS = 0.0001
_USUAL_TURN_SECONDS = sys.getswitchinterval()
# Under searches that never let up, long work still runs for this long between waits.
_LEAST_RUN_SECONDS = 0.001
_LONGEST_WAIT_SECONDS = 0.004

_lock = threading.Lock()
_long_works = 0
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
    if is_searching and _long_works:
        _no_search.clear()
    elif not (is_searching or _no_search.is_set()):
        _no_search.set()


def _count_long_work(step: int) -> None:
    global _long_works
    with _lock:
        _long_works += step
        sys.setswitchinterval(_BRIEF_TURN_SECONDS if _long_works else _USUAL_TURN_SECONDS)
