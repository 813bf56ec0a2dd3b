"""The default model in plain PyMC, against enumeration."""

import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy.special import softmax
from scipy.stats import chisquare, dirichlet, multivariate_normal

from brl_pymc import RuleListStep, build_model, inclusion_probabilities, mine_antecedents, set_rows
from brl_pymc.posterior.draws import Posterior
from brl_pymc.sampler.codes import decode
from tests.small_conjunctions import ONE_RULE, TWO_RULES, X, Y

QUIET = {"cores": 1, "quiet": True, "compute_convergence_checks": False, "random_seed": 0}


@pytest.fixture(autouse=True)
def _without_compiling():
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


def point(rules, theta, alpha):
    return {"conditions": decode(np.array([*rules, -1, -1][:2])), "theta": theta, "alpha": alpha}


def test_the_density_is_the_manuals():
    logp = TWO_RULES.model(expected_length=None, slots=2).compile_logp()
    theta, alpha = np.random.default_rng(0).dirichlet([1, 1], 3), np.array([0.7, 3.0])
    log_alpha = multivariate_normal(np.log([2, 2]), 1 + 0.49 * np.eye(2)).logpdf(np.log(alpha))
    for rules in TWO_RULES.lists:
        used = theta[[*range(len(rules)), -1]]
        # The enumeration's lengths have mean 3, and the model's 9.
        expected = TWO_RULES.log_prior(rules) + len(rules) * np.log(0.9 / 0.75) + np.log(0.1 / 0.25)
        expected += log_alpha - np.log(alpha).sum() + dirichlet(alpha).logpdf(used.T).sum()
        expected += (TWO_RULES.counts(rules) * np.log(used)).sum()
        assert logp(point(rules, theta, alpha)) == pytest.approx(expected)
    both = max(TWO_RULES.rules)
    for impossible in [(0, 0), (0, both), (-1, 0)]:
        assert logp(point(impossible, theta, alpha)) == -np.inf


def short_lists(problem, drawn):
    """How often each enumerated list is among padded draws (draw, slot) of codes."""
    short = [tuple(d[d >= 0]) for d in drawn if (d >= 0).sum() <= problem.longest]
    return np.bincount([problem.lists[rules] for rules in short], minlength=len(problem.lists))


def test_prior_draws_follow_the_density():
    model = ONE_RULE.model(expected_length=2.0, expected_cardinality=2.5)
    found = short_lists(ONE_RULE, pm.draw(model["antecedents"], 4000, random_seed=0))
    expected = found.sum() * softmax([ONE_RULE.log_prior(rules) for rules in ONE_RULE.lists])
    assert chisquare(found, expected).pvalue > 0.001


def test_a_bare_sample_matches_enumeration():
    with ONE_RULE.model(expected_length=0.5, expected_cardinality=2.5, alpha=[1.0, 2.0]):
        idata = pm.sample(6000, tune=100, chains=2, **QUIET)
    found = short_lists(ONE_RULE, np.vstack(idata["posterior"]["antecedents"].values))
    exact = ONE_RULE.exact(bonus=np.log(0.5 / 2))
    assert np.abs(found / found.sum() - exact).sum() / 2 < 0.03

    posterior, table = (
        Posterior(idata),
        inclusion_probabilities(idata, "column").set_index("column"),
    )
    reads_c = np.array(["c " in name for name in posterior.antecedents.names] + [False])
    assert table.loc["c", "probability"] == pytest.approx(
        reads_c[posterior.lists].any(axis=2).mean()
    )


def test_new_rows_never_keep_old_labels_or_an_old_prior():
    with build_model(mine_antecedents(X, Y), X, Y):
        step = RuleListStep()
        idata = pm.sample(30, tune=30, chains=1, step=step, **QUIET)
        options = {"extend_inferencedata": False, "progressbar": False}
        before = pm.compute_log_likelihood(idata, **options)["y"].values
        set_rows(X[::-1], y=Y[::-1])
        assert np.allclose(pm.compute_log_likelihood(idata, **options)["y"], before[..., ::-1])
        with pytest.raises(ValueError, match="rows were replaced"):
            pm.sample(30, tune=30, chains=1, step=step, **QUIET)
        set_rows(X[::-1])
        assert pm.sample_posterior_predictive(idata, progressbar=False)["posterior_predictive"]
        with pytest.raises(ValueError, match="no labels"):
            pm.compute_log_likelihood(idata, **options)
