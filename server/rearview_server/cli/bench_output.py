"""What `bench load` and `bench targets` share: their files, and how they end."""

import json
import math
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from rearview import RearviewError
from rearview_server.bench.load.connection import BenchError
from rearview_server.cli.output import safe_line

_PLOT_FORMATS = (".png", ".svg", ".pdf")
_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


class Finite(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes the command `output` and `plot`. Both are checked before the run, which is long."""
    plot = click.option(
        "--plot", type=_FILE, callback=_check_plot, help="Draw a plot: .png, .svg or .pdf."
    )
    output = click.option(
        "--output", type=_FILE, callback=_check_folder, help="Write every figure here, as JSON."
    )
    return output(plot(command))


def write_json(report: dict[str, Any], path: Path | None) -> None:
    if path:
        path.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Explains a failure, and lets SIGTERM clean up as Ctrl-C does."""

    def interrupt(number: int, frame: Any) -> None:
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(number, frame)

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        raise click.exceptions.Exit(130) from None
    except RearviewError as error:
        raise click.ClickException(safe_line(error.message)) from None
    except (BenchError, RuntimeError) as error:
        raise click.ClickException(safe_line(str(error))) from None
    finally:
        signal.signal(signal.SIGTERM, before)


def _check_folder(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise click.BadParameter(f"{path.parent} is not a folder that can be written to.")
    return path


def _check_plot(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in _PLOT_FORMATS:
        raise click.BadParameter(f"the name must end in one of {', '.join(_PLOT_FORMATS)}.")
    if path and not find_spec("matplotlib"):
        raise click.UsageError(
            "--plot needs matplotlib. Install the extra `rearview-server[bench]`, or leave it out."
        )
    return _check_folder(context, option, path)
