"""A namespace that a benchmark fills, asks and deletes."""

import secrets
from collections.abc import Sequence
from typing import Any, Self

import grpc

from rearview.v1.admin_service_pb2 import DeleteNamespaceRequest, GetNamespaceRequest
from rearview.v1.admin_service_pb2_grpc import AdminServiceStub
from rearview.v1.filter_pb2 import Filter
from rearview.v1.job_pb2 import JOB_STATE_PENDING, JOB_STATE_RUNNING, JOB_STATE_SUCCEEDED
from rearview.v1.memory_pb2 import Memory
from rearview.v1.memory_service_pb2 import ListRequest, ReflectRequest, WriteRequest
from rearview.v1.memory_service_pb2_grpc import MemoryServiceStub
from rearview.v1.search_pb2 import SearchRequest, SearchResponse
from rearview_server.bench.datasets import DatasetError

_MEMORIES_PER_WRITE = 32
_CALL_SECONDS = 300


class ScratchNamespace:
    def __init__(self, channel: grpc.Channel) -> None:
        self._memories, self._admin = MemoryServiceStub(channel), AdminServiceStub(channel)
        self._name = f"bench/{secrets.token_hex(8)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        request = DeleteNamespaceRequest(namespace=self._name)
        self._admin.DeleteNamespace(request, timeout=_CALL_SECONDS)

    def write(self, memories: Sequence[Memory]) -> None:
        for start in range(0, len(memories), _MEMORIES_PER_WRITE):
            some = memories[start : start + _MEMORIES_PER_WRITE]
            request = WriteRequest(namespace=self._name, memories=some)
            # Memories with no vectors would make the figures look worse than the server is.
            if warnings := self._memories.Write(request, timeout=_CALL_SECONDS).warnings:
                raise DatasetError(f"the server could not store every turn in full: {warnings[0]}")

    def embedder(self) -> str:
        request = GetNamespaceRequest(namespace=self._name)
        return str(self._admin.GetNamespace(request, timeout=_CALL_SECONDS).namespace.embedder)

    def reflect(self) -> None:
        """Returns when every session has been reflected on."""
        request = ReflectRequest(namespace=self._name, wait=True)
        job = self._memories.Reflect(request, timeout=_CALL_SECONDS).job
        if job.state in (JOB_STATE_PENDING, JOB_STATE_RUNNING):
            raise DatasetError(f"Reflect did not end within {_CALL_SECONDS} seconds")
        if job.state != JOB_STATE_SUCCEEDED:
            raise DatasetError(f"Reflect failed: {job.error}")

    def search(self, **fields: Any) -> SearchResponse:
        request = SearchRequest(namespace=self._name, **fields)
        reply: SearchResponse = self._memories.Search(request, timeout=_CALL_SECONDS)
        return reply

    def listed(self, conditions: Filter) -> list[Memory]:
        request = ListRequest(namespace=self._name, filter=conditions)
        memories: list[Memory] = []
        while True:
            page = self._memories.List(request, timeout=_CALL_SECONDS)
            memories += page.memories
            if not page.next_page_token:
                return memories
            request.page_token = page.next_page_token
