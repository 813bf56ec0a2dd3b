"""Simulation-based calibration, on a fixed pool far too big to enumerate.

If a list and its labels come from the model, the list is one more draw from its own posterior, so
its rank among the sampler's draws is uniform (Talts et al., 2018).
"""

from dataclasses import replace

import numpy as np
import pymc as pm
from scipy.stats import chisquare

from brl_pymc.sampler.tempered_chain import TemperedChain
from tests.enumeration import small

SIMULATIONS, DRAWS = 250, 19


def test_the_true_list_ranks_uniformly_among_the_draws():
    rng = np.random.default_rng(0)
    fixed = small([1] * 15 + [2] * 45, alpha=(0.5, 0.5, 0.5), rate=4.0, longest=30, rows=120)
    model = fixed.model()
    simulated = pm.draw([model["antecedents"], model["y"]], SIMULATIONS, 0, mode="FAST_COMPILE")
    ranks = []
    for padded, labels in zip(*simulated, strict=True):
        target = replace(fixed, labels=labels).target()
        chain = TemperedChain(target, np.empty(0, np.int64), rng)
        list(chain.warm_up(20_000))
        lists = [padded[padded >= 0]]
        for _ in range(DRAWS):
            chain.advance(2000)
            lists.append(chain.ladder.list_at(0))
        quantities = np.array(
            [(chain.log_posterior(d, target), len(d), d.sum(), d[-1:].sum()) for d in lists]
        )
        quantities += 1e-6 * rng.random(quantities.shape)  # breaks ties evenly
        ranks.append((quantities[1:] < quantities[0]).sum(axis=0))
    for quantity in np.transpose(ranks):
        assert chisquare(np.bincount(quantity // 4, minlength=5)).pvalue > 0.002
