"""Progress bars, which are drawn only on a terminal."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")

_TICK_SECONDS = 0.5


def counting(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    return tqdm(items, label, total, leave=False, disable=None, unit="")


@asynccontextmanager
async def timing(label: str, seconds: float) -> AsyncIterator[None]:
    layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} s"
    with tqdm(desc=label, total=seconds, leave=False, disable=None, bar_format=layout) as bar:

        async def tick() -> None:
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                bar.update(min(_TICK_SECONDS, seconds - bar.n))

        ticker = asyncio.create_task(tick())
        try:
            yield
        finally:
            ticker.cancel()
