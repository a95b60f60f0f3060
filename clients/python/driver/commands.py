"""The driver's commands. Each serves both clients, by awaiting whatever can be awaited."""

import asyncio
import inspect
import math
from collections.abc import AsyncIterator, Iterator
from typing import Any

import shapes
from shapes import Json

import rearview

_UNSENDABLE = {
    "big_integer": rearview.Memory("a number", metadata={"n": 2**53 + 1}),
    "nan": rearview.Memory("a number", metadata={"n": math.nan}),
    "bad_text": rearview.Memory("half of a pair: \ud83d"),
}


class Commands:
    def __init__(self, client_type: type[rearview.Client | rearview.AsyncClient]) -> None:
        self._client_type = client_type
        self._client: Any = None
        self._watch: Any = None

    async def connect(self, tls: Json | None = None, **options: Any) -> Json:
        await self.disconnect()
        self._client = self._client_type(tls=tls is not None and rearview.Tls(**tls), **options)
        return {}

    async def disconnect(self) -> None:
        await _close(self._client)

    async def write(self, memories: list[Json], **options: Any) -> Json:
        given = shapes.given_memories(memories)
        return shapes.written(await _result(self._client.write(given, **options)))

    async def write_unsendable(self, what: str) -> Json:
        return shapes.written(await _result(self._client.write(_UNSENDABLE[what])))

    async def search(self, **search: Any) -> Json:
        return shapes.found(await _result(self._client.search(**shapes.given_search(**search))))

    async def batch_search(self, searches: list[Json]) -> Json:
        given = [rearview.Search(**shapes.given_search(**search)) for search in searches]
        return {"results": [*map(shapes.found, await _result(self._client.batch_search(given)))]}

    async def get(self, id: str, **options: Any) -> Json:
        memory = await _result(self._client.get(id, **options))
        return {"memory": shapes.memory(memory), "stale": memory.stale}

    async def update(self, id: str, **options: Any) -> Json:
        return {"memory": shapes.memory((await _result(self._client.update(id, **options))).memory)}

    async def delete(self, ids: list[str], **options: Any) -> Json:
        return {"deleted_count": (await _result(self._client.delete(ids, **options))).deleted_count}

    async def feedback(self, id: str, helpful: bool) -> Json:
        record = await _result(self._client.feedback(id, helpful=helpful))
        return {"helpful_count": record.helpful_count}

    async def reflect(self, session_id: str, wait: bool) -> Json:
        return shapes.job(await _result(self._client.reflect(session_id, wait=wait)))

    async def get_job(self, id: str, wait: bool) -> Json:
        return shapes.job(await _result(self._client.get_job(id, wait=wait)))

    async def build_context(self, query: str, **options: Any) -> Json:
        context = await _result(self._client.build_context(query, **options))
        return {"text": context.text, "stale": context.stale}

    async def chat(self, session_id: str, text: str) -> Json:
        return {"text": (await _result(self._client.chat(text, session_id=session_id))).text}

    async def explore(self, entity: str, **options: Any) -> Json:
        graph = await _result(self._client.explore(entity, **options))
        return {"entities": [found.name for found in graph.entities], "stale": graph.stale}

    async def configure_namespace(self, **settings: Any) -> Json:
        await _result(self._client.configure_namespace(**settings))
        return {}

    async def get_namespace(self) -> Json:
        found = await _result(self._client.get_namespace())
        return {
            "name": found.name,
            "memory_count": found.memory_count,
            "stored_bytes": found.stored_bytes,
            "time_zone": found.settings.time_zone or "",
        }

    async def list_namespaces(self, **options: Any) -> Json:
        listing = self._client.list_namespaces(**options)
        return {"names": [namespace.name async for namespace in _items(listing)]}

    async def delete_namespace(self, namespace: Any = None) -> Json:
        result = await _result(self._client.delete_namespace(namespace))
        return {"deleted_count": result.deleted_count}

    async def list_sessions(self, **options: Any) -> Json:
        listing = self._client.list_sessions(**options)
        return {"sessions": [shapes.session(session) async for session in _items(listing)]}

    async def list_jobs(self, **options: Any) -> Json:
        listing = self._client.list_jobs(**options)
        return {"jobs": [shapes.job(job) async for job in _items(listing)]}

    async def list_trace(self, **options: Any) -> Json:
        listing = self._client.list_trace(**options)
        return {"events": [shapes.event(event) async for event in _items(listing)]}

    async def create_key(self, name: str, grants: list[Json], **options: Any) -> Json:
        given = [rearview.Grant(**grant) for grant in grants]
        created = await _result(self._client.create_key(name, given, **options))
        return {"key": shapes.key(created.key), "secret": created.secret}

    async def list_keys(self, **options: Any) -> Json:
        listing = self._client.list_keys(**options)
        return {"keys": [shapes.key(key) async for key in _items(listing)]}

    async def revoke_key(self, id: str) -> Json:
        return {"key": shapes.key(await _result(self._client.revoke_key(id)))}

    async def reembed(self) -> Json:
        moved = await _result(self._client.reembed())
        target = moved.reembedding.embedder if moved.reembedding else ""
        return {"embedder": moved.embedder or "", "moving_to": target}

    async def backup(self, path: str) -> Json:
        return {"size": await _result(self._client.backup(path))}

    async def copy(self, to: str, page_size: int) -> Json:
        counts = {"stored_count": 0, "unchanged_count": 0}
        async for page in _items(self._client.export(page_size=page_size).pages()):
            if page.settings is not None:
                await _result(self._client.configure_namespace(to, **page.settings))
            imported = await _result(self._client.import_(page.items, namespace=to))
            counts["stored_count"] += imported.stored_count
            counts["unchanged_count"] += imported.unchanged_count
        return counts

    async def write_stream(self, batches: list[Json], take: int | None = None) -> Json:
        answer: Json = {"acks": [], "drawn": 0}

        def source() -> Iterator[rearview.Batch]:
            for batch in batches:
                answer["drawn"] += 1
                yield shapes.given_batch(**batch)

        stream = self._client.write_stream(source())
        try:
            async for result in _items(stream, take):
                answer["acks"].append(shapes.written(result))
            if take is not None:
                await asyncio.sleep(0.5)
                await _close(stream)
                answer["unacknowledged"] = [*map(shapes.unacknowledged, stream.unacknowledged)]
        except rearview.RearviewError as error:
            answer["error"] = shapes.error(error)
            answer["unacknowledged"] = [*map(shapes.unacknowledged, error.unacknowledged)]
        finally:
            await _close(stream)
        return answer

    async def watch_open(self, **options: Any) -> Json:
        await _close(self._watch)
        self._watch = await _result(self._client.watch(**options))
        return {"revision": self._watch.revision}

    async def watch_next(self, count: int) -> Json:
        return {"changes": [shapes.change(change) async for change in _items(self._watch, count)]}

    async def watch_close(self) -> Json:
        await _close(self._watch)
        return {}

    # Last, as its name hides the builtin from the annotations that follow it.
    async def list(
        self, filter: Json | None = None, take: int | None = None, **options: Any
    ) -> Json:
        listing = self._client.list(filter=shapes.given_filter(filter), **options)
        return {"memories": [shapes.memory(memory) async for memory in _items(listing, take)]}


async def _result(returned: Any) -> Any:
    return await returned if inspect.isawaitable(returned) else returned


async def _items(iterator: Any, most: int | None = None) -> AsyncIterator[Any]:
    taken = 0
    while most is None or taken < most:
        is_async = isinstance(iterator, AsyncIterator)
        if (item := await anext(iterator, None) if is_async else next(iterator, None)) is None:
            return
        taken += 1
        yield item


async def _close(thing: Any) -> None:
    if hasattr(thing, "aclose"):
        await thing.aclose()
    elif thing is not None:
        thing.close()
