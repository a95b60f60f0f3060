"""How long changes share the machine with searches."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from typing import TypeVar

from rearview_server.precedence import giving_way, let_searches_pass

_Item = TypeVar("_Item")

FEW = 8
"""So many memories take about as long as a search, and are not made to wait for one."""
# Enough to put searches first. With more, a busy machine would all but stop a load.
_NICENESS = 5


class _Work(threading.local):
    is_long = False


_work = _Work()


@contextmanager
def giving_way_if(is_long: bool) -> Iterator[None]:
    """Within it, this thread's `paced` loops let searches pass."""
    if _work.is_long or not is_long:
        yield
        return
    _work.is_long = True
    try:
        with giving_way():
            yield
    finally:
        _work.is_long = False


def paced(items: Iterable[_Item]) -> Iterable[_Item]:
    """Under a namespace's gate, for which searches may be waiting, give it one item at most."""
    if not _work.is_long or (isinstance(items, Sized) and len(items) <= 1):
        return items
    return _after_searches(items)


def _after_searches(items: Iterable[_Item]) -> Iterator[_Item]:
    for item in items:
        let_searches_pass()
        yield item


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def lower_thread_priority() -> None:
    """Only Linux keeps one for each thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _lower_priority())


def lower_process_priority() -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(_NICENESS)


def _lower_priority() -> int:
    return os.getpriority(os.PRIO_PROCESS, os.getpid()) + _NICENESS
