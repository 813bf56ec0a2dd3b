"""The regressions of outcomes on predictions that give calibration slopes and intercepts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

_NEWTON_STEPS = 50

type _Curve = Callable[[np.ndarray], np.ndarray]


class Link(NamedTuple):
    """A canonical link: the cumulant and the mean of a linear predictor, and a mean's variance."""

    cumulant: _Curve
    mean: _Curve
    variance: _Curve


LOGIT = Link(lambda odds: -log_expit(-odds), expit, lambda risks: risks * (1 - risks))
LOG = Link(lambda logs: np.exp(logs.clip(max=300)), np.exp, lambda rates: rates)


class Coefficient(NamedTuple):
    """A row's influence on the `value` is its `pull` times its outcome less its fitted `mean`."""

    value: float
    means: np.ndarray
    pull: np.ndarray


def last_coefficient(
    link: Link, inputs: np.ndarray, offset: np.ndarray, events: np.ndarray, sizes: np.ndarray
) -> Coefficient | None:
    """Regress `events` among `sizes` on `inputs` (input, row); None if no fit is best.

    This is Newton's method, since scikit-learn's regressions take no offset.
    """

    def fit(coefficients: np.ndarray) -> float:
        linear = offset + coefficients @ inputs
        return float(events @ linear - sizes @ link.cumulant(linear))

    coefficients = np.zeros(len(inputs))
    best = fit(coefficients)
    for _ in range(_NEWTON_STEPS):
        means = link.mean(offset + coefficients @ inputs)
        inverse = np.linalg.pinv((inputs * (sizes * link.variance(means))) @ inputs.T)
        step = inverse @ (inputs @ (events - sizes * means))
        if np.abs(step).max() < 1e-7 * (1 + np.abs(coefficients).max()):
            return Coefficient(float(coefficients[-1] + step[-1]), means, inverse[-1] @ inputs)
        while (new := fit(coefficients + step)) < best - 1e-12 * abs(best):
            step /= 2
        coefficients, best = coefficients + step, new
    return None
