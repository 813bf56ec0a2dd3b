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
    has_power: bool  # whether a large p-value would mean anything


def rows_needed(sizes: tuple[int, ...], pair: tuple[int, int], given: Scope) -> int:
    """The rows that a test needs, by the degrees of freedom of a table with no empty margin."""
    return MIN_ROWS_PER_DEGREE * (sizes[pair[0]] - 1) * (sizes[pair[1]] - 1) * cells(given, sizes)


def independence(sample: Sample, pair: tuple[int, int], given: Scope, kind: Statistic) -> Evidence:
    """G-squared or chi-squared, on the rows that have all the nodes; NaN for a huge table.

    Each combination of the given states adds (r_A - 1)(r_B - 1) degrees of freedom, counting only
    the states that occur with it. Counting the others would make strong inputs look independent.
    """
    if cells((*given, *pair), sample.sizes) > MAX_TEST_CELLS:
        return Evidence(pair, given, np.nan, 0, np.nan, np.nan, has_power=False)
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
    free = [np.maximum((margin > 0).sum(axis=(0, 1)) - 1, 0) for margin in (first, second)]
    degrees, rows = int((free[0] * free[1]).sum()), float(totals.sum())
    p_value = float(chdtrc(degrees, statistic)) if degrees else np.nan
    has_power = degrees > 0 and rows >= rows_needed(sample.sizes, pair, given)
    return Evidence(pair, given, statistic, degrees, p_value, rows, has_power)
