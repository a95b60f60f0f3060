"""Configuring, getting, listing and deleting namespaces."""

from collections.abc import Callable
from functools import partial

from google.protobuf.field_mask_pb2 import FieldMask

from rearview.v1 import admin_service_pb2 as admin
from rearview.v1 import errors_pb2
from rearview_server.clock import now_micros
from rearview_server.errors import CallError, invalid, namespace_not_found, quote
from rearview_server.index.vector_space import CALLER
from rearview_server.resources import Resources
from rearview_server.storage.reader import read_erasure_receipt
from rearview_server.storage.records_pb2 import NamespaceRecord
from rearview_server.validation import fields
from rearview_server.validation.namespace_settings import check_policy, check_settings
from rearview_server.validation.page_tokens import Pager
from rearview_server.write.idempotency import Attempt
from rearview_server.write.metering import llm_usage_of
from rearview_server.write.transaction import changing

_SETTINGS = list(admin.NamespaceSettings.DESCRIPTOR.fields_by_name)


def configure_namespace(
    resources: Resources, request: admin.ConfigureNamespaceRequest
) -> admin.ConfigureNamespaceResponse:
    fields.check_name("namespace", request.namespace)
    _check_settings(request)
    names = request.update_mask.paths or [field.name for field, _ in request.settings.ListFields()]
    with changing(resources.namespaces, request.namespace) as transaction:
        info = transaction.info
        before = info.settings.SerializeToString()
        for name in names:
            info.settings.ClearField(name)  # type: ignore[arg-type]
        for field, _ in request.settings.ListFields():
            if field.name in names:
                FieldMask(paths=[field.name]).MergeMessage(request.settings, info.settings)
        check_policy(resources.policy(info))
        _follow_vector_source(info)
        if info.HasField("reembedding") and not info.embedder:
            transaction.changes.clear_move()
        transaction.changes.reconfigures = (
            not transaction.existed or info.settings.SerializeToString() != before
        )
        record = transaction.changes.namespace
        record.archive_due_micros = 0  # Under other settings, it may be sooner.
    return admin.ConfigureNamespaceResponse(namespace=described(resources, record))


def get_namespace(
    resources: Resources, request: admin.GetNamespaceRequest
) -> admin.GetNamespaceResponse:
    fields.check_name("namespace", request.namespace)
    with resources.namespaces.reading(request.namespace) as view:
        if view is None:
            raise namespace_not_found(request.namespace)
        return admin.GetNamespaceResponse(namespace=described(resources, view.record))


def list_namespaces(
    may_read: Callable[[str], bool], resources: Resources, request: admin.ListNamespacesRequest
) -> admin.ListNamespacesResponse:
    fields.check_optional_name("prefix", request.prefix)
    pager = Pager(request)
    listed = resources.namespaces.listed(request.prefix, pager.after, may_read, pager.size + 1)
    by_name = ((it.info.name.encode(), it) for it in listed)
    page, token = pager.page(by_name, partial(described, resources), descending=False)
    return admin.ListNamespacesResponse(namespaces=page, next_page_token=token)


def delete_namespace(
    resources: Resources, request: admin.DeleteNamespaceRequest
) -> admin.DeleteNamespaceResponse:
    fields.check_name("namespace", request.namespace)
    attempt = Attempt.of(request, request.idempotency_key)
    with changing(resources.namespaces, request.namespace) as transaction:
        database = resources.namespaces.database
        receipt = read_erasure_receipt(database, request.namespace, attempt.key)
        if earlier := attempt.reply_in(receipt, admin.DeleteNamespaceResponse):
            return earlier
        reply = admin.DeleteNamespaceResponse(deleted_count=transaction.info.memory_count)
        transaction.changes.erases = True
        transaction.remember(attempt, reply)
        return reply


def _check_settings(request: admin.ConfigureNamespaceRequest) -> None:
    check_settings(request.settings)
    for position, path in enumerate(request.update_mask.paths):
        if path not in _SETTINGS:
            raise invalid(
                f"update_mask.paths[{position}]",
                f"{quote(path)} is not a setting; choose from {', '.join(_SETTINGS)}",
            )


def _follow_vector_source(info: admin.Namespace) -> None:
    if info.settings.vector_source in (admin.VECTOR_SOURCE_UNSPECIFIED, _actual_source(info)):
        return
    if info.memory_count:
        raise CallError(
            errors_pb2.ERROR_REASON_NAMESPACE_NOT_EMPTY,
            f"cannot change while namespace {quote(info.name)} holds memories",
            "settings.vector_source",
        )
    info.embedder, info.dimension = "", 0


def _actual_source(info: admin.Namespace) -> admin.VectorSource.ValueType:
    if not info.embedder:
        return info.settings.vector_source
    return admin.VECTOR_SOURCE_CALLER if info.embedder == CALLER else admin.VECTOR_SOURCE_SERVER


def described(resources: Resources, record: NamespaceRecord) -> admin.Namespace:
    info = admin.Namespace()
    info.CopyFrom(record.info)
    info.settings.CopyFrom(resources.policy(record.info))
    info.settings.vector_source = _actual_source(record.info)
    info.llm_usage.CopyFrom(llm_usage_of(record, now_micros()))
    if info.reembedding.done_count > info.memory_count:  # Some have since been deleted.
        info.reembedding.done_count = info.memory_count
    return info
