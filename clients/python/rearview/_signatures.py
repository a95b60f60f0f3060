"""Gives a generated method the signature and docstring that help() and tool builders look for."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, get_args


def describe(method: Any, build: Callable[..., Any], pager: Any = None) -> None:
    """Describe `method` as `build`, except that it returns the call's result and not the call."""
    signature = inspect.signature(build)
    (result,) = get_args(signature.return_annotation)
    if pager is not None:
        result = pager[get_args(result)[0]]
    functools.update_wrapper(method, build)
    method.__signature__ = signature.replace(return_annotation=result)
    method.__annotations__ = {**build.__annotations__, "return": result}
