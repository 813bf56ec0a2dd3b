"""Random lambda, eta and alpha, against quadrature.

Given the list the three are independent, so each is a one-dimensional integral for every list.
"""

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy.stats import gamma

from brl_pymc import arviz_view, build_model, loo, prior_check, prior_sensitivity
from brl_pymc.posterior.draws import Posterior
from tests import small_posterior as small

GRID = np.linspace(0.005, 25, 2500)
# Each prior lies well away from its posterior, so a step that ignored the list would fail.
HYPERPRIORS = {
    "lam": (2.0, 2.0, small.log_length),
    "eta": (2.0, 0.6, small.log_choices),
    "a": (2.0, 5.0, small.log_evidence),
}


@pytest.fixture(scope="module")
def idata():
    with pm.Model():
        lam, eta, a = (
            pm.Gamma(name, shape, rate) for name, (shape, rate, _) in HYPERPRIORS.items()
        )
        priors = {"expected_length": lam, "expected_cardinality": eta, "alpha": a}
        build_model(small.POOL, small.X, small.Y, **priors)
        return pm.sample(
            4000,
            tune=200,
            chains=4,
            cores=1,
            step=pm.Slice([lam, eta, a]),
            rule_list={"proposals_per_draw": 50},
            random_seed=0,
            progressbar=False,
            compute_convergence_checks=False,
        )


@pytest.fixture(scope="module")
def truth():
    """The posterior of the lists, and of each parameter on the grid."""
    joint = {
        name: np.exp([factor(rules, GRID) for rules in small.LISTS]) * gamma.pdf(GRID * rate, shape)
        for name, (shape, rate, factor) in HYPERPRIORS.items()
    }
    lists = np.prod([values.sum(axis=1) for values in joint.values()], axis=0)
    lists /= lists.sum()
    return lists, {name: lists / values.sum(axis=1) @ values for name, values in joint.items()}


@pytest.mark.parametrize("name", HYPERPRIORS)
def test_each_parameter_matches_quadrature(idata, truth, name):
    draws, density = idata["posterior"][name].values, truth[1][name]
    error, (shape, rate, _) = az.mcse(draws), HYPERPRIORS[name]
    assert abs(density @ GRID - shape / rate) > 8 * error
    assert draws.mean() == pytest.approx(density @ GRID, abs=4 * error)
    below = np.searchsorted(np.sort(draws, axis=None), GRID) / draws.size
    assert np.abs(below - density.cumsum()).max() < 0.04


def test_the_lists_match_quadrature(idata, truth):
    shares = small.list_shares(idata["posterior"]["antecedents"].values)
    assert np.abs(shares - truth[0]).sum() / 2 < 0.06
    np.testing.assert_allclose(small.inclusion(shares), small.inclusion(truth[0]), atol=0.035)


def test_the_view_holds_each_parameter_once(idata):
    own = set(arviz_view(idata)["posterior"]) - {"log_posterior", "length", "mean_cardinality"}
    assert own == {"lam", "eta", "a", "included"}


def test_loo_agrees_with_arviz_on_the_sampled_theta(idata):
    posterior = Posterior(idata)
    lists, theta = posterior.lists.reshape(-1, 4)[::16], posterior.theta.reshape(-1, 5, 2)[::16]
    slots = [
        [[*rules].index(r) if r >= 0 else -1 for r in small.deciding(rules[rules >= 0])]
        for rules in lists
    ]
    logs = np.log(theta[np.arange(1000)[:, None], slots, small.Y])
    expected = az.loo(az.from_dict({"log_likelihood": {"y": logs[None]}}), reff=1)
    assert (loo(idata).elpd, loo(idata).p) == pytest.approx((expected.elpd, expected.p), abs=0.15)


def test_what_needs_a_fixed_prior_does_not_pretend_to_have_one(idata):
    assert list(prior_sensitivity(idata).index) == [("as fitted", 1.0)]
    with pytest.raises(ValueError, match="hyperprior"):
        prior_sensitivity(idata, refit=True)
    with pytest.raises(ValueError, match="hyperprior"):
        prior_check(idata)
