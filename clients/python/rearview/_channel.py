"""Where the server is, and how to open a channel to it."""

import ipaddress
import os
import re

import grpc

from rearview import _values as values
from rearview._errors import invalid
from rearview._tls import Tls, credentials

DEFAULT_ADDRESS = "127.0.0.1:50051"

_HOST_AND_PORT = re.compile(r"(?P<host>\[[^\]\s]+\]|[^\s:/]+):(?P<port>[0-9]{1,5})")
_GRPC_TARGET = re.compile(r"(dns:/|unix:|unix-abstract:|ipv4:|ipv6:).+")


class Endpoint:
    """A checked address, with what it takes to open a channel of either sort to it."""

    def __init__(self, address: str | None, tls: Tls | bool | None) -> None:
        self.address = _resolve_address(address)
        self._options = _channel_options(self.address)
        self._credentials = None
        if tls is True:
            tls = Tls()
        if isinstance(tls, Tls):
            self._credentials = credentials(tls)
            if name := values.text(tls.server_name, "tls.server_name"):
                self._options.append(("grpc.ssl_target_name_override", name))
        elif tls is not False and tls is not None:
            raise values.wrong_type("tls", "True, False or a Tls", tls)

    def channel(self) -> grpc.Channel:
        if self._credentials is None:
            return grpc.insecure_channel(self.address, self._options)
        return grpc.secure_channel(self.address, self._credentials, self._options)

    def aio_channel(self) -> grpc.aio.Channel:
        if self._credentials is None:
            return grpc.aio.insecure_channel(self.address, self._options)
        return grpc.aio.secure_channel(self.address, self._credentials, self._options)


def _resolve_address(given: str | None) -> str:
    if given is None:
        given = os.environ.get("REARVIEW_ADDRESS") or DEFAULT_ADDRESS
    address = values.text(given, "address")
    match = _HOST_AND_PORT.fullmatch(address)
    if (match and 0 < int(match["port"]) < 65536) or _GRPC_TARGET.fullmatch(address):
        return address
    raise invalid("address", f"must be HOST:PORT, such as {DEFAULT_ADDRESS}, not {address!r}")


def _channel_options(address: str) -> list[tuple[str, int | str]]:
    return [
        # The limits are the server's to set.
        ("grpc.max_send_message_length", -1),
        ("grpc.max_receive_message_length", -1),
        # By default gRPC waits up to two minutes before it looks for a server that has come back.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 500),
        # Despite its name, this is how long one attempt to connect may take.
        ("grpc.min_reconnect_backoff_ms", 4000),
        # Pings find a server that has vanished under a quiet stream, however long it is quiet.
        ("grpc.keepalive_time_ms", 30_000),
        ("grpc.keepalive_timeout_ms", 20_000),
        ("grpc.http2.ping_timeout_ms", 20_000),
        ("grpc.http2.max_pings_without_data", 0),
        # A new client must not inherit the backoff of an old one.
        ("grpc.use_local_subchannel_pool", 1),
        # A proxy's loopback is not ours.
        ("grpc.enable_http_proxy", 0 if _is_this_machine(address) else 1),
    ]


def _is_this_machine(address: str) -> bool:
    target = re.sub(r"^(dns:///|ipv4:|ipv6:)", "", address)
    host = target.rpartition(":")[0].strip("[]").lower().rstrip(".")
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return ip.is_loopback or ip.is_unspecified
