"""The training rows as the sampled lists see them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..data.bitsets import transpose
from .draws import Posterior
from .predictions import Ensemble, distinct_rows


class Kinds(NamedTuple):
    """The kinds of training row that differ in their class or in an ensemble's antecedents."""

    patterns: np.ndarray  # (kind, word): the antecedents that it matches, as bits
    codes: np.ndarray
    weights: np.ndarray

    def mean(self, ensemble: Ensemble, figures: Callable[[int], np.ndarray]) -> np.ndarray:
        """`Ensemble.mean` as (kind, figure), where the figures depend on the kind's class code."""
        parts = [
            ensemble.mean(self.patterns[self.codes == code], figures(code))
            for code in np.unique(self.codes).tolist()
        ]
        means = np.empty((len(self.codes), parts[0].shape[1]))
        means[np.argsort(self.codes, kind="stable")] = np.concatenate(parts)
        return means


def training_kinds(posterior: Posterior, ensemble: Ensemble) -> tuple[Kinds, np.ndarray]:
    """The kinds of training row, in an order of their own, and the kind of each row."""
    bits, codes, weights = posterior.training
    n_classes = len(posterior.classes)
    patterns, groups = distinct_rows(bits, len(codes), ensemble.used)
    kinds, kind_of_row = np.unique(groups * n_classes + codes, return_inverse=True)
    groups, codes = np.divmod(kinds, n_classes)
    return Kinds(patterns[groups], codes, np.bincount(kind_of_row, weights)), kind_of_row


def rule_counts(posterior: Posterior, ensemble: Ensemble) -> np.ndarray:
    """The weight of each class under each rule of each draw, in the shape of `ensemble.theta`."""
    bits, codes, weights = posterior.training
    return ensemble.counts(transpose(bits, ensemble.used), codes, len(posterior.classes), weights)
