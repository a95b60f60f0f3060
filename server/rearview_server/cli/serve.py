"""`rearview serve`."""

import gc
import logging
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from rearview_server.cli.configuration import flag_of, gather_settings, unknown_variables
from rearview_server.errors import StartupError
from rearview_server.settings import Settings
from rearview_server.telemetry.logs import start_logging
from rearview_server.telemetry.tracing import tracing

log = logging.getLogger(__name__)

_METAVARS: dict[object, str] = {str: "TEXT", int: "N", float: "SECONDS", bool: "[true|false]"}
_VALUE_IS_OPTIONAL: dict[str, Any] = {"is_flag": False, "flag_value": "true"}


def _with_setting_flags(command: Callable[..., None]) -> Callable[..., None]:
    for setting in reversed(fields(Settings)):
        rules, is_switch = setting.metadata, setting.type is bool
        default = "" if is_switch or setting.default == "" else f"  [default: {setting.default}]"
        metavar = rules.get("metavar") or "|".join(rules.get("choices", ()))
        command = click.option(
            flag_of(setting.name),
            metavar=metavar or _METAVARS[setting.type],
            help=rules["help"] + default,
            **_VALUE_IS_OPTIONAL if is_switch else {},
        )(command)
    return command


@click.command()
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    envvar="REARVIEW_CONFIG",
    metavar="FILE",
    help="A YAML file of settings.",
)
@_with_setting_flags
def serve(config: Path | None, **flags: str | None) -> None:
    """Run the memory server.

    Each flag is also a variable, such as REARVIEW_DATA_DIR, and a key of the YAML file, such as
    data_dir. Flags override variables, which override the file.
    """
    given = {name: text for name, text in flags.items() if text is not None}
    try:
        settings = gather_settings(given, os.environ, config)
    except StartupError as error:
        raise click.ClickException(str(error)) from None
    start_logging(settings.log_format, settings.log_level)
    for variable in unknown_variables(os.environ):
        log.warning("%s is not a setting of this server, and has no effect", variable)
    tune_native_libraries()
    try:
        with tracing():
            _import_server()(settings)
    except StartupError as error:
        if settings.log_format == "text":
            raise click.ClickException(str(error)) from None
        log.error("The server cannot start: %s", str(error))
        raise SystemExit(1) from None
    gc.freeze()  # All is closed. The exit need not search every module for garbage.


def _import_server() -> Callable[[Settings], None]:
    gc.disable()  # Imports make much that lasts and little garbage.
    try:
        from rearview_server.api.server import run_server
    finally:
        gc.freeze()
        gc.enable()
    return run_server


def tune_native_libraries() -> None:
    """These are read when the libraries load, so they are set before anything imports them."""
    # Calls already run in parallel. A pool inside each would only spin.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
