"""Rounds of writing and deleting, beside memories that stay."""

from contextlib import suppress
from pathlib import Path

from rearview.v1.memory_service_pb2 import DeleteRequest
from rearview_server.bench.load.calls import hit_ids, search_call
from rearview_server.bench.load.corpus import Query, memory_id, position_of
from rearview_server.bench.load.progress import counting
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.rig import Rig, Setup, own_server

_NAMESPACE = "churned"


async def churn(setup: Setup) -> list[Figure]:
    size, rounds = setup.size(1000, 20), setup.size(50, 4)
    resident, disk = [], []
    async with own_server(setup) as rig:
        searches = await rig.fill(_NAMESPACE, size, "hybrid")
        for number in counting(range(1, rounds + 1), "Rounds"):
            positions = range(number * size, (number + 1) * size)
            await rig.write(_NAMESPACE, positions, vectors=True)
            await rig.expect_hits(next(searches))
            request = DeleteRequest(namespace=_NAMESPACE, ids=map(memory_id, positions))
            await rig.connection.ask("Delete", request)
            await rig.expect_hits(next(searches))
            resident.append(rig.usage.resident_mb())
            disk.append(_megabytes_in(rig.server.data_dir))
        findable = await _findable(rig, size)
    return [_levelling("memory", resident, 1.1), _levelling("disk", disk, 1.25), findable]


def _levelling(what: str, megabytes: list[float], target: float) -> Figure:
    """Peaks are compared, since both fall back whenever the store flushes."""
    half = len(megabytes) // 2
    return Figure(
        f"{len(megabytes)} rounds of churn: peak {what}, second half ÷ first",
        max(megabytes[half:]) / max(megabytes[:half]),
        "×",
        at_most=target,
        details={"mb_by_round": megabytes},
    )


async def _findable(rig: Rig, size: int) -> Figure:
    found = deleted = 0
    for position, text in enumerate(rig.corpus.texts(0, size)):
        itself = Query(text, rig.corpus.vectors(position, position + 1)[0], position)
        ids = hit_ids(await rig.connection.send(search_call(_NAMESPACE, itself, "hybrid")))
        found += memory_id(position) in ids
        deleted += sum(position_of(each) >= size for each in ids)
    return Figure(
        "After churn: live memories found",
        100 * found / size,
        "%",
        at_least=100,
        details={"live": size, "found": found},
        fault=f"{deleted:,} hits had been deleted" if deleted else "",
    )


def _megabytes_in(folder: Path) -> float:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # The store removes files as it compacts.
            total += path.stat().st_size
    return round(total / 1e6, 2)
