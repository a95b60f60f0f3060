"""Configuring, getting, listing and deleting namespaces."""

import heapq

from rearview.v1 import admin_service_pb2 as admin
from rearview.v1 import errors_pb2
from rearview_server.errors import CallError, invalid, namespace_not_found, quote
from rearview_server.index.vector_space import CALLER
from rearview_server.limits import DEFAULT_SUMMARY_TOKENS
from rearview_server.resources import Resources
from rearview_server.storage.reader import read_namespaces
from rearview_server.validation import fields
from rearview_server.validation.page_tokens import make_page_token, read_page_token
from rearview_server.write.transaction import changing

_SUMMARY_TOKENS = range(20, 10_001)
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
            setattr(info.settings, name, getattr(request.settings, name))
        _follow_vector_source(info)
        transaction.changes.reconfigures = (
            not transaction.existed or info.settings.SerializeToString() != before
        )
    return admin.ConfigureNamespaceResponse(namespace=_described(info))


def get_namespace(
    resources: Resources, request: admin.GetNamespaceRequest
) -> admin.GetNamespaceResponse:
    fields.check_name("namespace", request.namespace)
    with resources.namespaces.reading(request.namespace) as view:
        if view is None:
            raise namespace_not_found(request.namespace)
        return admin.GetNamespaceResponse(namespace=_described(view.record.info))


def list_namespaces(
    resources: Resources, request: admin.ListNamespacesRequest
) -> admin.ListNamespacesResponse:
    fields.check_optional_name("prefix", request.prefix)
    size = fields.read_page_size(request.page_size)
    listing = f"namespaces:{request.prefix}".encode()
    after = read_page_token(listing, request.page_token).decode(errors="replace")
    # Keys are hashes of names, so order and prefix cost a pass over all of them.
    everything = (record.info for record in read_namespaces(resources.namespaces.database))
    wanted = (it for it in everything if it.name.startswith(request.prefix) and it.name > after)
    page = heapq.nsmallest(size + 1, wanted, key=lambda info: info.name)
    reply = admin.ListNamespacesResponse(namespaces=map(_described, page[:size]))
    if len(page) > size:
        reply.next_page_token = make_page_token(listing, page[size - 1].name.encode())
    return reply


def delete_namespace(
    resources: Resources, request: admin.DeleteNamespaceRequest
) -> admin.DeleteNamespaceResponse:
    fields.check_name("namespace", request.namespace)
    with changing(resources.namespaces, request.namespace) as transaction:
        transaction.changes.erases = transaction.existed
        return admin.DeleteNamespaceResponse(deleted_count=transaction.info.memory_count)


def _check_settings(request: admin.ConfigureNamespaceRequest) -> None:
    settings = request.settings
    fields.read_time_zone("settings.time_zone", settings.time_zone)
    fields.check_enum("settings.vector_source", settings.vector_source, admin.VectorSource)
    if settings.summary_max_tokens and settings.summary_max_tokens not in _SUMMARY_TOKENS:
        raise invalid(
            "settings.summary_max_tokens",
            f"must be from {_SUMMARY_TOKENS[0]} to {_SUMMARY_TOKENS[-1]:,},"
            f" but is {settings.summary_max_tokens}",
        )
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


def _described(info: admin.Namespace) -> admin.Namespace:
    described = admin.Namespace()
    described.CopyFrom(info)
    settings = described.settings
    settings.time_zone = settings.time_zone or "UTC"
    settings.summary_max_tokens = settings.summary_max_tokens or DEFAULT_SUMMARY_TOKENS
    settings.vector_source = _actual_source(info)
    return described
