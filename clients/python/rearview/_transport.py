"""How a stream reaches gRPC."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeAlias

from rearview._headers import Headers

# Opens a stream's gRPC call, given its request or requests.
Start: TypeAlias = Callable[[Any, Headers], Any]


def is_task_cancelled() -> bool:
    """grpc.aio also raises CancelledError in a task whose call, and not itself, was cancelled."""
    task = asyncio.current_task()
    return task is None or task.cancelling() > 0
