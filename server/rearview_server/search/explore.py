"""Explore."""

from rearview.v1.explore_pb2 import ExploreRequest, ExploreResponse
from rearview_server.resources import Resources


def explore(resources: Resources, request: ExploreRequest) -> ExploreResponse:
    raise NotImplementedError
