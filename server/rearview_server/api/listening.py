"""Opens a port, or says why it cannot be opened."""

import socket

from rearview_server.errors import StartupError


def bind(host: str, port: int, flag: str) -> socket.socket:
    """gRPC does not say why it could not bind. A plain socket does."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        # Of a name's two families, IPv4 is the one that every client tries.
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        takes_both = host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, dualstack_ipv6=takes_both)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise StartupError(
            f"cannot listen on {address_of(host, port)}: {cause}. Check --host and {flag},"
            " and whether another server is running"
        ) from None


def address_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
