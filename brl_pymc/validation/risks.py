"""Scores and curves of predicted risks against events that did or did not happen."""

import numpy as np
import pandas as pd
from scipy.special import logit

from .regression import LOGIT, last_coefficient
from .scores import BLANK, Score

THRESHOLDS = np.r_[1:10, 10:1000:10] / 1000
_SPREAD_EDGES = np.arange(201) / 200
_NEAR_CERTAIN = 1e-12


class Risks:
    """Rows pooled by their predicted risk, of which a list has only a few."""

    def __init__(self, risks: np.ndarray, events: np.ndarray, weights: np.ndarray) -> None:
        places, distinct = pd.factorize(risks, sort=True)
        self._risks, self._places, self._events, self._weights = distinct, places, events, weights
        cells = np.bincount(2 * places + events, weights, 2 * len(distinct))
        self._without, self._with = np.ascontiguousarray(cells.reshape(-1, 2).T)
        self._has_both = bool(self._with.any() and self._without.any())

    def auc(self) -> Score:
        """The area under the ROC curve. Its influence is that of DeLong's placement values."""
        if not self._has_both:
            return BLANK
        cases, controls = self._with / self._with.sum(), self._without / self._without.sum()
        beats, beaten = controls.cumsum() - controls / 2, 1 - cases.cumsum() + cases / 2
        value = float(np.clip(cases @ beats, 0, 1))
        terms = self._by_row(
            (beaten - value) / self._without.sum(), (beats - value) / self._with.sum()
        )
        rarer = self._events == (2 * np.count_nonzero(self._events) < len(self._events))
        return Score(value, terms, "share", self._weights * rarer)

    def calibration_slope(self) -> Score:
        """The slope of a logistic regression of the events on the predicted log odds."""
        if not self._has_both:
            return BLANK
        odds = self._log_odds()
        cases, controls = odds[self._with > 0], odds[self._without > 0]
        if cases[0] >= controls[-1] or controls[0] >= cases[-1]:
            return BLANK  # the risks are all one, or separate the rows, so no slope is best
        return self._last_coefficient(np.array([np.ones(len(odds)), odds - odds.mean()]), 0 * odds)

    def calibration_intercept(self) -> Score:
        """What must be added to all the log odds for the mean risk to be right."""
        if not self._has_both:
            return BLANK
        return self._last_coefficient(np.ones((1, len(self._risks))), self._log_odds())

    def net_benefit(self) -> pd.DataFrame:
        """True less weighted false positives a row, from acting at each threshold or on all."""
        total, odds = self._with.sum() + self._without.sum(), THRESHOLDS / (1 - THRESHOLDS)
        first = np.searchsorted(self._risks, THRESHOLDS)
        true, false = (
            np.r_[w[::-1].cumsum()[::-1], 0] / total for w in (self._with, self._without)
        )
        curves = {"model": true[first] - odds * false[first], "all": true[0] - odds * false[0]}
        return pd.DataFrame(curves, pd.Index(THRESHOLDS, name="threshold")).assign(none=0.0)

    def spread(self) -> pd.DataFrame:
        """The share of the rows with and without the event in each bin of predicted risk."""
        shares = {
            name: np.histogram(self._risks.clip(0, 1), _SPREAD_EDGES, weights=w)[0] / (w.sum() or 1)
            for name, w in {"with": self._with, "without": self._without}.items()
        }
        return pd.DataFrame(shares, pd.Index(_SPREAD_EDGES[:-1], name="risk_from"))

    def _log_odds(self) -> np.ndarray:
        return logit(self._risks.clip(_NEAR_CERTAIN, 1 - _NEAR_CERTAIN))

    def _by_row(self, without: np.ndarray, with_event: np.ndarray) -> np.ndarray:
        cells = np.column_stack([without, with_event]).ravel()
        return self._weights * cells[2 * self._places + self._events]

    def _last_coefficient(self, inputs: np.ndarray, offset: np.ndarray) -> Score:
        found = last_coefficient(LOGIT, inputs, offset, self._with, self._with + self._without)
        if found is None:
            return BLANK
        value, risks, pull = found
        return Score(value, self._by_row(-risks * pull, (1 - risks) * pull))
