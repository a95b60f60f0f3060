import dataclasses
import inspect
import pickle
import subprocess
import sys

import pytest

import rearview
from rearview.v1 import admin_service_pb2, filter_pb2, job_pb2, memory_pb2, memory_service_pb2

EXPORTS = """
AbortedError AlreadyExistsError AsyncClient AsyncPager Claim Client Condition Conflict DateRange
DeadlineExceededError DeleteNamespaceResult DeleteResult EntityLink EntityQuery Experience
FailedPreconditionError Filter Hit InternalError InvalidArgumentError Job JobState KeywordQuery Kind
Memory Namespace NamespaceSettings NotFoundError Op Outcome Page Pager PassedOver RearviewError
ResourceExhaustedError Role SearchResult Signal State StoredMemory SubQuery UnavailableError
UpdateResult VectorQuery VectorSource WriteItem WriteResult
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
        (rearview.WriteResult, memory_service_pb2.WriteResponse),
    ],
)
def test_types_have_every_field_of_their_message(ours, proto):
    assert set(proto.DESCRIPTOR.fields_by_name) <= {f.name for f in dataclasses.fields(ours)}


def test_errors_cross_between_processes():
    error = pickle.loads(pickle.dumps(rearview.NotFoundError("gone", reason="R", field="id")))
    assert isinstance(error, rearview.NotFoundError)
    assert (str(error), error.status, error.reason, error.field) == ("gone", "NOT_FOUND", "R", "id")
