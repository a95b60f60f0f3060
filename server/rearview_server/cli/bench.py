"""`rearview bench`."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import click
import grpc
import psutil
from tqdm import tqdm

from rearview_server.bench.datasets import Conversation, DatasetError, read_conversations
from rearview_server.bench.followups import followups_table, measure_followups, read_scenarios
from rearview_server.bench.quality import RERANKED, UNFILTERED, Run, measure_quality
from rearview_server.bench.report import as_table, cpu_costs, summarise
from rearview_server.bench.statements import measure_statements, read_utterances, statements_table
from rearview_server.cli.bench_load import load
from rearview_server.cli.bench_targets import targets
from rearview_server.cli.output import safe_line
from rearview_server.testing import LocalServer

_Item = TypeVar("_Item")

_path = click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
_address = click.option(
    "--address", metavar="HOST:PORT", help="A running server, in place of a temporary one."
)
_embedder = click.option("--embedder", metavar="MODEL", help="The temporary server's embedder.")
_json = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


@click.group()
def bench() -> None:
    """Measure a real server."""


bench.add_command(load)
bench.add_command(targets)


@bench.command()
@_path
@_address
@_embedder
@click.option("--rerank", is_flag=True, help="Also search with rerank.")
@click.option("--reranker", metavar="MODEL", help="The temporary server's. It implies --rerank.")
@click.option(
    "--unfiltered", is_flag=True, help="Also Reflect, and then search with no filter to turns."
)
@_json
def quality(
    path: Path,
    address: str | None,
    embedder: str | None,
    rerank: bool,
    reranker: str | None,
    unfiltered: bool,
    as_json: bool,
) -> None:
    """Measure how much of each question's evidence the default search finds.

    PATH is LoCoMo's JSON file, or JSON Lines with the turns and questions of one conversation on
    each line. Each conversation is written to a new namespace, which is then deleted.
    """
    flags = _server_flags(address, embedder=embedder, reranker=reranker)
    ways = [RERANKED] * bool(rerank or reranker) + [UNFILTERED] * unfiltered
    with _explaining_failures():
        conversations = read_conversations(path)
        if address:
            summary = summarise(_run(address, conversations, ways, lambda: 0.0))
        else:
            summary = _on_temporary_server(conversations, ways, flags)
    _print(summary, as_json, as_table(summary))


@bench.command()
@_path
@_address
@_embedder
@click.option("--show", is_flag=True, help="Print each rewritten query whose first hit is wrong.")
@_json
def followups(
    path: Path, address: str | None, embedder: str | None, show: bool, as_json: bool
) -> None:
    """Measure the hit rate of vague follow-up questions, with and without rewrite.

    PATH is JSON Lines, with some notes on each line and the conversations that ask about them.
    """
    flags = _server_flags(address, embedder=embedder)
    with _explaining_failures():
        scenarios = read_scenarios(path)
        with _server(address, flags) as channel:
            summary = measure_followups(channel, _progress(scenarios, " scenarios"))
    _print(summary, as_json, followups_table(summary, show))


@bench.command()
@_path
@_address
@click.option("--show", is_flag=True, help="Print each false claim and each missed one.")
@_json
def statements(path: Path, address: str | None, show: bool, as_json: bool) -> None:
    """Measure the precision and recall of the facts and preferences that Reflect finds.

    PATH is JSON Lines, with an utterance and its labelled claims on each line.
    """
    with _explaining_failures():
        utterances = read_utterances(path)
        with _server(address, []) as channel:
            summary = measure_statements(channel, _progress(utterances, " utterances"))
    _print(summary, as_json, statements_table(summary, show))


def _on_temporary_server(
    conversations: list[Conversation], ways: list[str], flags: list[str]
) -> dict[str, Any]:
    with _temporary_server(flags) as server:
        # The first start may have downloaded the model. The second is a warm one.
        server.stop()
        before_start = time.perf_counter()
        server.start()
        start_seconds = time.perf_counter() - before_start
        process = psutil.Process(server.pid)
        run = _run(server.address, conversations, ways, lambda: sum(process.cpu_times()[:2]))
        costs = cpu_costs(run) | {
            "resident_mb": round(process.memory_info().rss / 1e6),
            "start_seconds": round(start_seconds, 2),
        }
        return summarise(run) | {"server": costs}


def _run(
    address: str, conversations: list[Conversation], ways: list[str], cpu: Callable[[], float]
) -> Run:
    with _server(address, []) as channel:
        return measure_quality(channel, _progress(conversations, " conversations"), ways, cpu)


def _server_flags(address: str | None, **settings: str | None) -> list[str]:
    flags = [word for name, value in settings.items() if value for word in (f"--{name}", value)]
    if address and flags:
        raise click.UsageError(f"{flags[0]} sets up a temporary server, so leave out --address.")
    return flags


def _temporary_server(flags: list[str]) -> LocalServer:
    return LocalServer(None, "--log-level", "warning", *flags, show_log=True)


@contextmanager
def _server(address: str | None, flags: list[str]) -> Iterator[grpc.Channel]:
    """A channel to the address, or else to a temporary server."""
    with nullcontext() if address else _temporary_server(flags) as temporary:
        target = temporary.address if temporary else str(address)
        with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
            yield channel


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except (DatasetError, RuntimeError) as error:
        raise click.ClickException(safe_line(str(error))) from None
    except grpc.RpcError as error:
        raise click.ClickException(safe_line(f"the server failed: {error.details()}")) from None


def _progress(items: Sequence[_Item], unit: str) -> Iterable[_Item]:
    return tqdm(items, unit=unit, leave=False, disable=None)


def _print(summary: dict[str, Any], as_json: bool, table: list[str]) -> None:
    lines = [json.dumps(summary, ensure_ascii=False)] if as_json else map(safe_line, table)
    click.echo("\n".join(lines))
