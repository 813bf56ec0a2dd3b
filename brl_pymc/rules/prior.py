"""The prior's parameters, its fixed constants, and the distributions of length and cardinality."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

# The columns' chances are Dirichlet with this total, so a column in use is cheaper than a new one.
COLUMN_CONCENTRATION = 10.0
# Over all conjunctions, most rules would otherwise decide no row, or next to none.
FEWEST_ROWS = 3.0
MEAN_LENGTH = 9.0
MEDIAN_TOTAL_ALPHA = 4.0
# Log alpha is normal: a part that the classes share, and a part for each.
SHARED_SD, OWN_SD = 1.0, 0.7
# The names under which a model stores the centres of the hyperpriors.
CENTRES = {"expected_length": "mean_length", "alpha": "median_alpha"}


class Around(NamedTuple):
    """In place of a parameter, the centre of its hyperprior.

    The rate of the length is exponential with this mean, and alpha log-normal with this median.
    """

    centre: Any


class Priors(NamedTuple):
    """The three parameters of the paper's prior."""

    expected_length: float
    expected_cardinality: float
    alpha: np.ndarray  # (class,)
    random_length: bool = False  # then `expected_length` is the centre of a hyperprior
    random_alpha: bool = False


def log_lengths(lengths: Any, rate: Any, geometric: bool, xp: Any = np) -> Any:
    """Poisson log probabilities; geometric ones if the rate is exponential with mean `rate`.

    With `xp=pytensor.tensor` the rate may be symbolic, so the PyMC model reads the same formulas.
    """
    if geometric:
        return lengths * xp.log(rate) - (lengths + 1) * xp.log1p(rate)
    return lengths * xp.log(rate) - rate - gammaln(lengths + 1)


def truncated(log_weights: Any, xp: Any = np) -> Any:
    """Log weights as log probabilities, where only these values can occur."""
    shifted = log_weights - xp.max(log_weights)
    return shifted - xp.log(xp.sum(xp.exp(shifted)))


def log_cardinalities(values: np.ndarray, rate: Any, xp: Any = np) -> Any:
    """Log probabilities of a Poisson count that can only take these values."""
    weights = log_lengths(values, rate, False, xp)
    return truncated(weights, xp) if len(values) else weights


def log_alpha_density(log_ratios: Any, xp: Any = np) -> Any:
    """The hyperprior's log density of log alpha (..., class), given log(alpha / its median)."""
    n_classes = log_ratios.shape[-1]
    along = OWN_SD**2 + n_classes * SHARED_SD**2
    squares = (log_ratios**2).sum(axis=-1) - SHARED_SD**2 / along * log_ratios.sum(axis=-1) ** 2
    log_determinant = (n_classes - 1) * np.log(OWN_SD**2) + xp.log(along)
    return -(squares / OWN_SD**2 + log_determinant + n_classes * np.log(2 * np.pi)) / 2
