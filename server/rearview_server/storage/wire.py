"""Protobuf's wire format, for where parsing a whole message would cost too much."""

from functools import lru_cache


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    """Gives the number, and the position after it."""
    value = 0
    for place, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, position + place + 1
    return value, len(data)


@lru_cache(maxsize=4096)
def field_header(number: int, size: int) -> bytes:
    """What comes before the bytes of a message, a string or packed numbers."""
    return _varint(number << 3 | 2) + _varint(size)


def _varint(value: int) -> bytes:
    if value < 0x80:
        return value.to_bytes()
    return (value & 0x7F | 0x80).to_bytes() + _varint(value >> 7)
