"""Reads the tasks in a session, and what each one taught."""

from rearview.v1.memory_pb2 import Memory
from rearview_server.reflect.reflector import Lesson


def find_lessons(turns: list[Memory]) -> list[Lesson]:
    return []
