"""Counting the distinct values of a column of numbers."""

import numpy as np
import pandas as pd

_FIRST_LOOK = 2_000


def tally(values: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, without NaN, and the weight or number of the rows of each."""
    totals: np.ndarray
    first = values[:_FIRST_LOOK]
    if weights is None and (len(first) == len(values) or 2 * len(pd.unique(first)) > len(first)):
        distinct, totals = np.unique(values, return_counts=True)
    else:  # hashing is quicker than sorting where values repeat
        places, distinct = _factorize(values)
        totals, order = np.bincount(places, weights, len(distinct)), np.argsort(distinct)
        distinct, totals = distinct[order], totals[order]
    kept = (totals > 0) & ~np.isnan(distinct)
    return distinct[kept], totals[kept]


def _factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among some values. Small whole numbers are their own places."""
    with np.errstate(invalid="ignore"):
        if (values[:100].astype(np.uint8) == values[:100]).all():
            places = values.astype(np.uint8)
            if (places == values).all():
                return places, np.arange(256.0)
    places, distinct = pd.factorize(values)
    places += 1
    return places, np.append(np.nan, distinct)
