"""Feedback."""

from rearview.v1.memory_service_pb2 import FeedbackRequest, FeedbackResponse
from rearview_server.resources import Resources


def feedback(resources: Resources, request: FeedbackRequest) -> FeedbackResponse:
    raise NotImplementedError
