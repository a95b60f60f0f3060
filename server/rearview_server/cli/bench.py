"""`rearview bench`."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import grpc
import psutil
from tqdm import tqdm

from rearview_server.bench.datasets import Conversation, DatasetError, read_conversations
from rearview_server.bench.quality import Run, measure_quality
from rearview_server.bench.report import as_table, summarise
from rearview_server.cli.output import safe_line
from rearview_server.testing import LocalServer


@click.group()
def bench() -> None:
    """Measure a real server."""


@bench.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--address", metavar="HOST:PORT", help="A running server, in place of a temporary one."
)
@click.option("--embedder", metavar="MODEL", help="The temporary server's embedder.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def quality(path: Path, address: str | None, embedder: str | None, as_json: bool) -> None:
    """Measure how much of each question's evidence the default search finds.

    PATH is LoCoMo's JSON file, or JSON Lines with the turns and questions of one conversation on
    each line. Each conversation is written to a new namespace, which is then deleted.
    """
    if address and embedder:
        raise click.UsageError("--embedder sets up a temporary server, so leave out --address.")
    try:
        conversations = read_conversations(path)
        if address:
            summary = summarise(_run(address, conversations, lambda: 0.0))
        else:
            summary = _on_temporary_server(
                conversations, ["--embedder", embedder] if embedder else []
            )
    except (DatasetError, RuntimeError) as error:
        raise click.ClickException(safe_line(str(error))) from None
    except grpc.RpcError as error:
        raise click.ClickException(safe_line(f"the server failed: {error.details()}")) from None
    lines = (
        [json.dumps(summary, ensure_ascii=False)] if as_json else map(safe_line, as_table(summary))
    )
    click.echo("\n".join(lines))


def _on_temporary_server(conversations: list[Conversation], flags: list[str]) -> dict[str, Any]:
    with LocalServer(None, "--log-level", "warning", *flags, show_log=True) as server:
        # The first start may have downloaded the model. The second is a warm one.
        server.stop()
        before_start = time.perf_counter()
        server.start()
        start_seconds = time.perf_counter() - before_start
        process = psutil.Process(server.pid)
        run = _run(server.address, conversations, lambda: sum(process.cpu_times()[:2]))
        count = len(run.default.answers)
        costs = {
            "cpu_ms_per_search": round(1000 * run.default.cpu_seconds / count, 2),
            "cpu_ms_per_vector_search": round(1000 * run.by_vector.cpu_seconds / count, 2),
            "cpu_ms_per_turn_written": round(1000 * run.write_cpu_seconds / run.turn_count, 2),
            "resident_mb": round(process.memory_info().rss / 1e6),
            "start_seconds": round(start_seconds, 2),
        }
        return summarise(run) | {"server": costs}


def _run(address: str, conversations: list[Conversation], cpu: Callable[[], float]) -> Run:
    with (
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
        tqdm(
            total=len(conversations), unit=" conversations", leave=False, disable=None
        ) as progress,
    ):
        return measure_quality(channel, conversations, cpu, progress.update)
