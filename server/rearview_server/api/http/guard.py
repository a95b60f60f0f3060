"""Refuses requests that a web page elsewhere could make a visitor's browser send.

Such a page names its own site in Origin. If it has pointed its name at this machine, so that the
browser takes it for the same site, its name is in Host.
"""

import re
from dataclasses import dataclass
from typing import Self

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from rearview.v1 import errors_pb2
from rearview_server.api.http.json_replies import error_response
from rearview_server.errors import CallError, StartupError, quote
from rearview_server.settings import Settings

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ANY = "*"
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::[0-9]{1,5})?")
_ORIGIN = re.compile(rf"(?P<scheme>[a-z][a-z0-9+.-]*)://(?P<authority>{_HOST.pattern})")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True, slots=True)
class AllowList:
    hosts: frozenset[str]
    """Names and addresses, with no port. One that starts with a dot stands for any below it."""
    origins: frozenset[str]

    @classmethod
    def of(cls, settings: Settings) -> Self:
        hosts = map(_allowed_host, _entries(settings.allowed_hosts))
        origins = map(_allowed_origin, _entries(settings.allowed_origins))
        return cls(frozenset([*_LOOPBACK, settings.host.lower(), *hosts]), frozenset(origins))

    def has_host(self, header: str, reached_at: str) -> bool:
        """`reached_at` is the address on which the connection came in."""
        name = _name_in(header.lower())
        return name is not None and (
            name == reached_at.removeprefix("::ffff:")
            or any(it in (name, _ANY) or (it[0] == "." and name.endswith(it)) for it in self.hosts)
        )

    def has_origin(self, header: str, host_header: str) -> bool:
        if _ANY in self.origins:
            return True
        parts = _ORIGIN.fullmatch(header.lower())
        if parts is None:
            return False
        default_port = _DEFAULT_PORTS.get(parts["scheme"], "")
        is_own = parts["authority"] == host_header.lower().removesuffix(default_port)
        return is_own or parts[0] in self.origins


class Guard:
    def __init__(self, app: ASGIApp, allowed: AllowList) -> None:
        self._app, self._allowed = app, allowed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), (scope.get("server") or [""])[0])
        await (self._app if refusal is None else error_response(refusal))(scope, receive, send)

    def _refusal(self, headers: Headers, reached_at: str) -> CallError | None:
        for host in headers.getlist("host"):
            if not self._allowed.has_host(host, reached_at):
                return CallError(
                    errors_pb2.ERROR_REASON_FOREIGN_HOST,
                    f"the Host {quote(host)} is not allowed: if it is a name of this server, add it"
                    " to --allowed-hosts",
                )
        for origin in headers.getlist("origin"):
            if not self._allowed.has_origin(origin, headers.get("host", "")):
                return CallError(
                    errors_pb2.ERROR_REASON_FOREIGN_ORIGIN,
                    f"the Origin {quote(origin)} is not allowed: if its pages may use every memory,"
                    " add it to --allowed-origins",
                )
        return None


def _entries(setting: str) -> list[str]:
    return setting.lower().replace(",", " ").split()


def _name_in(host: str) -> str | None:
    parts = _HOST.fullmatch(host)
    return parts and (parts["address"] or parts["name"].removesuffix("."))


def _allowed_host(entry: str) -> str:
    name = entry if entry == _ANY else _name_in(re.sub(r"^\*\.", ".", entry))
    if not name:
        raise StartupError(
            f"--allowed-hosts takes names such as memory.example.com, *.example.com or [fd00::1],"
            f" with no scheme or path, but has {quote(entry)}"
        )
    return name


def _allowed_origin(entry: str) -> str:
    if entry == _ANY:
        return entry
    parts = _ORIGIN.fullmatch(entry.removesuffix("/"))
    if parts is None:
        raise StartupError(
            "--allowed-origins takes a scheme and a host, such as https://app.example.com or"
            f" http://localhost:3000, but has {quote(entry)}"
        )
    return parts[0].removesuffix(_DEFAULT_PORTS.get(parts["scheme"], ""))
