"""Writes to the terminal, such that what users stored can never act on it."""

import codecs
import json
import re
import sys
from collections.abc import Iterable

import click
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

# Control characters but tab and newline, line separators, marks that reorder text, and surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """The text with its control characters spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def safe_line(text: str) -> str:
    return safe(text).replace("\n", "\\n").replace("\t", "\\t")


def dim(text: str) -> str:
    return click.style(text, dim=True)


def bold(text: str) -> str:
    return click.style(text, bold=True)


def count(number: int, one: str = "memory", many: str = "memories") -> str:
    return f"{number:,} {one if number == 1 else many}"


def note(text: str) -> None:
    """A remark for the person, kept out of what a pipe receives."""
    click.echo(safe_line(text), err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"{click.style('Warning:', fg='yellow')} {safe_line(warning)}", err=True)


def warn_if_stale(stale: bool) -> None:
    if stale:
        warn(["The node cannot reach its database, so this answer may be out of date."])


def print_json(reply: Message, *, one_line: bool = False) -> None:
    fields = MessageToDict(
        reply, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    # JSON is UTF-8. On any other stream only JSON's own escapes keep it valid.
    is_utf8 = codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name == "utf-8"
    text = json.dumps(fields, indent=None if one_line else 2, ensure_ascii=not is_utf8)
    click.echo(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text))
