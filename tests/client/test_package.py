import dataclasses
import inspect
import pickle
import subprocess
import sys

import pytest

import rearview
from rearview.v1 import (
    admin_service_pb2,
    context_pb2,
    explore_pb2,
    filter_pb2,
    job_pb2,
    memory_pb2,
    memory_service_pb2,
    search_pb2,
)

EXPORTS = """
AbortedError AlreadyExistsError Assistant AsyncClient AsyncPager ChatResult Claim ClaimCondition
Client Condition Conflict Context ContextMemory ContextSection DateRange DeadlineExceededError
DeleteNamespaceResult DeleteResult Entity EntityLink EntityQuery Evidence Experience
FailedPreconditionError FeedbackResult Filter Graph Hit InternalError InvalidArgumentError Job
JobState KeywordQuery Kind LlmUsage Memory Namespace NamespaceSettings NotFoundError Op Outcome Page
Pager PassedOver RearviewError Reflector Relation ResourceExhaustedError Role SearchResult
SectionKind Signal State StoredMemory SubQuery SummaryParts Track UnavailableError UpdateResult
Usage VectorQuery VectorSource Worth WorthWeights WriteItem WriteResult
"""


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_exports_are_exactly_these():
    assert rearview.__all__ == EXPORTS.split()
    assert public(rearview) - {"v1"} == set(rearview.__all__)


def test_importing_it_loads_nothing_of_the_server():
    code = "import sys, rearview; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rearview_server", "numpy", "click"} & set(loaded)


def test_both_clients_have_the_same_calls():
    calls = public(rearview.Client) - {"close", "address", "namespace"}
    assert calls == public(rearview.AsyncClient) - {"aclose", "address", "namespace"}
    for name in calls:
        blocking, awaited = getattr(rearview.Client, name), getattr(rearview.AsyncClient, name)
        assert inspect.signature(blocking).parameters == inspect.signature(awaited).parameters
        assert blocking.__doc__
    assert inspect.signature(rearview.Client.search).return_annotation is rearview.SearchResult


@pytest.mark.parametrize(
    ("ours", "proto"),
    [
        (rearview.StoredMemory, memory_pb2.Memory),
        (rearview.Filter, filter_pb2.Filter),
        (rearview.Job, job_pb2.Job),
        (rearview.Namespace, admin_service_pb2.Namespace),
        (rearview.NamespaceSettings, admin_service_pb2.NamespaceSettings),
        (rearview.WorthWeights, admin_service_pb2.WorthWeights),
        (rearview.LlmUsage, admin_service_pb2.LlmUsage),
        (rearview.PassedOver, job_pb2.PassedOver),
        (rearview.Claim, memory_pb2.Claim),
        (rearview.Evidence, memory_pb2.Evidence),
        (rearview.Track, memory_pb2.Track),
        (rearview.SummaryParts, memory_pb2.SummaryParts),
        (rearview.WriteResult, memory_service_pb2.WriteResponse),
        (rearview.WriteItem, memory_service_pb2.WriteResult),
        (rearview.Worth, memory_service_pb2.Worth),
        (rearview.Usage, memory_service_pb2.Usage),
        (rearview.FeedbackResult, memory_service_pb2.FeedbackResponse),
        (rearview.SearchResult, search_pb2.SearchResponse),
        (rearview.Hit, search_pb2.Hit),
        (rearview.Context, context_pb2.BuildContextResponse),
        (rearview.ContextSection, context_pb2.ContextSection),
        (rearview.ContextMemory, context_pb2.ContextMemory),
        (rearview.ChatResult, context_pb2.ChatResponse),
        (rearview.Graph, explore_pb2.ExploreResponse),
        (rearview.Entity, explore_pb2.Entity),
        (rearview.Relation, explore_pb2.Relation),
        (rearview.ClaimCondition, explore_pb2.ClaimCondition),
    ],
)
def test_types_have_every_field_of_their_message(ours, proto):
    assert set(proto.DESCRIPTOR.fields_by_name) <= {f.name for f in dataclasses.fields(ours)}


@pytest.mark.parametrize(
    ("call", "proto", "folded"),
    [
        (rearview.Client.write, memory_service_pb2.WriteRequest, set()),
        (rearview.Client.search, search_pb2.SearchRequest, {"queries"}),
        (rearview.Client.reflect, memory_service_pb2.ReflectRequest, set()),
        (rearview.Client.feedback, memory_service_pb2.FeedbackRequest, set()),
        (rearview.Client.build_context, context_pb2.BuildContextRequest, set()),
        (rearview.Client.chat, context_pb2.ChatRequest, set()),
        (rearview.Client.explore, explore_pb2.ExploreRequest, set()),
        (rearview.Client.configure_namespace, admin_service_pb2.NamespaceSettings, set()),
    ],
)
def test_calls_take_every_field_of_their_request(call, proto, folded):
    assert set(proto.DESCRIPTOR.fields_by_name) - set(inspect.signature(call).parameters) == folded


def test_errors_cross_between_processes():
    error = pickle.loads(pickle.dumps(rearview.NotFoundError("gone", reason="R", field="id")))
    assert isinstance(error, rearview.NotFoundError)
    assert (str(error), error.status, error.reason, error.field) == ("gone", "NOT_FOUND", "R", "id")
