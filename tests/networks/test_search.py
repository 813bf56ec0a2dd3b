from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from pgmpy.structure_score import BDeu

from brl_pymc.networks import families
from brl_pymc.networks.counts import Sample
from brl_pymc.networks.explain import simulate
from brl_pymc.networks.families import gains
from brl_pymc.networks.orders import member_index, reorder
from brl_pymc.networks.search import search_parents
from tests.network_examples import random_network, sample_of


def random_sample(seed, n_nodes, n_rows=1500):
    rng = np.random.default_rng(seed)
    return sample_of(*simulate(random_network(rng, n_nodes), n_rows, rng))


def test_scores_agree_with_pgmpy():
    sample = random_sample(0, 4)
    peer = BDeu(pd.DataFrame(sample.states.T, columns=list("abcd"), dtype=str), 2)
    expected = [peer.local_score("a", ("b", p)) - peer.local_score("a", ()) for p in "cd"]
    np.testing.assert_allclose(gains(sample, 0, [1], [2, 3]), expected)


def test_packed_counts_give_the_scores_of_plain_ones(monkeypatch):
    rng = np.random.default_rng(0)
    sizes = (2, 3, 2, 200, 4, 2, 2, 3, 5, 2, 2, 3)
    states = [rng.integers(size + node % 2, size=9000) for node, size in enumerate(sizes)]
    sample = Sample(np.array(states, np.uint16), sizes, rng.random(9000))
    packed = gains(sample, 1, [4], [11, 0, 2, 3, *range(5, 11)])
    assert len(sample.packed(families._PACK_CODES).spans) < len(sizes)
    monkeypatch.setattr(families, "_PACK_CODES", 1)
    np.testing.assert_allclose(packed, gains(sample, 1, [4], [11, 0, 2, 3, *range(5, 11)]))


def test_orders_are_drawn_in_proportion_to_their_scores():
    rng, orders = np.random.default_rng(0), list(permutations(range(4)))
    sets = [[mask for mask in range(1, 16) if not mask >> node & 1] for node in range(4)]
    masks = np.array([[*rng.permutation(of_node), 0] for of_node in sets])
    scores = -np.sort(rng.uniform(0, 2, masks.shape))

    def choices(order):
        before = {node: sum(1 << n for n in order[: order.index(node)]) for node in order}
        return [np.argmax(masks[node] & ~before[node] == 0) for node in range(4)]

    weights = np.exp([scores[range(4), choices(order)].sum() for order in orders])
    order, index, seen = np.arange(4), member_index(masks), np.zeros(len(orders))
    for draws in rng.random((8000, 1, 4)):
        chosen = reorder(order, masks, scores, index, np.ones(1), draws)
        assert chosen.tolist() == choices(order.tolist())
        seen[orders.index(tuple(order))] += 1
    assert np.abs(seen / seen.sum() - weights / weights.sum()).sum() / 2 < 0.03


def test_merging_equal_rows_keeps_every_count():
    rng = np.random.default_rng(0)
    states = rng.integers(4, size=(70, 30), dtype=np.uint16)[:, rng.integers(30, size=200)]
    sample = Sample(states, (3,) * 70, rng.random(200))
    assert len(sample.merged().weights) <= 30
    np.testing.assert_allclose(sample.merged().counts([0, 35, 69]), sample.counts([0, 35, 69]))


@pytest.mark.parametrize("seed", range(6))
def test_finds_the_best_of_all_graphs(seed):
    sample = random_sample(seed, 6)

    @cache
    def score(node, parents):
        if not parents:
            return 0
        return gains(sample, node, parents[1:], parents[:1])[0] - len(parents) * np.log(5)

    @cache
    def best(node, allowed):
        return max(score(node, s) for k in range(6) for s in combinations(sorted(allowed), k))

    optimum = max(
        sum(best(node, frozenset(order[:place])) for place, node in enumerate(order))
        for order in permutations(range(6))
    )
    found = search_parents(sample, [], np.log(5))
    assert sum(score(*family) for family in enumerate(found)) == pytest.approx(optimum, abs=1e-2)
