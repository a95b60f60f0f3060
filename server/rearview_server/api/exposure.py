"""Keeps a server that checks no key off the network."""

import ipaddress
import logging
from pathlib import Path

from rearview_server.errors import StartupError
from rearview_server.settings import Settings

log = logging.getLogger(__name__)

_SHORT_KEY_CHARACTERS = 16


def check_before_opening(settings: Settings) -> None:
    """What can be told without the store, and so without waiting for a model."""
    key = settings.api_key.strip()
    if settings.api_key and not (key and key.isascii() and key.isprintable()):
        raise StartupError("--api-key, or REARVIEW_API_KEY, must be printable ASCII, on one line")
    is_new = not (settings.database_url or any(Path(settings.data_dir).expanduser().glob("*")))
    if is_new and not key:
        _check_may_be_open(settings)


def check_exposure(settings: Settings, needs_key: bool) -> None:
    if not needs_key:
        _check_may_be_open(settings)
    if _is_loopback(settings.host):
        return
    if not needs_key:
        log.warning("Anyone who can reach %s can read and change every memory", settings.host)
    elif not settings.tls_cert:
        log.warning("Keys and memories travel unencrypted: set --tls-cert, or end TLS in a proxy")
    if 0 < len(settings.api_key) < _SHORT_KEY_CHARACTERS:
        log.warning("The administrator's key is short enough to guess: use `openssl rand -hex 24`")


def _check_may_be_open(settings: Settings) -> None:
    if not (settings.allow_no_key or _is_loopback(settings.host)):
        raise StartupError(
            f"with no API key, anyone who can reach {settings.host} could read and change every"
            " memory. Set REARVIEW_API_KEY to a long random secret, or pass --allow-no-key"
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
