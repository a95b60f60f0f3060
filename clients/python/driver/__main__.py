"""The scenarios' driver, over Client or AsyncClient. See clients/scenarios/README.md."""

import asyncio
import json
import sys

import shapes
from commands import Commands

import rearview


async def main(name: str) -> None:
    commands = Commands(rearview.AsyncClient if name == "async-driver" else rearview.Client)
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        arguments = json.loads(line)
        try:
            answer = await getattr(commands, arguments.pop("do"))(**arguments)
        except rearview.RearviewError as error:
            answer = {"error": shapes.error(error)}
        print(json.dumps(answer), flush=True)
    await commands.disconnect()


asyncio.run(main(sys.argv[1]))
