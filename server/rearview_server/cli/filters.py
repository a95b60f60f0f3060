"""The options that choose memories, for search, list and delete."""

import functools
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from rearview import Condition, Filter, Kind
from rearview_server.cli.arguments import choice_of, json_or_text, time, time_zone_option

_CONDITION = re.compile(r"(.+?)(==|!=|<=|>=|=|<|>| in (?=\s*\[))(.*)", re.DOTALL)


def _read_conditions(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> tuple[Condition, ...]:
    conditions = []
    for text in given:
        if not (match := _CONDITION.fullmatch(text)):
            raise click.BadParameter(f"{text!r} is not a condition such as city=Berlin or 'n>=4'.")
        key, op, value = (part.strip() for part in match.groups())
        conditions.append(Condition(key, "==" if op == "=" else op, json_or_text(value)))
    return tuple(conditions)


# Each is stored under the name of its field in Filter.
_OPTIONS = [
    click.option(
        "--kind",
        "kinds",
        type=choice_of(Kind),
        multiple=True,
        help="Only of this kind, or any of several.",
    ),
    click.option("--session", "session_id", metavar="ID", help="Only of this session."),
    click.option(
        "--tag", "tags_all", metavar="TAG", multiple=True, help="Only with each of these."
    ),
    click.option(
        "--any-tag", "tags_any", metavar="TAG", multiple=True, help="Only with one of these."
    ),
    click.option(
        "--not-tag", "tags_none", metavar="TAG", multiple=True, help="Only with none of these."
    ),
    click.option(
        "--entity", "entities_all", metavar="NAME", multiple=True, help="Only about each of these."
    ),
    click.option("--since", "start_time", type=time, help="Only events at or after this time."),
    click.option("--before", "end_time", type=time, help="Only events before this time."),
    click.option(
        "--where",
        "metadata",
        metavar="CONDITION",
        multiple=True,
        callback=_read_conditions,
        help="Only with this metadata, such as city=Berlin, 'n>=4' or 'n in [1,2]'.",
    ),
    click.option("--include-archived", is_flag=True, help="Also archived memories."),
    click.option("--include-superseded", is_flag=True, help="Also superseded memories."),
    click.option("--include-expired", is_flag=True, help="Also expired memories."),
    time_zone_option,
]


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes the command `time_zone`, and `filter`, which is None if no option was given."""

    @functools.wraps(command)
    def filtered(**arguments: Any) -> None:
        values = {field.name: arguments.pop(field.name) for field in fields(Filter)}
        given = {name: value for name, value in values.items() if value not in (None, (), False)}
        command(filter=Filter(**given) if given else None, **arguments)

    for option in reversed(_OPTIONS):
        filtered = option(filtered)
    return filtered
