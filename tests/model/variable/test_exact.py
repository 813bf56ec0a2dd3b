"""The draws of `BRL` variables against enumeration of the lists and quadrature of the rest."""

from dataclasses import replace
from itertools import product

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats
from scipy.special import softmax

from brl_pymc import BRL
from brl_pymc.rules.prior import Priors
from brl_pymc.sampler.codes import encode
from tests.small_conjunctions import ONE_RULE, TWO_RULES, X

SAMPLING = {"chains": 1, "random_seed": 0, "quiet": True, "compute_convergence_checks": False}
FAST = {"mode": "FAST_COMPILE"}


def cells(space, rules):
    """Which rows each rule decides, as (rule + 1, row)."""
    first = np.array([*map(space._matches.get, rules), np.ones(len(X))]).argmax(axis=0)
    return first == np.arange(len(rules) + 1)[:, None]


def padded(space, rules):
    conditions = np.full((space.longest, 4), -1)
    for line, rule in zip(conditions, rules, strict=False):
        line[: len(space.rules[rule])] = space.rules[rule]
    return conditions


def assert_means(draws, expected, sd=None):
    """Each figure of the draws (draw, figure) is within four Monte Carlo errors."""
    draws = np.reshape(draws, (1, len(draws), -1)).astype(float)
    ess = az.ess(az.from_dict({"posterior": {"x": draws}}), method="mean")["x"].values
    assert ess.min() > 40
    error = (draws[0].std(axis=0) if sd is None else sd) / np.sqrt(ess)
    np.testing.assert_array_less(np.abs(draws[0].mean(axis=0) - expected), 4 * error)


def assert_lists(draws, space, chances):
    """The length, and the chances of the five most probable lists."""
    lists = list(space.lists)
    codes = [tuple(line[line >= 0].tolist()) for line in encode(draws)]
    top = np.argsort(-chances)[:5]
    sd = np.sqrt(chances * (1 - chances))
    assert_means([[each == lists[n] for n in top] for each in codes], chances[top], sd[top])
    assert_means([*map(len, codes)], chances @ [*map(len, lists)])


def test_counts_beside_an_intercept_under_the_default_priors():
    space = replace(TWO_RULES, priors=Priors(9.0, 1.0, np.ones(2), random_length=True))
    y = np.random.default_rng(1).poisson(np.where((X["a"] > 0.3) & (X["b"] > 0.4), 0.5, 0.06))
    with pm.Model():
        f = BRL("f", X, antecedents=space.space, max_rules=2)
        pm.Poisson("y", pm.math.exp(f + pm.Normal("a", -1, 1.5)), observed=y)
        draws = pm.sample(2500, tune=300, **SAMPLING).posterior.isel(chain=0)

    # The likelihood sees only level = a + mu. Each axis is evenly spaced on its own scale.
    level, log_sigma = np.sinh(np.linspace(-4, 3.5, 90)), np.linspace(-5, 4, 46)
    mu = 2.5 * np.sinh(shrunk := np.linspace(-3.5, 3.5, 700))
    joint = stats.t.pdf(shrunk, 3, 0, 0.8) * stats.norm.pdf(level[:, None] - mu, -1, 1.5)
    prior = np.outer(joint.sum(1) * np.hypot(1, level), stats.t.pdf(log_sigma, 3, 0, 0.8))
    z = np.linspace(-6, 6, 601)
    values = (level[:, None, None] + np.exp(log_sigma)[:, None] * z).clip(max=20)
    rates, known = np.exp(values), {}

    def evidence(rows):
        if (key := (rows.sum(), y[rows].sum())) not in known:
            known[key] = np.exp(key[1] * values - key[0] * rates) @ softmax(-(z**2) / 2)
        return known[key]

    exact = np.array(
        [
            np.exp(space.log_prior(d)) * prior * np.prod([*map(evidence, cells(space, d))], axis=0)
            for d in space.lists
        ]
    )
    exact /= exact.sum()
    assert_lists(draws["f_conditions"].values, space, exact.sum(axis=(1, 2)))
    assert_means(np.log(draws["f_sigma"].values), exact.sum(axis=(0, 1)) @ log_sigma)
    given_level = joint / joint.sum(axis=1, keepdims=True)
    for power in 1, 2:
        moment = (given_level * (level[:, None] - mu) ** power).sum(axis=1)
        assert_means(draws["a"].values ** power, exact.sum(axis=(0, 2)) @ moment)


