import numpy as np
from scipy.stats import beta

from brl_pymc import posterior_intervals, posterior_probabilities
from tests.small_posterior import LISTS, X, counts, deciding, exact, sampled


def shapes():
    """The Beta posterior of each row's probability under each list, as (list, row, 2)."""
    cells = [[(*rules, -1).index(rule) for rule in deciding(rules)] for rules in LISTS]
    return np.array([counts(rules)[cell] + 1 for rules, cell in zip(LISTS, cells, strict=True)])


def test_the_average_and_its_intervals_agree_with_enumeration():
    no, yes = np.moveaxis(shapes(), -1, 0)
    mean = posterior_probabilities(sampled(), X)
    assert np.allclose(mean[:, 1], exact() @ (yes / (yes + no)), atol=0.025)
    assert np.allclose(mean.sum(axis=1), 1)
    low, high = posterior_intervals(sampled(), X)[:, 1].T
    assert np.allclose(exact() @ beta.cdf(low, yes, no), 0.025, atol=0.015)
    assert np.allclose(exact() @ beta.cdf(high, yes, no), 0.975, atol=0.015)


def test_a_row_gets_the_same_answer_in_any_company():
    together = posterior_probabilities(sampled(), X)
    assert np.allclose(posterior_probabilities(sampled(), X.iloc[[7]]), together[[7]])
    assert posterior_probabilities(sampled(), X.head(0)).shape == (0, 2)
