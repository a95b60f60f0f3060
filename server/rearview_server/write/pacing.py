"""How long changes share the machine with searches."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import islice
from typing import TypeVar

from rearview_server.precedence import giving_way, let_searches_pass

_Item = TypeVar("_Item")

FEW = 8
"""So many memories take about as long as a search, and are not made to wait for one."""
# Enough to put searches first. With more, a busy machine would all but stop a load.
_NICENESS = 5


def giving_way_if(is_long: bool) -> AbstractContextManager[None]:
    return giving_way() if is_long else nullcontext()


def paced(items: Iterable[_Item]) -> Iterator[_Item]:
    """Lets searches pass between items. Not under a namespace's gate, for which they may wait."""
    rest = iter(items)
    yield from islice(rest, FEW)
    for item in rest:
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
