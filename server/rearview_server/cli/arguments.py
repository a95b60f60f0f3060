"""Reads the kinds of argument that several commands take: times, values and standard input."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, BinaryIO

import click

from rearview_server.text.zones import parse_time_zone


def time(text: str) -> datetime:
    """An ISO 8601 date or time. One with no offset is in --time-zone, or else in local time."""
    zone = click.get_current_context().params.get("time_zone")
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is not None:
            return moment
        if isinstance(zone, str) and zone:
            return moment.replace(tzinfo=parse_time_zone(zone))
        return moment.astimezone()
    except (ValueError, OverflowError, OSError):
        problem = f"{text!r} is not a time such as 2025-05-04 or 2025-05-04T09:30+08:00."
        raise click.BadParameter(problem) from None


def _check_time_zone(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        parse_time_zone(name or "")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    return name


time_zone_option = click.option(
    "--time-zone",
    metavar="ZONE",
    # Read first, since times with no offset depend on it.
    is_eager=True,
    callback=_check_time_zone,
    help="The zone of dates and times, such as Asia/Shanghai or +08:00.",
)

allow_stale_option = click.option(
    "--allow-stale",
    is_flag=True,
    help="In a cluster, take the node's own copy if it cannot reach the database.",
)


def choice_of(enum: type[StrEnum]) -> "click.Choice[str]":
    names = [member.value for member in enum if member.name != "UNKNOWN"]
    return click.Choice(names, case_sensitive=False)


def json_or_text(text: str) -> Any:
    """`7` is a number and `true` a boolean, while `Berlin`, `007` and `NaN` need no quotes."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def read_standard_input() -> str:
    return _decoded(_standard_input().read())


def standard_input_lines() -> Iterator[str]:
    """Each line as it comes, so that another program can wait for the answer to one."""
    return map(_decoded, _standard_input())


def _standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise click.ClickException("Standard input is closed.")
    return sys.stdin.buffer


def _decoded(data: bytes) -> str:
    """Always as UTF-8, whatever the console's encoding."""
    try:
        return data.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError as error:
        raise click.ClickException(f"Standard input is not UTF-8, at byte {error.start}.") from None
