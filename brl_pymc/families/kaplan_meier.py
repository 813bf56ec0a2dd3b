"""The Kaplan-Meier estimate of survival."""

from typing import Any

import numpy as np


def kaplan_meier(times: np.ndarray, events: np.ndarray, weights: np.ndarray, at: Any) -> np.ndarray:
    """The share with no event by each time `at`; NaN past the last row, unless none is left."""
    distinct, place = np.unique(times, return_inverse=True)
    at_risk = np.bincount(place, weights)[::-1].cumsum()[::-1]
    survival = np.append(1, np.cumprod(1 - np.bincount(place, weights * events) / at_risk))
    known = (np.asarray(at) <= distinct[-1]) | (survival[-1] <= 0)
    return np.where(known, survival[np.searchsorted(distinct, at, "right")], np.nan)
