"""A bulk ingest from a process of its own, where it cannot delay the generator of searches."""

import asyncio
import itertools
import os
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from rearview_server.bench.load.callers import send_all
from rearview_server.bench.load.calls import bulk_batch, write_call
from rearview_server.bench.load.connection import BenchError, Call, Connection, run_to_end
from rearview_server.bench.load.corpus import Corpus

_CALLERS = 4


@dataclass(slots=True)
class Ingest:
    address: str
    namespace: str
    vectors: bool
    next_position: int

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Entered when Writes are under way, and left when the last is acknowledged."""
        arguments = [self.address, self.namespace, str(int(self.vectors)), str(self.next_position)]
        with subprocess.Popen(
            [sys.executable, "-m", __name__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as process:
            assert process.stdout is not None
            await asyncio.to_thread(process.stdout.readline)
            yield
            reached, _ = await asyncio.to_thread(process.communicate)
        if process.returncode or not reached:
            raise BenchError("the ingest failed")
        self.next_position = int(reached)


async def _ingest(address: str, namespace: str, vectors: bool, position: int) -> None:
    """Writes until standard input closes, as it also does should the parent die."""
    parent = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    parent.start()
    corpus, batch = Corpus(turn_share=0), bulk_batch(vectors)

    def writes() -> Iterator[Call]:
        nonlocal position
        for number in itertools.count():
            if number == _CALLERS - 1:
                print("writing", flush=True)
            elif number >= _CALLERS and not parent.is_alive():
                return
            position += batch
            yield write_call(corpus, namespace, range(position - batch, position), vectors)

    async with Connection(address) as connection:
        await send_all(connection, writes(), _CALLERS)
    print(position)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        try:
            run_to_end(_ingest(sys.argv[1], sys.argv[2], sys.argv[3] == "1", int(sys.argv[4])))
        except BenchError as error:
            sys.exit(f"Error: {error}")
