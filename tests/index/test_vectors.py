import numpy as np
import pytest

from rearview_server.index.vector_rows import VectorRows, unit_rows


@pytest.mark.parametrize("in_graph", [0, 1000, 4000])
@pytest.mark.parametrize("share", [1, 0.5, 0.05, 0.002])
def test_the_nearest_rows_are_found_wherever_they_are_and_however_few_pass(in_graph, share):
    chance = np.random.default_rng(5)
    vectors = unit_rows(chance.normal(size=(5000, 16)).astype(np.float32))
    rows = VectorRows(16)
    rows.grow_to(5000)
    rows.add(np.arange(5000), np.ones(5000, np.int64), vectors)
    if in_graph:
        rows.faiss.extend_graph(in_graph)
    allowed = chance.random(5000) < share
    found = wanted = 0
    for query in vectors[:20]:
        exact = np.flatnonzero(allowed)[np.argsort(-vectors[allowed] @ query)[:10]]
        nearest = rows.nearest_rows(query, 10, allowed)
        assert allowed[nearest].all()
        found, wanted = found + np.isin(exact, nearest).sum(), wanted + len(exact)
    assert found / wanted >= 0.98


def test_the_passages_of_one_long_memory_do_not_crowd_out_the_others():
    rows = VectorRows(2)
    rows.grow_to(3)
    vectors = np.array([[1, 0]] * 50 + [[1, 1], [0, 1]], np.float32)
    rows.add(np.arange(3), np.array([50, 1, 1]), vectors)
    assert rows.nearest_rows(vectors[0], 2, np.ones(3, np.bool_)).tolist() == [0, 1]
