"""The options of an encrypted connection, and the credentials that they make."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import grpc

from rearview import _values as values
from rearview._errors import invalid


@dataclass(frozen=True, kw_only=True)
class Tls:
    """How to encrypt the connection. The files are PEM, and are read when the client is made.

    Attributes:
        ca_file: The certificates to trust, in place of the system's.
        cert_file: A certificate for the client to present.
        key_file: That certificate's private key, not encrypted.
        server_name: The name to expect of the server, in place of the address's host.
    """

    ca_file: str | os.PathLike[str] | None = None
    cert_file: str | os.PathLike[str] | None = None
    key_file: str | os.PathLike[str] | None = None
    server_name: str | None = None


def credentials(tls: Tls) -> grpc.ChannelCredentials:
    """gRPC would take a bad file in silence and then fail to connect, so `ssl` checks each."""
    roots = _system_roots() if tls.ca_file is None else _roots(tls.ca_file)
    if tls.cert_file is None and tls.key_file is None:
        return grpc.ssl_channel_credentials(roots)
    if tls.key_file is None:
        raise invalid("tls.key_file", "must be given along with the certificate")
    if tls.cert_file is None:
        raise invalid("tls.cert_file", "must be given along with the key")
    certificate, key = _read(tls.cert_file, "tls.cert_file"), _read(tls.key_file, "tls.key_file")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_cert_chain(tls.cert_file, tls.key_file, password=_refuse_password)
    except OSError:
        problem = "and tls.key_file are not a PEM certificate and its key"
        raise invalid("tls.cert_file", problem) from None
    return grpc.ssl_channel_credentials(roots, key, certificate)


def _system_roots() -> bytes | None:
    """Left alone, gRPC trusts a list of its own, which lacks a company's CA. It is the fallback."""
    found = ssl.create_default_context().get_ca_certs(binary_form=True)
    return "".join(map(ssl.DER_cert_to_PEM_cert, found)).encode() or None


def _roots(file: str | os.PathLike[str]) -> bytes:
    roots = _read(file, "tls.ca_file")
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=roots.decode("ascii", "ignore"))
    except (ssl.SSLError, ValueError):
        raise invalid("tls.ca_file", f"holds no PEM certificate: {file}") from None
    return roots


def _read(file: object, field: str) -> bytes:
    if not isinstance(file, str | os.PathLike):
        raise values.wrong_type(field, "a path", file)
    # A key that is given in place of its path must not be quoted.
    if "-----BEGIN" in str(file):
        raise invalid(field, "must be the path of a file, not its content")
    try:
        return Path(file).read_bytes()
    except (OSError, ValueError) as error:
        raise invalid(field, f"cannot be read: {error}") from None


def _refuse_password() -> NoReturn:
    raise invalid("tls.key_file", "is encrypted, which gRPC does not support")
