"""LangGraph's operations, answered from the namespaces under one root."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from rearview import Client, Memory, StoredMemory
from rearview.adapters._refusal import refusal
from rearview.adapters._text import MAX_QUERY_BYTES, head
from rearview.adapters.langgraph import _filters as filters
from rearview.adapters.langgraph import _names as names
from rearview.adapters.langgraph import _records as records
from rearview.adapters.langgraph._names import Labels
from rearview.adapters.langgraph._ranking import MAX_HITS, STEADY_HITS, rank
from rearview.adapters.langgraph._records import Index
from rearview.adapters.langgraph._shelf import Shelf

_MAX_ROOT_BYTES = 128


class RearviewStore(BaseStore):
    """A LangGraph store. The namespace ("users", "alice") is Rearview's langgraph/users/alice.

    >>> graph = builder.compile(store=RearviewStore())

    Args:
        client: Defaults to Client(). Its own namespace plays no part.
        root: What the name of each of the store's namespaces starts with.
        index: For a put that gives none: the paths that a query is matched against, or False for
            none. Defaults to the whole value.
    """

    def __init__(
        self, client: Client | None = None, *, root: str = "langgraph", index: Index = None
    ) -> None:
        if not isinstance(client, Client | None):
            problem = f"must be a rearview.Client, even for async use, not {type(client).__name__}"
            raise refusal("client", problem)
        if not (isinstance(root, str) and root and head(root, _MAX_ROOT_BYTES) == root):
            raise refusal("root", f"must be a string of 1 to {_MAX_ROOT_BYTES} bytes")
        self.client = client or Client()
        self.root = root
        self._index = _checked_index(index)

    def namespace_for(self, namespace: Sequence[str]) -> str:
        """The Rearview namespace of a LangGraph one, for calls such as delete_namespace."""
        return names.fitted(self._path(namespace))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads come before puts, and the last put to a key wins."""
        ops = list(ops)
        changes: defaultdict[str, dict[str, list[Memory]]] = defaultdict(dict)
        for op in ops:
            if isinstance(op, PutOp):
                changes[self.namespace_for(op.namespace)][names.id_of(op.key)] = self._encode(op)
        results = [self._answer(op) for op in ops]
        for namespace, items in changes.items():
            shelf = Shelf(self.client, namespace)
            shelf.put(memories for memories in items.values() if memories)
            shelf.delete([id for id, memories in items.items() if not memories])
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _encode(self, op: PutOp) -> list[Memory]:
        if op.value is None:
            return []
        if op.ttl is not None:
            raise NotImplementedError("TTL is not supported by RearviewStore. Set ttl=None.")
        index = self._index if op.index is None else _checked_index(op.index)
        return records.encode(self._path(op.namespace), op.key, op.value, index)

    def _answer(self, op: Op) -> Result:
        match op:
            case GetOp():
                return self._get(op)
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._list_namespaces(op)
            case PutOp():
                return None
        raise refusal("ops", f"{type(op).__name__} is no operation of a store")

    def _get(self, op: GetOp) -> Item | None:
        record = self._shelf(op.namespace).get(names.id_of(op.key))
        if record is None:
            return None
        return Item(
            namespace=op.namespace,
            key=record.key,
            value=record.value,
            created_at=record.created_at,
            updated_at=record.updated_at,
        )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        end = _end_of_page(op)
        conditions = op.filter or {}
        for wanted in conditions.values():
            filters.check(wanted)
        namespaces = self._namespaces_under(op.namespace_prefix)
        query = head((op.query or "").strip(), MAX_QUERY_BYTES)
        if not (namespaces and op.limit):
            return []
        ranked = self._ranked(namespaces, query, conditions, end) if query else []
        seen = {(item.namespace, item.key) for item in ranked}
        listed = self._listed(namespaces, conditions, MAX_HITS if conditions else end)
        unranked = (item for item in listed if (item.namespace, item.key) not in seen)
        return list(islice(chain(ranked, unranked), op.offset, end))

    def _ranked(
        self, namespaces: list[Labels], query: str, conditions: Mapping[str, Any], count: int
    ) -> list[SearchItem]:
        labels = {self.namespace_for(namespace): namespace for namespace in namespaces}
        chosen = records.where(records.IS_INDEXED, *records.may_pass(conditions))
        for limit in (count, MAX_HITS) if count <= STEADY_HITS else (MAX_HITS,):
            hits = rank(self.client, list(labels), query, chosen, limit)
            found = (
                self._passing(labels[hit.namespace], hit.memory, conditions, hit.score)
                for hit in hits
            )
            items = list(islice(filter(None, found), count))
            if len(items) == count or len(hits) < limit:
                break
        return items

    def _listed(
        self, namespaces: list[Labels], conditions: Mapping[str, Any], page_size: int
    ) -> Iterator[SearchItem]:
        narrowing = records.may_pass(conditions)
        for labels in namespaces:
            for note in self._shelf(labels).notes(*narrowing, page_size=min(page_size, MAX_HITS)):
                if item := self._passing(labels, note, conditions, None):
                    yield item

    def _passing(
        self, labels: Labels, note: StoredMemory, conditions: Mapping[str, Any], score: float | None
    ) -> SearchItem | None:
        found = self._shelf(labels).read(note)
        if found is None or not filters.passes(found.value, conditions):
            return None
        return SearchItem(labels, found.key, found.value, found.created_at, found.updated_at, score)

    def _list_namespaces(self, op: ListNamespacesOp) -> list[Labels]:
        end = _end_of_page(op)
        conditions = op.match_conditions or ()
        for condition in conditions:
            if condition.match_type not in ("prefix", "suffix"):
                raise refusal("match_type", f"{condition.match_type!r} is not prefix or suffix")
        prefix = next((path for kind, path in conditions if kind == "prefix"), ())
        found: list[Labels] = []
        for labels in self._namespaces_under(tuple(takewhile(lambda label: label != "*", prefix))):
            if len(found) == end:
                break
            shown = labels[: op.max_depth]
            is_new = shown not in found[-1:]
            is_wanted = is_new and all(_meets(labels, condition) for condition in conditions)
            if is_wanted and self._shelf(labels).first_note():
                found.append(shown)
        return found[op.offset :]

    def _namespaces_under(self, prefix: Labels) -> list[Labels]:
        """In order. Some may hold only memories that are no items."""
        start = head(self._path(prefix), names.KEPT_BYTES)
        listed = self.client.list_namespaces(prefix=start, page_size=1000)
        found = (self._labels(namespace.name) for namespace in listed if namespace.memory_count)
        known = (labels for labels in found if labels is not None)
        return sorted(labels for labels in known if labels[: len(prefix)] == tuple(prefix))

    def _labels(self, namespace: str) -> Labels | None:
        if not names.is_shortened(namespace):
            return names.labels_of(self.root, namespace)
        shelf = Shelf(self.client, namespace)
        note = shelf.first_note()
        record = note and shelf.read(note)
        return names.labels_of(self.root, record.path) if record else None

    def _shelf(self, labels: Labels) -> Shelf:
        return Shelf(self.client, self.namespace_for(labels))

    def _path(self, labels: Sequence[str]) -> str:
        if isinstance(labels, str) or not all(isinstance(label, str) for label in labels):
            raise refusal("namespace", f"must be a tuple of strings, not {labels!r}")
        return names.path_of(self.root, tuple(labels))


def _meets(labels: Labels, condition: MatchCondition) -> bool:
    size = len(condition.path)
    if len(labels) < size:
        return False
    ends = labels[:size] if condition.match_type == "prefix" else labels[len(labels) - size :]
    return all(wanted in ("*", label) for wanted, label in zip(condition.path, ends, strict=True))


def _end_of_page(op: SearchOp | ListNamespacesOp) -> int:
    for field in ("limit", "offset"):
        if getattr(op, field) < 0:
            raise refusal(field, "must not be negative")
    return op.offset + op.limit


def _checked_index(index: Index) -> Index:
    are_paths = isinstance(index, list | tuple) and all(isinstance(path, str) for path in index)
    if not (index is None or index is False or are_paths):
        raise refusal("index", 'must be False or a list of paths, such as ["text"]')
    return index
