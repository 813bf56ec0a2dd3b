import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from brl_pymc.validation.concordance import concordance


def by_pairs(times, events, risks, weights):
    known = events[:, None] & ((times[:, None] < times) | (times[:, None] == times) & ~events)
    pairs = np.outer(weights, weights) * known
    return (pairs * (1 + np.sign(risks[:, None] - risks))).sum() / 2 / pairs.sum()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 40))
def test_it_counts_every_pair_and_each_rows_influence_is_its_derivative(seed, n_risks):
    rng = np.random.default_rng(seed)
    rows = rng.integers(12, size=40), rng.random(40) < 0.6, rng.integers(n_risks, size=40)
    weights = rng.lognormal(size=40)
    score = concordance(*rows, weights)
    assert score.value == pytest.approx(by_pairs(*rows, weights))
    moved = [by_pairs(*rows, weights * (1 + 1e-6 * row)) for row in np.eye(40)]
    assert_allclose(score.influence, (np.array(moved) - score.value) / 1e-6, atol=1e-6)


def test_with_no_pair_in_a_known_order_it_is_blank():
    times, weights = np.array([1, 2, 3, 3]), np.array([0.1, 0.7, 0.3, 0.2])
    assert np.isnan(concordance(times, times == 3, -times, weights).value)
