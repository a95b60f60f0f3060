"""Worker threads, shared fairly among namespaces."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

import faiss

_Result = TypeVar("_Result")


class Pool:
    """One namespace gets at most half of the threads, as its calls may all wait on its locks."""

    def __init__(self, name: str, threads: int) -> None:
        # FAISS keeps its thread count for each calling thread.
        self._executor = ThreadPoolExecutor(threads, name, faiss.omp_set_num_threads, (1,))
        self._share = threads // 2
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self.running = 0

    async def run(self, namespace: str, work: Callable[[], _Result]) -> _Result:
        turns = self._turns.get(namespace)
        if turns is None:
            turns = self._turns[namespace] = asyncio.Semaphore(self._share)
        async with turns:
            self.running += 1
            try:
                return await asyncio.get_running_loop().run_in_executor(self._executor, work)
            finally:
                self.running -= 1

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
