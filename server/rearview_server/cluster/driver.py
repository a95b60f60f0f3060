"""The driver is an extra, as a single machine does without it."""

import importlib

from rearview_server.errors import StartupError


def check_driver() -> None:
    try:
        for module in ("psycopg", "psycopg_pool"):
            importlib.import_module(module)
    except ImportError:
        raise StartupError(
            "--database-url needs the PostgreSQL driver: install Rearview with its `cluster` extra,"
            " as by `pip install '.[cluster]'` in its folder"
        ) from None
