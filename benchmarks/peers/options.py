"""The command line."""

import argparse
from collections.abc import Callable
from pathlib import Path

PARTS = ("memory", "vectors")
PEERS = ("mem0", "hindsight", "chroma")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench-peers DATA=FILE ARGS=",
        description="Measures Rearview beside mem0, Hindsight and Chroma.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--envs", type=Path, default=".venv-peers", help="where the peers are installed")
    add("--output", type=Path, default="build/peers", help="the folder for the table and JSON")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="the comparisons to run")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="the peers to run")
    add("--callers", type=_at_least(1), default=8, help="for vectors, and Rearview's second row")
    add("--seed", type=_at_least(0), default=1, help="of the sample, the vectors and their queries")

    add = parser.add_argument_group("memory").add_argument
    add("--data", type=Path, help="locomo10.json, or any file that `rearview bench quality` reads")
    add("--conversations", nargs="+", type=_at_least(0), default=[0, 1], help="counted from 0")
    add("--sample", type=_at_least(1), default=25, help="the questions for Hindsight's reranker")

    add = parser.add_argument_group("vectors").add_argument
    add("--vectors", type=_at_least(1000), default=100_000, help="how many to store")
    add("--judged", type=_at_least(1), default=200, help="the queries that recall is measured on")
    add("--seconds", type=_at_least(0), default=3, help="the least length of a trial")
    add("--ef-search", nargs="+", type=_at_least(1), default=[10, 30, 100, 300], help="Chroma's")

    options = parser.parse_args()
    if "memory" in options.parts and options.data is None:
        parser.error("the memory part needs DATA=path/to/locomo10.json (or --data)")
    return options


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if (number := int(text)) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return number

    return whole_number
