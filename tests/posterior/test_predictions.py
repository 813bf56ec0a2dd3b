import numpy as np
import pytest
from scipy.stats import beta

from brl_pymc import posterior_intervals, posterior_probabilities
from brl_pymc.data.bitsets import pack
from brl_pymc.posterior.predictions import Ensemble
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


@pytest.mark.parametrize("longest", [0, 1, 9, 300])
def test_means_blocks_and_counts_agree_with_applying_each_list(longest):
    rng = np.random.default_rng(0)
    matches = rng.random((2100, 300)) < 1 / (longest + 2)
    lists = np.array([rng.permutation(300)[:longest] for _ in range(40)])
    lists[1:][np.arange(longest) >= rng.integers(longest + 1, size=(39, 1))] = -1
    theta = rng.random((40, longest + 1, 3))
    ensemble = Ensemble(np.arange(300), None, np.arange(300)[:, None], lists, theta, None)
    always = np.ones((len(matches), 1), bool)
    positions = np.array([np.hstack([matches[:, d[d >= 0]], always]).argmax(1) for d in lists])
    drawn = theta[np.arange(40)[:, None], positions]
    assert np.allclose(ensemble.mean(pack(matches), theta), drawn.mean(axis=0))
    blocks = list(ensemble.blocks(pack(matches.T), len(matches)))
    assert all(np.array_equal(block, drawn[:, rows]) for rows, block in blocks)
    assert sum(block.shape[1] for _, block in blocks) == len(matches)
    groups, weights = rng.integers(3, size=len(matches)), rng.integers(1, 9, len(matches))
    expected = np.zeros(theta.shape)
    np.add.at(expected, (np.arange(40)[:, None], positions, groups), np.tile(weights, (40, 1)))
    assert np.array_equal(ensemble.counts(pack(matches), groups, 3, weights), expected)
