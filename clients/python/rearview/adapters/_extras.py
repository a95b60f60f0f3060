"""Says which extra to install when a framework is missing."""

import importlib


def require(module: str, *, extra: str) -> None:
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"rearview.adapters.{extra} needs the {extra!r} extra ({error}). "
            f'In the Rearview repository, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
