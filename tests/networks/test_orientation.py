from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brl_pymc.networks.independence import Evidence
from brl_pymc.networks.orientation import orient
from brl_pymc.networks.skeleton import KEPT, REMOVED, Verdict
from tests.network_examples import random_network


def verdict(outcome, pair, given):
    return Verdict(outcome, Evidence(pair, given, 0.0, 1, 0.5, 100.0, has_power=True))


def edges(parents):
    return {frozenset((p, node)) for node, of_node in enumerate(parents) for p in of_node}


def colliders(parents):
    triples = ((a, n, b) for n, of_node in enumerate(parents) for a, b in combinations(of_node, 2))
    return {(a, n, b) for a, n, b in triples if {a, b} not in edges(parents)}


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.integers(0, 10**6))
def test_perfect_tests_give_an_equivalent_graph(seed):
    truth = random_network(np.random.default_rng(seed), 7).parents
    order = list(TopologicalSorter(dict(enumerate(truth))).static_order())
    verdicts = {
        pair: verdict(
            KEPT if set(pair) in edges(truth) else REMOVED, pair, truth[max(pair, key=order.index)]
        )
        for pair in combinations(range(7), 2)
    }
    found = orient(7, verdicts, [])
    assert (edges(found), colliders(found)) == (edges(truth), colliders(truth))


@pytest.mark.parametrize("seed", range(20))
def test_contradictory_tests_still_give_an_acyclic_graph(seed):
    rng = np.random.default_rng(seed)
    pairs = list(combinations(range(8), 2))[1:]
    verdicts = {pair: verdict(rng.choice([KEPT, REMOVED]), pair, ()) for pair in pairs}
    found = orient(8, verdicts, [(1, 0)])
    assert len(list(TopologicalSorter(dict(enumerate(found))).static_order())) == 8
    assert 1 in found[0]
    assert len(edges(found)) == 1 + sum(v.outcome == KEPT for v in verdicts.values())
