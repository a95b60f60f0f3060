"""BuildContext."""

from rearview.v1.context_pb2 import BuildContextRequest, BuildContextResponse
from rearview_server.resources import Resources


def build_context(resources: Resources, request: BuildContextRequest) -> BuildContextResponse:
    raise NotImplementedError
