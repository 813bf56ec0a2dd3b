"""Normal scores: a rising map from numbers to the normal quantiles of their ranks.

The map is linear between knots, which are an array (3, knot): a number, and the lowest and the
highest score of its rows. Those two differ for a number that many rows share, such as a claim of 0.
Its rows stand for all the scores between, so they have a mean score and a variance about it.
"""

from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

NO_KNOTS = np.empty((3, 0))
_SHARED = 0.01  # of the rows
_STEP, _FARTHEST = 0.25, 5.0  # in scores


def learn_knots(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    numbers, which = np.unique(y, return_inverse=True)
    held = np.bincount(which, weights)
    above = held.cumsum() / held.sum()
    below = np.append(0, above[:-1])
    shared = (held >= _SHARED * held.sum()) & (held > 1)
    middle = ndtri((below + above) / 2)
    low, high = (ndtri(ends).clip(-_FARTHEST, _FARTHEST) for ends in (below, above))
    kept = np.diff(np.floor(middle / _STEP), prepend=-np.inf) > 0
    kept |= np.convolve(shared, np.ones(3))[1:-1] > 0  # so that no segment reaches into a tie
    kept[-1] = True
    return np.array([numbers, np.where(shared, low, middle), np.where(shared, high, middle)])[
        :, kept
    ]


def scores_of(knots: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each number's score, and the variance of the scores that it stands for."""
    numbers, low, high = knots
    tied, (means, variances) = high > low, np.array([low, 0 * low])
    means[tied], variances[tied] = _truncated_moments(low[tied], high[tied])
    knot, on_it = _knot_of(numbers, y)
    between = np.interp(y, numbers.repeat(2), knots[1:].T.ravel())
    return np.where(on_it, means[knot], between), np.where(on_it, variances[knot], 0.0)


def numbers_of(knots: np.ndarray, scores: Any) -> np.ndarray:
    """The inverse of `scores_of`, within the range of the knots."""
    return np.interp(scores, knots[1:].T.ravel(), knots[0].repeat(2))


def log_stretch(knots: np.ndarray, y: Any) -> np.ndarray:
    """The log of the map's slope; at a shared number, of the width of its scores."""
    numbers, low, high = knots
    knot, on_it = _knot_of(numbers, y)
    slopes = (low[1:] - high[:-1]) / np.diff(numbers)
    slope = slopes[np.searchsorted(numbers[1:-1], y)]
    return np.log(np.where(on_it & (high > low)[knot], (high - low)[knot], slope).clip(1e-300))


def _knot_of(numbers: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
    knot = np.searchsorted(numbers[:-1], y)
    return knot, numbers[knot] == y


def _truncated_moments(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a standard normal between these ends."""
    at_low, at_high = (np.exp(-(end**2) / 2) / np.sqrt(2 * np.pi) for end in (low, high))
    mass = ndtr(high) - ndtr(low)
    mean = (at_low - at_high) / mass
    return mean, 1 + (low * at_low - high * at_high) / mass - mean**2