def test_two_lists_with_correlated_errors_and_a_potential_on_a_length():
    space = replace(TWO_RULES, longest=1, priors=Priors(2.0, 1.0, np.ones(2)))
    rng, apart = np.random.default_rng(2), np.abs(np.subtract.outer(range(60), range(60)))
    dose, errors = rng.uniform(0, 2, 60), 0.6**apart
    y = 0.6 * (X["b"].values > 0.4) + rng.multivariate_normal(np.zeros(60), errors)
    options = {"antecedents": space.space, "max_rules": 1, "expected_length": 2, "mu": 0}
    with pm.Model():
        left = y - BRL("f", X, sigma=1, **options) - dose * BRL("g", X, sigma=0.5, **options)
        pm.Potential("y", -left @ np.linalg.inv(errors) @ left / 2)
        pm.Potential("longer", 1.5 * pm.modelcontext(None)["g_length"])
        draws = pm.sample(2000, tune=200, **SAMPLING).posterior.isel(chain=0)

    weights, means = [], []
    for d, e in product(space.lists, repeat=2):
        own, other = cells(space, d).astype(float), 0.5 * dose * cells(space, e)
        covariance = errors + own.T @ own + other.T @ other
        pull = np.linalg.solve(covariance, y)
        fit = -(y @ pull + np.linalg.slogdet(covariance)[1]) / 2
        weights.append(space.log_prior(d) + space.log_prior(e) + 1.5 * len(e) + fit)
        means.append(own.T @ own @ pull)
    exact = softmax(weights).reshape(len(space.lists), -1)
    assert_lists(draws["f_conditions"].values, space, exact.sum(axis=1))
    assert_lists(draws["g_conditions"].values, space, exact.sum(axis=0))
    assert_means(draws["f"].values[:, :8], exact.ravel() @ np.array(means)[:, :8])


@pytest.mark.parametrize("space", [ONE_RULE, TWO_RULES], ids=["one rule", "two rules"])
def test_the_log_density_and_the_prior_draws_are_the_manuals(space):
    space = replace(space, priors=Priors(2.0, 1.7, np.ones(2)))
    options = {"max_rules": space.longest, "expected_length": 2, "expected_cardinality": 1.7}
    with pm.Model() as model:
        BRL("f", X, antecedents=space.space, mu=1, sigma=2, **options)
        logp = model.compile_logp(**FAST)
        prior = pm.sample_prior_predictive(600, random_seed=0, compile_kwargs=FAST).prior
    values = np.array([0.3, -1, 2])[-space.longest - 1 :]

    def density(conditions):
        point = {"f_conditions": np.array(conditions), "f_values": values}
        return logp(point | {"f_fingerprint": prior["f_fingerprint"].values[0, 0]})

    for rules in space.lists:
        used = np.append(np.arange(space.longest) < len(rules), True)
        expected = space.log_prior(rules) + stats.norm.logpdf(values, used, 1 + used).sum()
        assert density(padded(space, rules)) == pytest.approx(expected)
    for rules in product(space.rules, repeat=space.longest):
        assert rules in space.lists or density(padded(space, rules)) == -np.inf
    for line in [2, 1, -1, -1], [1, 1, -1, -1], [-1, 1, -1, -1], [99, -1, -1, -1], [-2] * 4:
        assert density([line, [-1] * 4][: space.longest]) == -np.inf
    assert space.longest == 1 or density([[-1] * 4, [0, -1, -1, -1]]) == -np.inf

    chances = np.array([*map(space.log_prior, space.lists)])
    assert_lists(prior["f_conditions"].values[0], space, softmax(chances))
    assert_means(prior["f"].values[0, :, :1] ** [1, 2], [1, 5])
