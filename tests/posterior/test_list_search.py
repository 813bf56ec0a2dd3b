from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import xlogy
from sklearn.isotonic import isotonic_regression

from brl_pymc.data.bitsets import pack
from brl_pymc.posterior.printed.candidates import Candidates
from brl_pymc.posterior.printed.objective import MEAN, RATE, SHARES, Objective
from brl_pymc.posterior.printed.order import in_order
from brl_pymc.posterior.printed.search import Limits, ListSearch


def cuts(rng, n_rows=400):
    """Both sides of two cuts of three columns, of which the last has gaps."""
    values = rng.random((3, n_rows))
    values[2, :40] = np.nan
    sides = [[v > 0.3, v <= 0.3, v > 0.6, v <= 0.6] for v in values]
    return np.reshape(sides, (12, n_rows))


def search_of(matches, objective, price=0.5, falling=False, directions=None, most_members=2):
    n = len(matches)
    directions = np.zeros(n, int) if directions is None else directions
    slopes = np.resize([1, -1], n)
    candidates = Candidates(
        np.arange(n), np.ones(n, int), np.ones(n), directions, np.arange(n) // 4, slopes
    )
    binned = candidates.binned(pack(matches), matches.shape[1])
    return ListSearch(candidates, binned, objective, price, most_members, [*zip(range(n))], falling)


def decided(matches, rules):
    met = [matches[list(rule)].all(axis=0) for rule in (*rules, ())]
    return np.argmax(met, axis=0)


def cell_sums(matches, rules, statistics):
    cells = decided(matches, rules)
    return np.array([statistics[cells == cell].sum(axis=0) for cell in range(len(rules) + 1)])


def slow_fit(matches, rules, objective):
    sums = cell_sums(matches, rules, objective.statistics)
    if sums[:, 0].min() < 10:
        return -np.inf
    weights, parts = sums[:, :1], sums[:, 1:]
    if objective.score == MEAN:
        return (parts**2 / weights).sum() / 2
    if objective.score == SHARES:
        parts = np.column_stack([parts, weights[:, 0] - parts.sum(axis=1)])
    return xlogy(parts, parts / weights).sum()


def smooth_target(rng, matches, score, n_classes=2):
    logits = matches.T @ rng.normal(size=(len(matches), n_classes))
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    figures = {SHARES: shares[:, :-1], RATE: 3 * shares[:, :1], MEAN: logits[:, :1]}[score]
    n_rows = len(logits)
    return Objective(np.column_stack([np.ones(n_rows), figures]), score, n_rows / 2, n_rows)


@pytest.mark.parametrize("score", [SHARES, RATE, MEAN])
def test_the_fit_of_a_list_is_its_log_likelihood(score):
    matches = cuts(rng := np.random.default_rng(score))
    objective = smooth_target(rng, matches, score, n_classes=4)
    for rules in (), ((2,),), ((2, 9), (5,), (10,)):
        expected = slow_fit(matches, rules, objective)
        assert search_of(matches, objective).fit(rules) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_the_scan_finds_the_best_of_all_insertions(seed):
    matches = cuts(rng := np.random.default_rng(seed))
    objective = smooth_target(rng, matches, seed % 3, n_classes=3)
    directions = np.r_[1, -1, 1, -1, [0] * 8] * (seed % 4 == 1)
    search = search_of(matches, objective, falling=seed % 4 == 2, directions=directions)
    rules, base = ((2, 6), (3, 11), (10,)), (4,)
    lists = [
        (*rules[:position], tuple(sorted({*base, *extra})), *rules[position:])
        for position in range(4)
        for extra in [(), *zip(range(12))]
    ]
    assert search.value(search._inserted(rules, base)) == pytest.approx(
        max(map(search.value, lists))
    )


@pytest.mark.parametrize("seed", range(3))
def test_within_three_conditions_it_finds_the_best_of_all_lists(seed):
    matches = cuts(rng := np.random.default_rng(seed))
    objective = smooth_target(rng, matches, seed)
    singles, pairs = list(zip(range(12))), list(combinations(range(12), 2))
    mixed = [order for one in singles for two in pairs for order in ((one, two), (two, one))]
    search = search_of(matches, objective)
    best = max(map(search.value, [*permutations(singles, 3), *mixed]))
    found = search.best([()], Limits(most_conditions=3), effort=6)
    assert search.value(found) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_a_list_is_recovered_from_its_predictions(seed):
    matches = cuts(np.random.default_rng(seed), 2000)
    truth = ((2, 6), (1, 10), (5,))
    risks = np.array([0.9, 0.1, 0.65, 0.35])[decided(matches, truth)]
    objective = Objective(np.column_stack([np.ones(2000), risks]), SHARES, 1000, 2000)
    found = search_of(matches, objective).best([()], Limits())
    assert sum(map(len, found)) == 5
    assert slow_fit(matches, found, objective) == pytest.approx(slow_fit(matches, truth, objective))


def test_no_rule_decides_next_to_nothing_and_no_condition_is_idle():
    rng = np.random.default_rng(0)
    matches = rng.random((32, 80)) < np.linspace(0.02, 0.9, 32)[:, None]
    objective = Objective(np.column_stack([np.ones(80), rng.beta(0.1, 0.1, 80)]), SHARES, 10, 80)
    rules = search_of(matches, objective, 0.1, most_members=3).best([[*zip(range(20))]], Limits())
    cells = decided(matches, rules)
    assert len(rules) > 3
    assert np.bincount(cells, minlength=len(rules) + 1).min() >= 8  # a tenth of the rows
    for position, rule in enumerate(rules):
        for shorter in combinations(rule, len(rule) - 1):
            other = (*rules[:position], shorter, *rules[position + 1 :])
            assert (decided(matches, other) != cells).any()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(1, 99), st.integers(-1, 2)), min_size=1))
def test_pooling_leaves_every_rule_in_order_and_keeps_the_mean(cells):
    values, weights, directions = map(np.array, zip(*cells, strict=True))
    pooled = in_order(values, weights, directions[:-1])
    assert pooled @ weights == pytest.approx(values @ weights)
    for position, direction in enumerate(directions[:-1]):
        later = pooled[position + 1 :]
        assert direction not in (1, 2) or pooled[position] >= later.max()
        assert direction not in (-1, 2) or pooled[position] <= later.min()


def test_pooling_a_falling_list_is_isotonic_regression():
    rng = np.random.default_rng(0)
    for values, weights in rng.random((30, 2, 7)):
        expected = isotonic_regression(values, sample_weight=weights, increasing=False)
        assert np.allclose(in_order(values, weights, [1] * 6), expected)


def test_a_start_that_is_out_of_order_is_pruned_and_not_grown():
    rng = np.random.default_rng(0)
    matches = rng.random((40, 2000)) < 0.1
    risks = np.resize([0.1, 0.9], 13)[decided(matches, [*zip(range(12))])]
    objective = Objective(np.column_stack([np.ones(2000), risks]), SHARES, 600, 2000)
    search, lengths = search_of(matches, objective, falling=True), []
    scan = search._scan
    search._scan = lambda rules, *rest: lengths.append(len(rules)) or scan(rules, *rest)
    search._improved(tuple(zip(range(12))))
    assert lengths[0] < 11
