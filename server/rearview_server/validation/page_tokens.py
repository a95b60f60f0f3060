"""Page tokens: a position, bound to the request that it continues."""

import base64
from hashlib import blake2b

from rearview_server.errors import invalid

_CHECK_BYTES = 8


def make_page_token(listing: bytes, position: bytes) -> str:
    return base64.urlsafe_b64encode(_check(listing, position) + position).decode()


def read_page_token(listing: bytes, token: str) -> bytes:
    """The position, which is empty for the first page."""
    if not token:
        return b""
    try:
        data = base64.urlsafe_b64decode(token)
    except ValueError:
        data = b""
    check, position = data[:_CHECK_BYTES], data[_CHECK_BYTES:]
    if check != _check(listing, position):
        raise invalid("page_token", "is not from this listing: repeat the first page's request")
    return position


def _check(listing: bytes, position: bytes) -> bytes:
    return blake2b(blake2b(listing).digest() + position, digest_size=_CHECK_BYTES).digest()
