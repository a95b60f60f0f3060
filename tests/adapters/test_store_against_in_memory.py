"""The same random batches go to RearviewStore and to LangGraph's InMemoryStore."""

import asyncio
import random

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

LABELS = ["a", "ab", "a/b", "a%2Fb", "b", "用户", "长" * 90, "长" * 91]
KEYS = ["k", "K", "k/1", "k%2F1", "", " ", "键", "x" * 300, "x" * 301]
PLAIN = [None, True, False, 0, 1, 1.0, -0.0, 2.5, 2**53, 2**53 + 1, "", "1", "tea", "茶"]
NESTED = [[], {}, [1, "tea"], [[1]], [{"a": 1}], {"a": 1}, {"a": {"b": "tea"}, "a.b": 1}]
FIELDS = ["a", "a.b", "字段"]


def labels(rng, least, choices=LABELS):
    return tuple(rng.choices(choices, k=rng.randint(least, 2)))


def value(rng):
    fields = rng.sample(FIELDS, rng.randint(0, 3))
    # InMemoryStore fails to order anything but a number, so each item has one.
    held = {field: rng.choice(PLAIN + NESTED) for field in fields} | {"n": rng.randint(0, 5)}
    if rng.random() < 0.1:
        held |= {f"many {number}": number for number in range(70)}
    if rng.random() < 0.05:
        held["big"] = ["长" * 25_000]
    return held


def conditions(rng):
    field, operand = rng.choice(FIELDS), rng.choice(PLAIN + NESTED)
    ordering = {rng.choice(["$gt", "$gte", "$lt", "$lte"]): rng.choice([1, 2.5, 3, "4"])}
    forms = [None, {field: operand}, {field: {"$eq": operand}}, {field: {"$ne": operand}}]
    forms += [{"n": ordering}, {"n": ordering | {"$ne": 2}, field: operand}, {"many 69": 69}]
    return rng.choice(forms)


def operation(rng, namespaces):
    namespace, key = rng.choice(namespaces), rng.choice(KEYS)
    paging = {"limit": rng.choice([0, 1, 3, 100, 100]), "offset": rng.choice([0, 0, 1, 4])}
    matching = [
        MatchCondition(kind, labels(rng, 0, [*namespace, "*"]))
        for kind in rng.sample(["prefix", "suffix"], rng.randint(0, 2))
    ]
    prefix = namespace[: rng.randint(0, len(namespace))]
    weighted = {
        3: PutOp(namespace, key, value(rng), index=rng.choice([None, False, ["n"]])),
        1: PutOp(namespace, key, None),
        1.5: GetOp(namespace, key),
        4: SearchOp(prefix, conditions(rng), **paging),
        0.5: SearchOp(prefix, conditions(rng), limit=1000, query="tea"),
        2: ListNamespacesOp(tuple(matching), rng.choice([None, None, 1, 2]), **paging),
    }
    return rng.choices(list(weighted.values()), weights=list(weighted))[0]


def tidied(model):
    """Its items in sorted namespaces, without the emptied ones that only InMemoryStore lists."""
    items = sorted(model.search((), limit=10_000), key=lambda item: item.namespace)
    fresh = InMemoryStore()
    fresh.batch(PutOp(item.namespace, item.key, item.value) for item in items)
    return fresh


def shown(op, result):
    """As text, in which 1 differs from 1.0 and True."""
    if isinstance(op, GetOp):
        return result and repr((result.namespace, result.key, result.value))
    if isinstance(op, SearchOp):
        items = [repr((item.namespace, item.key, item.value)) for item in result]
        return sorted(items) if op.query else items
    return result


@pytest.mark.parametrize("seed", range(3))
def test_random_batches_give_what_the_in_memory_store_gives(store, seed):
    rng = random.Random(seed)
    parents = [labels(rng, 1) for _ in range(3)]
    namespaces = parents + [parent + labels(rng, 1) for parent in parents]
    model, answered = InMemoryStore(), set()
    for step in range(60):
        ops = [operation(rng, namespaces) for _ in range(rng.randint(1, 6))]
        results = asyncio.run(store.abatch(ops)) if step % 2 else store.batch(iter(ops))
        for op, result in zip(ops, results, strict=True):
            assert shown(op, result) == shown(op, tidied(model).batch([op])[0]), (step, op)
            if result:
                answered.add(type(op))
        model.batch(ops)
    assert answered == {GetOp, SearchOp, ListNamespacesOp}
