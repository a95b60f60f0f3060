"""Gives a generated method the signature and docstring that help() and tool builders look for."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, get_args


def describe(method: Any, build: Callable[..., Any], returns: Any = None) -> None:
    """Describe `method` as `build`, except that it returns the call's result and not the call."""
    signature = inspect.signature(build)
    (result,) = get_args(signature.return_annotation)
    if returns is not None:
        # A pager is generic in the items of its pages.
        result = returns[items[0]] if (items := get_args(result)) else returns
    functools.update_wrapper(method, build)
    method.__signature__ = signature.replace(return_annotation=result)
    method.__annotations__ = {**build.__annotations__, "return": result}
