"""What one more rule would do to the fit of a list, for many rules at once.

A rule's cell is the rows that it decides.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ..data.bitsets import transpose
from ..data.labels import Labels
from .capture import first_match
from .counting import joint_counts
from .grouped import GroupedRows, weight_digits
from .kernels import find_positions

_LONGEST_TABLE = 1 << 22
_COUNTS_AT_ONCE = 100_000


class Worth(NamedTuple):
    """A cell is worth `of_class` at each of its class counts, less `of_total` at their sum.

    Without tables, these are the log-gamma terms of the Dirichlet-multinomial with alpha 1.
    """

    of_class: np.ndarray | None = None
    of_total: np.ndarray | None = None


class Scores(NamedTuple):
    """Each is (parent, condition), for the rule that joins the two."""

    gain: np.ndarray  # in log likelihood, at the best position
    position: np.ndarray
    surprise: np.ndarray  # a chi-squared: how far its rows' labels are from the list's predictions


def best_positions(
    taken: np.ndarray, whole: np.ndarray, worth: Worth, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """The most that each new rule (i, j) adds to the worth of a list's cells, and where.

    The cells hold the counts `whole` (cell, class), of which the rule matches `taken`
    (i, cell, class, j). An earlier position must gain `margin` more than a later one.
    """
    n_lines, n_cells, n_classes, width = taken.shape
    gains, positions = np.empty((n_lines, width)), np.empty((n_lines, width), np.intp)
    taken, whole = np.ascontiguousarray(taken, np.int64), np.ascontiguousarray(whole, np.int64)
    scratch = np.empty(n_cells), np.empty(n_classes, np.int64)
    find_positions(taken, whole, *worth, margin, gains, positions, *scratch)
    return gains, positions


class Insertions:
    """Scores conjunctions of the conditions `bits` (condition, word) as additions to a list.

    The score is the Dirichlet-multinomial log likelihood with alpha 1. A rule that has fewer than
    `least_counts` rows of every class gets minus infinity.
    """

    def __init__(self, bits: np.ndarray, labels: Labels, least_counts: np.ndarray) -> None:
        self._patterns, self._conditions = transpose(bits), range(len(bits))
        self._codes, self._digits = labels.codes, weight_digits(labels.weights)
        self._least_counts = least_counts
        self._n_classes = n_classes = len(labels.classes)
        self._worth = Worth()
        if (size := labels.weights.sum() + n_classes) < _LONGEST_TABLE:
            log_factorials = gammaln(np.arange(size) + 1)
            self._worth = Worth(log_factorials, log_factorials[n_classes - 1 :])

    def set_list(self, rules: np.ndarray) -> None:
        """Take the list whose rules match the rows `rules` (rule, word)."""
        cells = first_match(rules, range(len(rules)), len(self._codes))
        groups, n_groups = cells * self._n_classes + self._codes, (len(rules) + 1) * self._n_classes
        self._rows = GroupedRows(self._patterns, groups, n_groups, self._digits)
        self.counts = self._rows.totals.reshape(-1, self._n_classes)
        self._shares = (self.counts.T.copy() + 0.5) / (self.counts + 0.5).sum(axis=1)
        self._spreads = self._shares * (1 - self._shares)

    def score(self, parents: np.ndarray) -> Scores:
        """Score each of `parents` (parent, member) joined to each condition."""
        # Every batch reads all the rows, which matters more than the cache if they are many.
        room = max(_COUNTS_AT_ONCE, self._rows.by_word.size)
        step = max(room // (self.counts.size * len(self._conditions)), 1)
        parts = [
            self._score(parents[start : start + step]) for start in range(0, len(parents), step)
        ]
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def gains(self, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gain and the position of each of `rules` (rule, member), whatever its support."""
        taken = self._rows.count(self._rows.joined(rules)).reshape(-1, *self.counts.shape, 1)
        gain, position = best_positions(taken, self.counts, self._worth, margin=-1e-9)
        return gain[:, 0] + lgamma(self._n_classes), position[:, 0]

    def _score(self, parents: np.ndarray) -> Scores:
        taken = joint_counts(self._rows, parents, self._conditions)
        taken = taken.reshape(len(parents), *self.counts.shape, -1)
        gain, position = best_positions(taken, self.counts, self._worth, margin=-1e-9)
        observed, sizes = taken.sum(axis=1), taken.sum(axis=2).astype(float)
        residuals, variances = observed - self._shares @ sizes, self._spreads @ sizes + 1
        surprise = (residuals**2 / variances).sum(axis=1)
        rare = (observed < self._least_counts[:, None]).all(axis=1)
        gain[rare] = surprise[rare] = -np.inf
        return Scores(gain + lgamma(self._n_classes), position, surprise)
