"""Lets searches go ahead of long work in Python, as all threads share one GIL."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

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


def let_searches_pass() -> None:
    """Between the items of long work. It waits a moment if a search is in progress."""
    if _no_search.is_set() or time.monotonic() < _pace.runs_until:
        return
    if not _no_search.wait(_LONGEST_WAIT_SECONDS):
        _pace.runs_until = time.monotonic() + _LEAST_RUN_SECONDS


def note_searching(is_searching: bool) -> None:
    if not is_searching:
        _no_search.set()
    elif _long_works:
        _no_search.clear()


def _count_long_work(step: int) -> None:
    global _long_works
    with _lock:
        _long_works += step
        sys.setswitchinterval(_BRIEF_TURN_SECONDS if _long_works else _USUAL_TURN_SECONDS)
