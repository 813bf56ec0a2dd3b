"""Each family's formulas against SciPy's distributions and against quadrature."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import trapezoid

from brl_pymc.data.responses import read_numbers, read_times
from brl_pymc.families import family_from_dict, family_to_dict
from brl_pymc.families.family import log_density
from brl_pymc.families.kaplan_meier import kaplan_meier
from brl_pymc.families.normal import Normal
from brl_pymc.families.poisson import Poisson, count_quantiles
from brl_pymc.families.ranks import learn_knots, numbers_of, scores_of
from brl_pymc.families.survival import Survival

_POSITIVE = np.geomspace(1e-4, 300, 4000)[:, None]
_MEANS, _SDS = np.linspace(-30, 40, 700), np.geomspace(0.2, 60, 300)
CASES = {
    "normal": (
        Normal(3.0, 2.0),
        np.array([0.3, -0.5, 0.2, 0.7]),
        np.array([[1.0, 1], [4.5, 1], [6.0, 1], [2.2, 1]]),
    ),
    "poisson": (
        Poisson(2.0, 1.0),
        np.array([0.5, 1.0, 0.3]),
        np.array([[0, 0.5], [7, 2.0], [3, 1.0], [1, 1.5]]),
    ),
    "survival": (
        Survival(np.array([0.0, 1, 3]), 0.5, 1.0, np.zeros(3)),
        np.array([0.8, -1.0, 0.2]),
        np.array([[0.5, 1], [1.0, 1], [2.0, 0], [2.5, 1]]),
    ),
}


def scipy_densities(name, theta):
    """The log prior of theta (..., parameter), and the rows' log likelihoods (..., row)."""
    _, shared, values = CASES[name]
    first, second, value = *values.T, theta[..., :1]
    if name == "normal":
        mean, sd = np.moveaxis(theta, -1, 0)
        within, dof = np.exp(shared[1]) + 1e-6, 4 + np.exp(shared[3])
        prior = stats.invgamma.logpdf(sd**2, dof / 2, scale=4 * dof * within / 2) + np.log(2 * sd)
        prior += stats.norm.logpdf(
            mean, 3 + 2 * shared[0], sd * (np.exp(shared[2]) / within) ** 0.5
        )
        return prior, stats.norm.logpdf(first, value, theta[..., 1:])
    if name == "poisson":
        size = 2 / (np.exp(shared[2]) + 1e-3)
        b = 2 + np.exp(shared[1]) * (1 + size / np.exp(shared[0]))
        rates = stats.betaprime(np.exp(shared[0]) / size * (b - 1), b, scale=size)
        assert_allclose([rates.mean(), rates.mean() ** 2 / rates.var()], np.exp(shared[:2]))
        counts = stats.nbinom.logpmf(first, size * second, size / (size + value))
        return rates.logpdf(value[..., 0]), counts
    shape, early, late = np.exp(shared)
    before, after = stats.expon(scale=1 / (value * early)), stats.expon(1, 1 / (value * late))
    rows = np.where(second, after.logpdf(first), after.logsf(first)) + before.logsf(1)
    rows = np.where(first <= 1, before.logpdf(first), rows)
    return stats.gamma.logpdf(value[..., 0], shape, scale=1 / shape), rows


@pytest.mark.parametrize("name", CASES)
def test_densities_evidence_and_draws_match_scipy_and_quadrature(name):
    family, shared, values = CASES[name]
    axes = [_MEANS, _SDS] if name == "normal" else [_POSITIVE[:, 0]]
    theta = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    prior, rows = scipy_densities(name, theta)
    assert_allclose(family.log_prior(theta, shared), prior, 1e-8, 1e-8)
    assert_allclose(log_density(family, values, theta[..., None, :], shared), rows, 1e-8, 1e-8)

    def integral(function):
        for axis in axes:
            function = trapezoid(function, axis, axis=0)
        return function

    joint = np.exp(prior + rows.sum(axis=-1))
    sums = np.array([len(values), *map(np.sum, family.statistics(shared, *values.T))])
    evidence = family.log_evidence(family.prepare(shared), *sums)
    assert_allclose(
        evidence + family.log_rest(shared, *values.T).sum(), np.log(integral(joint)), atol=1e-3
    )
    drawn = family.draw(shared, np.tile(sums[:, None], 40_000), np.random.default_rng(0))
    for power in 1, 2:
        moment = integral(joint[..., None] * theta**power) / integral(joint)
        assert_allclose((drawn**power).mean(axis=0), moment, 0.02)
    assert family_to_dict(family_from_dict(family_to_dict(family))) == family_to_dict(family)


def test_quantiles_of_counts_match_scipy():
    rng, levels = np.random.default_rng(0), np.array([[0.025], [0.5], [0.975]])
    counts = stats.nbinom(rng.lognormal(1, 2, 500), rng.uniform(0.01, 0.99, 500))
    assert_allclose(count_quantiles(levels, *counts.stats()), counts.ppf(levels))


def test_kaplan_meier_matches_scipy():
    rng = np.random.default_rng(0)
    times, events, counts = rng.integers(1, 12, 40), rng.random(40) < 0.6, rng.integers(1, 4, 40)
    data = stats.CensoredData.right_censored(times.repeat(counts), ~events.repeat(counts))
    at = np.linspace(0, times.max(), 23)
    assert_allclose(kaplan_meier(times, events, counts, at), stats.ecdf(data).sf.evaluate(at))


def test_coarse_times_give_the_life_table_risk():
    """With 30% failing each year, an event's exposure is half a year, not a whole one."""
    years = np.random.default_rng(0).geometric(0.3, 20_000)
    response = read_times(pd.DataFrame({"time": years.clip(max=4), "event": years <= 4}))
    family, (times, events) = Survival.learn(response), response.values.T
    hazard = events.sum() / family.at_risk(times, events).sum()
    assert_allclose(-np.expm1(-hazard), 0.3, atol=0.006)


def test_normal_scores_are_standard_even_with_ties_and_can_be_undone():
    rng = np.random.default_rng(0)
    claims = np.where(rng.random(5000) < 0.7, 0, rng.lognormal(size=5000))
    knots = learn_knots(claims, np.ones(5000))
    scores, variances = scores_of(knots, claims)
    assert_allclose([scores.mean(), np.mean(scores**2 + variances)], [0, 1], atol=0.02)
    assert_allclose(numbers_of(knots, scores), claims, atol=1e-9)


def test_the_density_of_ranked_numbers_integrates_to_one():
    y = np.random.default_rng(0).lognormal(size=2000)
    family = Normal.learn(read_numbers(y), ranked=True)
    grid = np.geomspace(y.min(), y.max(), 50_000)
    logs = log_density(family, np.column_stack([grid, 0 * grid + 1]), np.array([0.4, 0.6]), None)
    assert_allclose(trapezoid(np.exp(logs), grid), 1, atol=2e-3)
