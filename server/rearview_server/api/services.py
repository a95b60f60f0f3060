"""The services that the protos declare, from which each front door learns its calls."""

from rearview.v1 import admin_service_pb2, memory_service_pb2

SERVICES = (
    memory_service_pb2.DESCRIPTOR.services_by_name["MemoryService"],
    admin_service_pb2.DESCRIPTOR.services_by_name["AdminService"],
)
