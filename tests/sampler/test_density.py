"""The kernel's log posterior against the slow, obvious one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.data.grouped import rounded_weights
from brl_pymc.rules.prior import Priors
from brl_pymc.sampler.consequents import draw_theta
from tests.enumeration import Small, small
from tests.shared import challenges, needs_shared


def kernel_density(target, rules):
    return target.log_posterior(target.workspace(0), rules)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    cardinalities=st.lists(st.integers(1, 3), min_size=1, max_size=70),
    alpha=st.lists(st.floats(0.01, 20), min_size=2, max_size=5),
    rows=st.sampled_from([5, 63, 64, 65, 513, 4000]),
    heaviest=st.sampled_from([1, 3, 1000, 10**7]),
    scale=st.sampled_from([1, 0.37]),
    seed=st.integers(0, 1000),
)
def test_any_list_on_any_rows(cardinalities, alpha, rows, heaviest, scale, seed):
    rng = np.random.default_rng(seed)
    problem = small(cardinalities, alpha, rows=rows, seed=seed)
    weights = rng.integers(0, heaviest, rows, endpoint=True) + (np.arange(rows) == 0)
    problem.weights = rounded_weights(scale * weights)
    rules = rng.permutation(len(cardinalities))[: rng.integers(len(cardinalities) + 1)]
    expected = problem.log_prior(rules) + problem.log_likelihood(rules)
    assert kernel_density(problem.target(), rules) == pytest.approx(expected, rel=1e-7)


@needs_shared
@pytest.mark.parametrize("name", ["tictactoe", "car"])
def test_the_best_known_lists(name):
    problem, best = challenges().load(name), challenges().best_known(name)
    priors = Priors(5, 1, np.ones(problem.labels.max() + 1))
    target = Small(
        problem.matches.to_numpy(), problem.labels, problem.cardinalities, priors, 50
    ).target()
    rules = problem.matches.columns.get_indexer(best["rules"])
    assert kernel_density(target, rules) == pytest.approx(best["log_posterior"], abs=0.01)


@pytest.mark.parametrize("scale", [0.001, 1.0])
def test_theta_has_the_dirichlet_mean_and_a_finite_density(scale):
    alpha, counts, rng = (
        scale * np.array([1, 3]),
        np.array([[4, 0], [0, 0]]),
        np.random.default_rng(0),
    )
    draws = np.array([draw_theta(counts, alpha, np.ones(2), 2, rng) for _ in range(4000)])
    assert np.all((draws > 0) & (draws < 1))
    expected = [(4 + scale) / (4 + 4 * scale), 0.5, 0.25]
    assert draws[..., 0].mean(axis=0) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("heaviest", [1, 1000])
def test_sorting_the_rows_changes_no_density(heaviest):
    rng = np.random.default_rng(0)
    problem = small([1] * 70, alpha=(1, 1, 1), rows=5000)
    problem.weights = rng.integers(0, heaviest, 5000, endpoint=True).astype(float)
    shared, rules = problem.target(), rng.permutation(70)[:9]
    before = shared.problem.rows.matches.copy()
    own = shared.sorted_by(rng.permutation(70), proposals=1e9)
    assert np.array_equal(shared.problem.rows.matches, before)
    assert not np.array_equal(own.problem.rows.matches, before)
    assert kernel_density(own, rules) == kernel_density(shared, rules)
