from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import mutual_info_score

from brl_pymc import TANClassifier
from brl_pymc.networks import tree
from brl_pymc.networks.counts import Sample
from tests.network_examples import clinic, sample_of


def related_inputs(sizes, n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    nodes = [rng.integers(3, size=n_rows)]
    for size in sizes:
        source = nodes[rng.integers(len(nodes))] % size
        nodes.append(np.where(rng.random(n_rows) < 0.5, source, rng.integers(size, size=n_rows)))
    return sample_of(*nodes)


def slow_information(states, sizes, a, b):
    both = states[:, (states[a] < sizes[a]) & (states[b] < sizes[b])]
    groups = [both[:, both[0] == label] for label in range(sizes[0])]
    return sum(group.shape[1] * mutual_info_score(group[a], group[b]) for group in groups)


def test_information_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(tree, "_BLOCK_STATES", 8)
    monkeypatch.setattr(tree, "_BLOCK_ROWS", 50)
    complete, rng = related_inputs([2, 5, 20, 3, 4, 18, 2]), np.random.default_rng(1)
    states, sizes = complete.states.copy(), complete.sizes
    for node in range(1, 8):
        states[node, rng.random(400) < 0.2] = sizes[node]
    weights = rng.integers(1, 4, 400)
    information, _ = tree.pair_information(Sample(states, sizes, weights * 1.0))
    for a, b in combinations(range(1, 8), 2):
        expected = slow_information(states.repeat(weights, axis=1), sizes, a, b)
        assert information[a, b] == information[b, a] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_is_the_maximum_spanning_tree(seed):
    sample = related_inputs([3, 4, 2, 5, 3, 3, 4, 2], seed=seed)
    costs = np.zeros((9, 9))
    for a, b in combinations(range(1, 9), 2):
        costs[a, b] = -slow_information(sample.states, sample.sizes, a, b)
    expected = {frozenset(pair) for pair in np.argwhere(minimum_spanning_tree(costs).toarray())}
    parents = tree.tree_parents(sample)
    assert all(of_node[0] == 0 for of_node in parents[1:])
    assert {frozenset((n, of[1])) for n, of in enumerate(parents) if len(of) == 2} == expected


def test_inputs_that_are_never_seen_together_both_count():
    y = np.tile([0, 1], 100)
    first_half = np.arange(200) < 100
    X = pd.DataFrame({"a": np.where(first_half, y, np.nan), "b": np.where(first_half, np.nan, y)})
    assert TANClassifier().fit(X, y).score(X, y) == 1


def test_too_many_inputs_are_refused(monkeypatch):
    monkeypatch.setattr(tree, "MAX_TREE_INPUTS", 3)
    with pytest.raises(ValueError, match="limit of 3"):
        TANClassifier().fit(*clinic(50))
