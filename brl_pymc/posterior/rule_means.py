"""The mean and the variance of each sampled rule's numbers, where its theta is of their scores.

Ranks keep long tails from earning rules, but a mean depends on just those tails. So a rule's
numbers get a Dirichlet process: its prior is what theta says of them, with the weight of two rows.
"""

import numpy as np

from ..data.bitsets import transpose
from ..families.normal import Normal
from ..families.ranks import numbers_of
from .draws import Training
from .predictions import Ensemble, distinct_rows

PRIOR_ROWS = 2.0
_NODES = 15


def rule_means(family: Normal, ensemble: Ensemble, training: Training) -> np.ndarray:
    """A draw of each rule's mean, and its numbers' expected variance, as (draw, rule, 2)."""
    bits, values, weights = training
    least, span = family.knots[0, 0], np.ptp(family.knots[0])
    shares, (n_draws, n_cells, _) = (values[:, 0] - least) / span, ensemble.theta.shape
    nodes, chances = np.polynomial.hermite_e.hermegauss(_NODES)
    scores = ensemble.theta[..., :1] + ensemble.theta[..., 1:] * nodes
    expected = (numbers_of(family.knots, scores) - least) / span
    sums = np.array([PRIOR_ROWS * expected**power @ chances / chances.sum() for power in range(3)])

    patterns, groups = distinct_rows(bits, len(weights), ensemble.used)
    of_groups = np.array([np.bincount(groups, weights * shares**power) for power in range(3)])
    for rows, positions in ensemble.positions(transpose(patterns), len(patterns)):
        cells = (positions + n_cells * np.arange(n_draws)[:, None]).ravel()
        for total, own in zip(sums, of_groups[:, rows], strict=True):
            total += np.bincount(cells, np.tile(own, n_draws), total.size).reshape(total.shape)

    mean = (sums[1] / sums[0]).clip(1e-12, 1 - 1e-12)
    variance = (sums[2] / sums[0] - mean**2).clip(1e-15 * mean * (1 - mean), mean * (1 - mean))
    # The beta distribution with the mean's two posterior moments, which stays within the range.
    size = mean * (1 - mean) * (sums[0] + 1) / variance - 1
    drawn = np.random.default_rng(0).beta(size * mean, size * (1 - mean))
    return np.dstack([least + span * drawn, span**2 * variance * sums[0] / (sums[0] + 1)])
