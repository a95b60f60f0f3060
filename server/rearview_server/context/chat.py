"""Chat."""

from rearview.v1.context_pb2 import ChatRequest, ChatResponse
from rearview_server.resources import Resources


def chat(resources: Resources, request: ChatRequest) -> ChatResponse:
    raise NotImplementedError
