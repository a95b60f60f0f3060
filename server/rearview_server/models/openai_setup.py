"""Sets up the openai package to speak to one endpoint, and to nothing else."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import openai

# The package adds headers from OPENAI_* variables, which are meant for another host.
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json"}


class Client(openai.OpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {**_HEADERS, "User-Agent": self.user_agent}


class AsyncClient(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {**_HEADERS, "User-Agent": self.user_agent}


@dataclass(frozen=True, slots=True)
class Endpoint:
    base_url: str = field(repr=False)
    api_key: str = field(repr=False)
    host: str

    def client_options(self) -> dict[str, Any]:
        return {
            "base_url": self.base_url,
            # Without a value the constructor would look in the environment.
            "api_key": self.api_key or "never-sent",
            "admin_api_key": "",
            "max_retries": 0,
        }

    def http_options(self) -> dict[str, Any]:
        return {"trust_env": not _is_loopback(self.host), "follow_redirects": False}

    def request_headers(self) -> dict[str, openai.Omit]:
        return {} if self.api_key else {"Authorization": openai.Omit()}


def checked_endpoint(base_url: str, api_key: str, *, path: str, flags: str) -> Endpoint:
    """Raises ValueError, naming a flag that starts with `flags`. The URL may end in `path`."""
    host, api_key = _host_of(base_url), api_key.strip()
    if not host:
        # The URL is not quoted, as it may hold a password.
        raise ValueError(f"{flags}-base-url must be a URL such as http://localhost:11434/v1.")
    if not (api_key.isascii() and api_key.isprintable()):
        raise ValueError(f"{flags}-api-key must be printable ASCII. Copy it again.")
    return Endpoint(base_url.rstrip("/").removesuffix(path), api_key, host)


def _host_of(base_url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(base_url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    return ""


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
