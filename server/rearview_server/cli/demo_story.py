"""Plays demo_story.toml through the API, so that each view of the console has something in it."""

import tomllib
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

from rearview import Claim, Client, Experience, Memory

Table = dict[str, Any]

_HITS = 3
_CONTEXT_TOKENS = 400


def play_story(address: str) -> str:
    """Returns the namespace that it filled."""
    story = tomllib.loads((files(__package__) / "demo_story.toml").read_text("utf-8"))
    zone = ZoneInfo(story["settings"]["time_zone"])
    with Client(address, story["namespace"]) as client:
        client.configure_namespace(**story["settings"])
        for scene in story["scenes"]:
            _store(client, scene, story["user"], _start_of(scene, zone))
            _use(client, scene)
        return client.namespace


def _start_of(scene: Table, zone: ZoneInfo) -> datetime:
    now = datetime.now(zone)
    if not scene["days_ago"]:
        return now - timedelta(minutes=20)
    return (now - timedelta(days=scene["days_ago"])).replace(hour=9, minute=30)


def _store(client: Client, scene: Table, user: str, start: datetime) -> None:
    session = scene.get("session")
    turns = [
        Memory(
            text,
            role=role,
            speaker=user if role == "user" else None,
            event_time=start + timedelta(minutes=position),
        )
        for position, (role, text) in enumerate(scene.get("turns", []))
    ]
    if turns:
        client.write(turns, kind="turn", session_id=session)
    if memories := [_memory(fields) for fields in scene.get("write", [])]:
        client.write(memories, session_id=session, event_time=start + timedelta(minutes=len(turns)))


def _use(client: Client, scene: Table) -> None:
    session = scene.get("session")
    for query in scene.get("search", []):
        client.search(query, session_id=session, limit=_HITS)
    if scene.get("context"):
        client.build_context(session_id=session, max_tokens=_CONTEXT_TOKENS)
    if scene.get("reflect"):
        client.reflect(session)
    for fields in scene.get("edit", []):
        client.update(**fields)
    for part, helpful in [("helped", True), ("did_not_help", False)]:
        for memory_id in scene.get(part, []):
            client.feedback(memory_id, helpful=helpful)
    for memory_id in scene.get("archive", []):
        client.archive(memory_id)


def _memory(fields: Table) -> Memory:
    if "claim" in fields:
        fields = {**fields, "claim": Claim(*fields["claim"])}
    if "experience" in fields:
        fields = {**fields, "experience": Experience(**fields["experience"])}
    return Memory(**fields)
