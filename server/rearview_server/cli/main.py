"""The `rearview` command."""

import importlib
import io
import os
import sys
from difflib import get_close_matches
from typing import Any

import click

from rearview_server.cli.output import safe_line

# Each command lives in the module of its name, which is imported only when it is called:
# `rearview search` should not wait for the libraries that `rearview serve` needs.
COMMANDS = {
    "serve": "Run the server.",
    "demo": "Take a short tour, on a temporary server.",
    "mcp": "Serve MCP over stdio, as a client of one running server.",
    "write": "Store memories.",
    "search": "Find the memories that answer a query.",
    "reflect": "Learn from a session: its summary, facts, habits and lessons.",
    "context": "Assemble a prompt's context, within a budget.",
    "chat": "Talk to the server's LLM, which remembers.",
    "explore": "Walk the graph of entities.",
    "feedback": "Report whether a memory helped.",
    "list": "List memories, oldest first.",
    "get": "Show one memory in full.",
    "archive": "Put a memory aside.",
    "unarchive": "Bring an archived memory back.",
    "delete": "Erase memories, by id or by filter.",
    "watch": "Follow a namespace's changes.",
    "configure": "Show or change a namespace's settings.",
    "keys": "Create, list and revoke API keys.",
    "export": "Write a namespace out as JSON Lines.",
    "import": "Load an export, chat messages, mem0's memories or a CSV file.",
    "reembed": "Move namespaces to the server's embedder.",
    "backup": "Copy a running server's store to a file.",
    "restore": "Make a data folder from a backup.",
    "migrate": "Copy a single machine's store into a cluster.",
    "check": "Verify a data folder or a backup, and rebuild what is derived.",
    "bench": "Measure quality and speed, or load-test a server.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"rearview_server.cli.{cmd_name}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and (near := get_close_matches(args[0], COMMANDS, n=1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            # Without its context, click prints the one line that matters and not the usage too.
            raise click.UsageError(safe_line(error.format_message())) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone.
        except OSError as error:
            raise click.ClickException(safe_line(str(error))) from error

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rearview-server", prog_name="rearview")
def rearview() -> None:
    """Long-term memory for LLM agents."""


def main() -> None:
    # Read when gRPC loads. Its log would only repeat an error, such as a failed handshake.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console that cannot show Chinese gets escapes rather than a crash.
            stream.reconfigure(errors="backslashreplace")
    rearview(prog_name="rearview")
