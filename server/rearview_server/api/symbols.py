"""The descriptors that server reflection answers from."""

from typing import Any

from google.protobuf import descriptor_pool


def pool_with_methods() -> Any:
    """Finds a file by the name of a method too, as ghz asks and protobuf's own pool cannot."""
    return _Pool()


class _Pool:
    def __init__(self) -> None:
        self._pool = descriptor_pool.Default()

    def FindFileContainingSymbol(self, symbol: str) -> Any:
        try:
            return self._pool.FindFileContainingSymbol(symbol)
        except KeyError:
            service, _, method = symbol.rpartition(".")
            found = self._pool.FindServiceByName(service).methods_by_name[method]
            return found.containing_service.file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pool, name)
