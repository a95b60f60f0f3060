"""Saved HNSW graphs. A file only spares a rebuild, so one that fails its checksum is discarded."""

import logging
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import faiss
import numpy as np

from rearview_server.index.arrays import Ints

log = logging.getLogger(__name__)

_HEADER = struct.Struct("<8sI")  # Magic, and the CRC-32 of all that follows.
_MAGIC = b"RVGRAPH1"
_BLOCK_BYTES = 1 << 20


class SavedGraph(NamedTuple):
    graph: Any
    owners: Ints
    """The sequence and version of the memory in each slot."""


class GraphFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)
        for unfinished in folder.glob("*.draft"):
            unfinished.unlink()

    def write_draft(self, incarnation: bytes, saved: SavedGraph) -> None:
        # FAISS is handed a callback, as it cannot open every path that Python can.
        with self._path(incarnation, "draft").open("w+b") as file:
            file.seek(_HEADER.size)
            np.save(file, saved.owners)
            writer = faiss.PyCallbackIOWriter(file.write)  # type: ignore[attr-defined]
            faiss.write_index(saved.graph, writer)
            header = _HEADER.pack(_MAGIC, _checksum(file))
            file.seek(0)
            file.write(header)

    def publish_draft(self, incarnation: bytes) -> None:
        self._path(incarnation, "draft").replace(self._path(incarnation, "graph"))

    def remove_draft(self, incarnation: bytes) -> None:
        self._path(incarnation, "draft").unlink(missing_ok=True)

    def remove(self, incarnation: bytes) -> None:
        self._path(incarnation, "graph").unlink(missing_ok=True)

    def read(self, incarnation: bytes) -> SavedGraph | None:
        path = self._path(incarnation, "graph")
        try:
            with path.open("rb") as file:
                magic, checksum = _HEADER.unpack(file.read(_HEADER.size))
                if magic != _MAGIC or checksum != _checksum(file):
                    raise ValueError("it fails its checksum")
                file.seek(_HEADER.size)
                owners = np.load(file)
                reader = faiss.PyCallbackIOReader(file.read)  # type: ignore[attr-defined]
                return SavedGraph(faiss.read_index(reader), owners)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, RuntimeError, struct.error) as error:
            log.warning("Cannot read %s, so it will be built again: %s", path, error)
            return None

    def _path(self, incarnation: bytes, suffix: str) -> Path:
        return self._folder / f"{incarnation.hex()}.{suffix}"


def _checksum(file: BinaryIO) -> int:
    file.seek(_HEADER.size)
    checksum = 0
    while block := file.read(_BLOCK_BYTES):
        checksum = zlib.crc32(block, checksum)
    return checksum
