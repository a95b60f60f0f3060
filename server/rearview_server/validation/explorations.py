"""Checks on an Explore request."""

from rearview.v1.explore_pb2 import ClaimCondition, ExploreRequest
from rearview_server.clock import micros_of
from rearview_server.errors import invalid
from rearview_server.limits import KIB, MAX_HOPS, MAX_PAGE_SIZE, Limits
from rearview_server.validation import fields

MOST_CONDITIONS = 16


def check_exploration(request: ExploreRequest, limits: Limits) -> None:
    fields.check_name("namespace", request.namespace)
    fields.check_names("shared_namespaces", request.shared_namespaces, limits.max_shared_namespaces)
    fields.check_names("entities", request.entities)
    fields.check_names("attributes", request.attributes)
    for name, most, unit in (("hops", MAX_HOPS, "hops"), ("limit", MAX_PAGE_SIZE, "entities")):
        fields.check_not_negative(name, getattr(request, name))
        fields.check_at_most(name, getattr(request, name), most, unit)
    fields.check_at_most("query", len(request.query.encode()), limits.max_query_bytes, "bytes")
    fields.check_timestamp("as_of", request.as_of)
    fields.check_timestamp("reference_time", request.reference_time)
    fields.read_time_zone("time_zone", request.time_zone)
    fields.check_at_most("conditions", len(request.conditions), MOST_CONDITIONS, "conditions")
    for position, condition in enumerate(request.conditions):
        _check_condition(f"conditions[{position}]", condition)


def _check_condition(field: str, condition: ClaimCondition) -> None:
    for name in ("attribute", "value", "text"):
        size = len(getattr(condition, name).encode())
        fields.check_at_most(f"{field}.{name}", size, KIB, "bytes")
    fields.check_timestamp(f"{field}.start_time", condition.start_time)
    fields.check_timestamp(f"{field}.end_time", condition.end_time)
    is_bounded = condition.HasField("start_time") and condition.HasField("end_time")
    if is_bounded and micros_of(condition.start_time) > micros_of(condition.end_time):
        raise invalid(f"{field}.start_time", f"is after {field}.end_time")
