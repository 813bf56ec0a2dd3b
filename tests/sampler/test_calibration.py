"""Simulation-based calibration, on posteriors far too big to enumerate.

If a list and its labels come from the model, the list is one more draw from its own posterior, so
its rank among the sampler's draws is uniform (Talts et al., 2018).
"""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.stats import chisquare

from brl_pymc import build_model, mine_antecedents
from brl_pymc.model.recognise import current_value, find_parts, training_rows
from brl_pymc.sampler.codes import decode, list_codes
from brl_pymc.sampler.target import make_target
from brl_pymc.sampler.warm_up.tempered_chain import TemperedChain
from tests.enumeration import small

SIMULATIONS, DRAWS = 200, 19


def pool_model():
    return small([1] * 15 + [2] * 45, alpha=(0.5, 0.5, 0.5), rate=4.0, rows=120).model()


def default_model():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 4))).assign(ward=rng.choice([*"abcd", None], 120))
    y = np.arange(120) % 3
    return build_model(mine_antecedents(X, y), X, y)


@pytest.mark.parametrize("make_model", [pool_model, default_model])
def test_the_true_list_ranks_uniformly_among_the_draws(make_model):
    rng, model = np.random.default_rng(0), make_model()
    parts = find_parts(model)
    priors, _ = parts.as_priors([current_value(each) for each in parts.parameters])
    bits, _, weights = training_rows(parts, model)
    simulated = pm.draw(
        [parts.rules, model["alpha"], model["y"]], SIMULATIONS, 0, mode="FAST_COMPILE"
    )
    ranks = []
    for padded, alpha, labels in zip(*simulated, strict=True):
        target = make_target(parts.rules.owner.op.basis, bits, labels, weights, priors, 30)
        chain = TemperedChain(target, np.empty(0, np.int64), rng)
        list(chain.warm_up(20_000))
        rules, terms = list_codes(padded), target.under(priors, alpha).problem.terms
        quantities = []
        for _ in range(DRAWS + 1):
            members = decode(rules)
            sizes = len(rules), (members >= 0).sum(), members[-1:, 0].sum()
            quantities.append(
                (target.log_posterior(chain.work, rules, terms), *sizes, terms.alpha[0])
            )
            chain.advance(3000)
            rules, terms = chain.state()
        quantities = np.array(quantities) + 1e-6 * rng.random(
            np.shape(quantities)
        )  # breaks ties evenly
        ranks.append((quantities[1:] < quantities[0]).sum(axis=0))
    for quantity in np.transpose(ranks):
        assert chisquare(np.bincount(quantity // 4, minlength=5)).pvalue > 0.002
