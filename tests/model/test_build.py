"""The model as a PyMC user meets it."""

import subprocess
import sys

import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy.stats import chisquare, dirichlet

from brl_pymc import build_model, set_rows
from brl_pymc.model.build import rebuild_model
from brl_pymc.posterior.draws import Posterior
from brl_pymc.posterior.predictions import posterior_probabilities
from tests import small_posterior as small
from tests.small_posterior import LISTS, POOL, PRIOR, X, Y

QUIET = {"progressbar": False, "random_seed": 0}


@pytest.fixture(autouse=True)
def _without_compiling():
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


def padded(rules):
    return np.array([*rules, -1, -1, -1, -1][:4])


def log_prior(rules):
    return small.log_length(rules, 2.0) + small.log_choices(rules, 1.5)


def log_likelihood(rules, theta):
    slot = {rule: position for position, rule in enumerate(rules)} | {-1: -1}
    return np.log(theta[[slot[rule] for rule in small.deciding(rules)], Y])


def test_the_density_is_the_papers_with_weights_as_repeated_rows():
    weights, alpha = np.arange(len(X)) % 3 + 1, [0.5, 2.0]
    model = build_model(POOL, X, Y, sample_weight=weights, **PRIOR | {"alpha": alpha})
    logp = model.compile_logp()
    theta = np.random.default_rng(0).dirichlet([1, 1], 5)
    for rules in LISTS:
        expected = log_prior(rules) + dirichlet(alpha).logpdf(theta.T).sum()
        expected += weights @ log_likelihood(rules, theta)
        assert logp({"antecedents": padded(rules), "theta": theta}) == pytest.approx(expected)
    for impossible in ([0, 0, -1, -1], [-1, 2, -1, -1], [7, -1, -1, -1]):
        assert logp({"antecedents": np.array(impossible), "theta": theta}) == -np.inf


def test_the_gradient_that_nuts_follows_is_that_of_the_density():
    with pm.Model() as model:
        priors = {name: pm.Gamma(f"random_{name}", 2, 1) for name in PRIOR}
        build_model(POOL, X, Y, **priors)
    logp, gradient = model.compile_logp(), model.compile_dlogp(list(priors.values()))
    point = model.initial_point(0) | {"antecedents": padded([2, 0, 1])}
    names = [f"random_{name}_log__" for name in PRIOR]
    slopes = [(logp(point | {name: point[name] + 1e-6}) - logp(point)) / 1e-6 for name in names]
    np.testing.assert_allclose(gradient(point), slopes, atol=1e-4)


def test_prior_draws_follow_the_prior():
    with build_model(POOL, X, Y, **PRIOR | {"alpha": [3.0, 1.0]}):
        drawn = pm.sample_prior_predictive(3000, random_seed=0)
    found = 3000 * small.list_shares(drawn["prior"]["antecedents"].values)
    assert chisquare(found, 3000 * np.exp([log_prior(rules) for rules in LISTS])).pvalue > 0.001
    assert drawn["prior_predictive"]["y"].mean() == pytest.approx(0.25, abs=0.01)


def test_a_prior_draw_is_never_cut_short():
    with build_model(POOL, X, Y, slots=1), pytest.raises(ValueError, match="more slots"):
        pm.sample_prior_predictive(20, random_seed=0)


def test_posterior_predictive_on_old_and_new_rows():
    idata = small.sampled()
    with rebuild_model(Posterior(idata)):
        again = pm.sample_posterior_predictive(idata, **QUIET)["posterior_predictive"]["y"]
        set_rows(X[:-8:-1])
        new = pm.sample_posterior_predictive(idata, predictions=True, **QUIET)["predictions"]["y"]
    expected = posterior_probabilities(idata, X)[:, 1]
    np.testing.assert_allclose(again.mean(["chain", "draw"]), expected, atol=0.035)
    np.testing.assert_allclose(new.mean(["chain", "draw"]), expected[:-8:-1], atol=0.035)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_compiled_log_likelihood_is_that_of_each_rows_rule():
    idata = small.sampled().isel(draw=slice(5), missing_dims="ignore")
    posterior = Posterior(idata)
    with rebuild_model(posterior), pytensor.config.change_flags(mode="NUMBA"):
        found = pm.compute_log_likelihood(idata, extend_inferencedata=False, progressbar=False)
    for lists, theta, values in zip(
        posterior.lists[0], posterior.theta[0], found["y"][0], strict=True
    ):
        np.testing.assert_allclose(values, log_likelihood(lists[lists >= 0], theta))


def test_rebuilding_leaves_an_open_model_alone():
    with pm.Model() as outer:
        rebuilt = rebuild_model(Posterior(small.sampled()))
    assert not outer.named_vars
    assert [variable.name for variable in rebuilt.basic_RVs] == ["antecedents", "theta", "y"]


def test_a_named_model_is_refused_before_it_is_sampled():
    with pm.Model(name="part"), pytest.raises(ValueError, match="no name"):
        build_model(POOL, X, Y)


def test_arviz_reads_the_raw_result():
    assert az.summary(small.sampled(), round_to="none").loc["length", "r_hat"] < 1.01


def test_a_bare_sample_picks_the_step_and_warns_of_nothing():
    """In a process of its own, since pytest replaces the warning filters."""
    script = """
import arviz as az, pymc as pm
from brl_pymc import build_model, load_titanic, mine_antecedents
X, y = load_titanic()
with build_model(mine_antecedents(X, y, max_cardinality=1), X, y, expected_length=1):
    idata = pm.sample(400, tune=200, chains=4, cores=1, random_seed=0, progressbar=False)
assert (idata.posterior["antecedents"][..., -1] == -1).all()
az.summary(idata)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "RuleListStep: [antecedents, theta]" in run.stderr
    assert "Warning" not in run.stderr
