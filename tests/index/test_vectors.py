import faiss
import numpy as np
import pytest

from rearview_server.index import sketch
from rearview_server.index.sketch import Sketch
from rearview_server.index.vector_rows import VectorRows, unit_rows

COUNT = 12_000


def holding(vectors, counts, most_exact, sketched=0):
    faiss.omp_set_num_threads(1)
    rows = VectorRows(most_exact)
    rows.grow(len(counts))
    rows.prepare(vectors)(np.arange(len(counts)), counts)
    if sketched:
        slots = np.arange(sketched)
        rows.sketch = Sketch.trained(slots, rows.store.fetch, sketched)
        rows.sketch.add(rows.store.fetch(slots), slots, sketched)
        rows.sketch.calibrate(slots, rows.store.fetch)
    return rows


def recall(rows, vectors, queries, allowed):
    found = wanted = 0
    for query in queries:
        exact = np.flatnonzero(allowed)[np.argsort(-np.vecdot(vectors[allowed], query))[:10]]
        nearest = rows.nearest_rows(query, 10, allowed)
        assert allowed[nearest].all()
        found, wanted = found + np.isin(exact, nearest).sum(), wanted + len(exact)
    return found / wanted


def noise(dimension, shared=0.0):
    points = np.random.default_rng(5).normal(size=(COUNT + 20, dimension)) + shared
    return np.split(unit_rows(points.astype(np.float32)), [COUNT])


@pytest.mark.parametrize(
    ("most_exact", "sketched"),
    [(COUNT + 1, 0), (1, 0), (1, 9000)],
    ids=["exact", "in bytes", "partly sketched"],
)
def test_the_nearest_rows_are_found_wherever_they_are_and_however_few_pass(most_exact, sketched):
    vectors, queries = noise(15)
    rows = holding(vectors, np.ones(COUNT, np.int64), most_exact, sketched)
    for share in (1, 0.6, 0.25, 0.002):
        allowed = np.random.default_rng(6).random(COUNT) < share
        assert recall(rows, vectors, queries, allowed) >= 0.97


@pytest.mark.parametrize("shared", [0, 3], ids=["no structure", "all pointing one way"])
def test_a_search_widens_to_suit_vectors_that_cells_do_not_sort(monkeypatch, shared):
    monkeypatch.setattr(sketch, "_LEAST_SCANNED", 1000)
    monkeypatch.setattr(sketch, "_VECTORS_PER_CELL", 300)
    vectors, queries = noise(70, shared)
    rows = holding(vectors, np.ones(COUNT, np.int64), 1, COUNT)
    assert recall(rows, vectors, queries, np.ones(COUNT, np.bool_)) >= 0.95


@pytest.mark.parametrize("sketched", [0, 3500])
def test_the_passages_of_one_long_memory_do_not_crowd_out_the_others(sketched):
    vectors = np.array([[1, 0]] * 500 + [[1, 1]] + [[-1, 1]] * 2999, np.float32)
    rows = holding(vectors, np.array([500] + [1] * 3000), 1, sketched)
    assert sorted(rows.nearest_rows(vectors[0], 2, np.ones(3001, np.bool_))) == [0, 1]


def test_neither_replaced_vectors_nor_hidden_rows_near_the_query_crowd_out_the_others():
    vectors, queries = noise(15)
    rows = holding(vectors, np.ones(COUNT, np.int64), 1, COUNT)
    nearest = np.argsort(-np.vecdot(vectors, queries[0]))
    replaced, allowed = np.sort(nearest[:500]), np.ones(COUNT, np.bool_)
    vectors[replaced] *= -1
    rows.remove(replaced)
    rows.prepare(vectors[replaced])(replaced, np.ones(500, np.int64))
    for hidden in (nearest[:0], nearest[500:1000]):
        allowed[hidden] = False
        cosines = np.vecdot(vectors, queries[0])
        found = cosines[rows.nearest_rows(queries[0], 10, allowed)]
        # So far out, cosines lie closer together than bytes can tell.
        assert np.sort(found) == pytest.approx(np.sort(cosines[allowed])[-10:], abs=0.005)
