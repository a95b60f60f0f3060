"""`rearview serve`."""

import logging
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

import click

from rearview_server.cli.configuration import flag_of, gather_settings, unknown_variables
from rearview_server.errors import StartupError
from rearview_server.settings import Settings

log = logging.getLogger(__name__)

_METAVARS: dict[object, str] = {str: "TEXT", int: "N", float: "SECONDS"}


def _with_setting_flags(command: Callable[..., None]) -> Callable[..., None]:
    for setting in reversed(fields(Settings)):
        default = f"  [default: {setting.default}]" if setting.default != "" else ""
        command = click.option(
            flag_of(setting.name),
            metavar="|".join(setting.metadata.get("choices", ())) or _METAVARS[setting.type],
            help=setting.metadata["help"] + default,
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
    try:
        given = {name: text for name, text in flags.items() if text is not None}
        settings = gather_settings(given, os.environ, config)
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("rearview_server").setLevel(settings.log_level.upper())
        for variable in unknown_variables(os.environ):
            log.warning("%s is not a setting of this server, and has no effect", variable)
        if os.environ.get("REARVIEW_API_KEY"):
            log.warning("REARVIEW_API_KEY is for clients alone: this server checks no key")
        _tune_native_libraries()
        from rearview_server.api.server import run_server

        run_server(settings)
    except StartupError as error:
        raise click.ClickException(str(error)) from None


def _tune_native_libraries() -> None:
    """These are read when the libraries load, so they are set before anything imports them."""
    # Calls already run in parallel. A pool inside each would only spin.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
