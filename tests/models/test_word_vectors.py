import numpy as np
import pytest

from rearview_server.index.vector_rows import unit_rows
from rearview_server.models.word_vectors import code_cosines, encode_words


@pytest.mark.parametrize("dimension", [312, 384, 1024])
def test_codes_estimate_the_cosine_without_bias(dimension):
    chance = np.random.default_rng(3)
    queries = unit_rows(chance.normal(size=(4, dimension)))
    noise = unit_rows(chance.normal(size=(200, dimension)))
    words = unit_rows(np.linspace(-2, 2, 200)[:, np.newaxis] * queries[0] + noise)
    exact, estimates = queries @ words.T, code_cosines(queries, encode_words(words))
    assert np.abs(estimates - exact).mean() < 0.05
    assert np.polyfit(exact[0], estimates[0], 1)[0] == pytest.approx(1, abs=0.06)
