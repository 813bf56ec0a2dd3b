from itertools import permutations

import numpy as np
import pytest
from scipy.special import xlogy

from brl_pymc.data.bitsets import pack
from brl_pymc.posterior.imitation import nearest_lists


def decided(matches, rules):
    return np.column_stack([matches[:, list(rules)], np.ones(len(matches), bool)]).argmax(axis=1)


def cross_entropy(matches, mass, rules):
    cells = decided(matches, rules)
    sums = np.array([mass[cells == cell].sum(axis=0) for cell in np.unique(cells)])
    return -xlogy(sums, sums / sums.sum(axis=1, keepdims=True)).sum()


@pytest.mark.parametrize("seed", range(5))
def test_a_list_is_recovered_from_its_predictions_and_shorter_ones_are_near_the_best(seed):
    rng = np.random.default_rng(seed)
    matches = rng.random((900, 8)) < 0.3
    truth = tuple(rng.permutation(8)[:4].tolist())
    theta = np.array([[8, 1, 1], [1, 8, 1], [1, 1, 8], [5, 4, 1], [2, 3, 5]]) / 10
    mass = theta[decided(matches, truth)]
    path = nearest_lists(pack(matches.T), mass, np.zeros(8), start=(0, 1, 2, 3, 4, 5), longest=8)
    assert path[-1] == truth
    for length, rules in enumerate(path):
        best = min(cross_entropy(matches, mass, each) for each in permutations(range(8), length))
        assert len(rules) == length
        assert cross_entropy(matches, mass, rules) <= 1.01 * best


def test_no_list_has_a_rule_that_decides_next_to_nothing():
    rng = np.random.default_rng(0)
    matches = rng.random((60, 30)) < np.linspace(0.02, 0.9, 30)
    mass = rng.dirichlet([0.1, 0.1], 60)
    path = nearest_lists(
        pack(matches.T), mass, np.zeros(30), start=tuple(range(29, 4, -1)), longest=30
    )
    assert len(path) > 5
    assert all(np.bincount(decided(matches, d), minlength=len(d) + 1).min() >= 3 for d in path)


def test_of_two_equal_rules_the_cheaper_is_taken():
    matches = np.repeat(np.arange(100)[:, None] < 40, 2, axis=1)
    mass = np.where(matches[:, :1], [0.9, 0.1], [0.2, 0.8])
    assert nearest_lists(pack(matches.T), mass, np.array([1.0, 0.0]), (0,), longest=2) == [(), (1,)]


def test_however_heavy_the_rows_each_rule_decides_some():
    for seed in range(50, 150):
        rng = np.random.default_rng(seed)
        matches = rng.random((40, 24)) < rng.random(24)
        mass = 1e6 * rng.dirichlet([0.3, 0.3], 40)
        path = nearest_lists(pack(matches.T), mass, np.zeros(24), tuple(range(6)), longest=30)
        assert all(len(set(decided(matches, rules))) == len(rules) + 1 for rules in path)
