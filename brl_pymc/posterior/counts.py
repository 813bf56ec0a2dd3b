"""The training rows that each sampled rule decides, with which theta can be summed out."""

import numpy as np

from ..rules.counting import Strata, transposed
from .draws import Posterior
from .predictions import Ensemble


def rule_counts(posterior: Posterior, ensemble: Ensemble) -> np.ndarray:
    """The weight of each class under each rule of each draw, in the shape of `ensemble.theta`."""
    bits, strata = posterior.training.bits, Strata.of(posterior.labels)
    counts = np.zeros(ensemble.theta.shape)
    for rules, of_draw in zip(ensemble.lists, counts, strict=True):
        matched = np.vstack([bits[ensemble.used[rules[rules >= 0]]], strata.everyone])
        reached = transposed(np.bitwise_or.accumulate(matched, axis=0))
        running = strata.overlaps(strata.everyone, reached).T
        of_draw[: len(running)] = np.diff(running, axis=0, prepend=0)
    return counts
