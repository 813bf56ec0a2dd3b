"""Weights that let the rows whose outcome at a horizon is known stand in for censored ones."""

import numpy as np

from .scores import BLANK, Score

_TINY = 1e-300


class Censoring:
    """Inverse probability of censoring weights, from the Kaplan-Meier curve of the censoring.

    Attributes
    ----------
    weights : ndarray
        0 for a row that was censored before the horizon. Its weight passes to the rows that were
        followed for longer, so a weighted share of events is the Kaplan-Meier risk.
    is_known : bool
        Whether any row was left to take the weight of each censored one.
    """

    def __init__(self, order: np.ndarray, censored: np.ndarray, weights: np.ndarray) -> None:
        """`order` numbers the rows by time, with an event before a censoring at the same time."""
        self._order, self._censored, self._given = order, censored, weights
        lost = np.bincount(order, weights * censored)
        at_risk = np.bincount(order, weights)[::-1].cumsum()[::-1]
        left = np.append(at_risk[1:], 0)
        self.is_known = bool(at_risk[0] > 0 and left[lost > 0].all())
        self._hazards, self._left = lost / np.maximum(at_risk, _TINY), np.maximum(left, _TINY)
        followed = np.cumprod(np.where(left > 0, 1 - self._hazards, 1))
        self.weights = weights * ~censored / followed[order] * self.is_known

    def allowed_for(self, score: Score) -> Score:
        """A score of the weighted rows, with the influence that rows have through the weights."""
        if score.influence is None or not self.is_known:
            return BLANK
        terms = np.bincount(self._order, score.influence)
        pull = np.append(terms[:0:-1].cumsum()[::-1], 0) / self._left
        through = self._censored * pull[self._order] - (pull * self._hazards).cumsum()[self._order]
        return score._replace(influence=score.influence + self._given * through)
