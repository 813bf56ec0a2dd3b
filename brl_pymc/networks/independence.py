"""Tests of conditional independence in contingency tables."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from .counts import Sample
from .plan import Scope, cells

type Statistic = Literal["g2", "chi2"]

MIN_ROWS_PER_DEGREE = 5
MAX_TEST_CELLS = 1_000_000


@dataclass(frozen=True)
class Evidence:
    """One test of whether two nodes are independent given others."""

    pair: tuple[int, int]
    given: Scope
    statistic: float
    degrees: int
    p_value: float
    rows: float

    @property
    def has_power(self) -> bool:
        """Whether there were enough rows for a large p-value to mean anything."""
        return self.rows >= MIN_ROWS_PER_DEGREE * self.degrees and not np.isnan(self.p_value)


def degrees_of_freedom(sizes: tuple[int, ...], pair: tuple[int, int], given: Scope) -> int:
    """(r_A - 1)(r_B - 1) for each combination of the given states."""
    return (sizes[pair[0]] - 1) * (sizes[pair[1]] - 1) * cells(given, sizes)


def independence(sample: Sample, pair: tuple[int, int], given: Scope, kind: Statistic) -> Evidence:
    """G-squared or chi-squared, on the rows that have all the nodes; NaN for a huge table."""
    degrees = degrees_of_freedom(sample.sizes, pair, given)
    if cells((*given, *pair), sample.sizes) > MAX_TEST_CELLS:
        return Evidence(pair, given, np.nan, degrees, np.nan, np.nan)
    observed = sample.counts((*pair, *given))
    first, second = observed.sum(axis=1, keepdims=True), observed.sum(axis=0, keepdims=True)
    totals = first.sum(axis=0, keepdims=True)
    expected = first * second / np.where(totals > 0, totals, 1)
    used = (observed if kind == "g2" else expected) > 0
    observed, expected = observed[used], expected[used]
    if kind == "g2":
        statistic = max(0.0, 2 * float(observed @ np.log(observed / expected)))
    else:
        statistic = float(((observed - expected) ** 2 / expected).sum())
    p_value = float(chdtrc(degrees, statistic))
    return Evidence(pair, given, statistic, degrees, p_value, float(totals.sum()))
