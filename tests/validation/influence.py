"""A row's influence on a score is the score's derivative in the log of the row's weight."""

import numpy as np
from numpy.testing import assert_allclose


def scores_of(outcome, predicted, weights):
    return {name: score.value for name, score in outcome.all_scores(predicted, weights)}


def assert_influence_is_the_derivative(outcome, predicted, weights):
    steps = 1 + 1e-4 * np.eye(len(weights))
    up, down = ([scores_of(outcome, predicted, weights * s**k) for s in steps] for k in (1, -1))
    for name, score in outcome.all_scores(predicted, weights):
        slopes = [(high[name] - low[name]) / 2e-4 for high, low in zip(up, down, strict=True)]
        assert_allclose(score.influence, slopes, atol=1e-5, rtol=1e-3, err_msg=name)
