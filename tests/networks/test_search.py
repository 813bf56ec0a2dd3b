from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from pgmpy.structure_score import BDeu

from brl_pymc.networks.counts import Sample
from brl_pymc.networks.explain import simulate
from brl_pymc.networks.families import gains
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
