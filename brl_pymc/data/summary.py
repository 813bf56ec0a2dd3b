"""A column's training values in a few round figures, none of which is one person's."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from .tally import tally

COMMON = 5  # a value that so many rows share points at none of them

_BINS = 10
_TAIL = 0.05


@dataclass(frozen=True)
class Extent:
    """The numbers from `low` to `high`, less those nearer to zero than `least` but for zero.

    `share_outside` is of the training values that are not zero.
    """

    low: float
    high: float
    least: float
    share_outside: float

    def excludes(self, values: np.ndarray, small_too: bool = True) -> np.ndarray:
        """Which values lie outside. Missing and infinite ones do not."""
        sizes, beyond = np.abs(values), (values < self.low) | (values > self.high)
        if small_too:
            beyond |= (sizes < self.least) & (sizes > 0)
        return beyond & (sizes < np.inf)


@dataclass(frozen=True)
class Summary:
    """How a column's training values were spread.

    Attributes
    ----------
    rows : float
        The training rows. With weights, a row of the least weight counts as one.
    missing : float
        The share of the rows that had no value.
    shares : tuple of float
        Of the rows with a value, the share in each level or, for numbers and dates, in each
        bin. What they lack of 1 was in levels that the model has forgotten.
    cuts : tuple of float
        Round values near the deciles. A value's bin is the number of cuts that it exceeds.
    extents : tuple of Extent
        For numbers, wide margins around all the values and around most of them.
    unsigned, binary : bool
        For numbers, whether none was below zero, and whether all were 0 or 1.
    """

    rows: float
    missing: float
    shares: tuple[float, ...] = ()
    cuts: tuple[float, ...] = ()
    extents: tuple[Extent, ...] = ()
    unsigned: bool = False
    binary: bool = False

    @cached_property
    def usual(self) -> Extent:
        """The numbers that no extent excludes."""
        lows, highs, leasts = zip(*((e.low, e.high, e.least) for e in self.extents), strict=True)
        return Extent(max(lows), min(highs), max(leasts), 0.0)

    def to_dict(self) -> dict[str, Any]:
        """The summary in JSON types."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        """The summary that `to_dict` described."""
        extents = tuple(Extent(**extent) for extent in state["extents"])
        shares, cuts = tuple(state["shares"]), tuple(state["cuts"])
        parts: dict[str, Any] = {"shares": shares, "cuts": cuts, "extents": extents}
        return cls(**state | parts)


def summarize_levels(
    codes: np.ndarray, weights: np.ndarray | None, n_levels: int, ordered: bool
) -> tuple[Summary, float | None]:
    """The summary of encoded levels, and the middle one if they are ordered, else the commonest."""
    totals = np.bincount(np.fmin(codes, n_levels).astype(np.intp), weights, n_levels + 1)
    rows, missing = _rows(codes, weights), float(totals[-1] / totals.sum())
    if missing == 1:
        return Summary(rows, missing, (0.0,) * n_levels), None
    shares = totals[:-1] / totals[:-1].sum()
    typical = np.searchsorted(shares.cumsum(), 0.5) if ordered else shares.argmax()
    return Summary(rows, missing, tuple(shares.tolist())), float(typical)


def summarize_numbers(
    values: np.ndarray, weights: np.ndarray | None, with_extents: bool
) -> tuple[Summary, float | None]:
    """The summary of numbers or dates, and their rounded median."""
    rows, gaps = _rows(values, weights), np.isnan(values)
    missing = float(
        np.count_nonzero(gaps) / len(gaps)
        if weights is None
        else weights[gaps].sum() / weights.sum()
    )
    distinct, totals = tally(values, weights)
    unsigned, finite = with_extents and not (distinct < 0).any(), np.abs(distinct) < 1e300
    distinct, totals = distinct[finite], totals[finite]
    if not len(distinct):
        return Summary(rows, missing), None
    below = np.append(0, totals.cumsum()) / totals.sum()
    places = np.searchsorted(below, np.arange(1, _BINS) / _BINS - 1e-12) - 1
    first, low, high, last = distinct[places[[0, 2, -3, -1]]].tolist()
    digits = _digits((high - low) or (last - first), first)
    if distinct[0] % 1 == 0 and not (distinct % 1).any():
        digits = min(digits, 0)
    deciles = [
        value if total >= COMMON else round(value, digits)
        for value, total in zip(distinct[places].tolist(), totals[places].tolist(), strict=True)
    ]
    cuts = sorted({cut for cut in deciles if distinct[0] <= cut < distinct[-1]})
    edges = [0, *below[np.searchsorted(distinct, cuts, side="right")], 1]
    extents = _extents(distinct, totals) if with_extents else ()
    binary = unsigned and distinct.tolist() == [0, 1]
    shares = tuple(np.diff(edges).tolist())
    summary = Summary(rows, missing, shares, tuple(cuts), extents, unsigned, binary)
    return summary, deciles[_BINS // 2 - 1]


def _rows(values: np.ndarray, weights: np.ndarray | None) -> float:
    return float(len(values) if weights is None else weights.sum() / weights.min())


def _digits(spread: float, fallback: float) -> int:
    """The decimal places that keep about two digits of the spread."""
    return 1 - math.floor(math.log10(spread or abs(fallback) or 1))


def _extents(distinct: np.ndarray, totals: np.ndarray) -> tuple[Extent, ...]:
    """Both leave room for drift, such as next year's year, and none for another unit."""
    sizes = np.sort(np.abs(distinct[distinct != 0]), kind="stable")
    if not len(sizes):
        return ()
    low, high = float(distinct[0]), float(distinct[-1])
    margin = max((high - low) / 4, float(sizes[-1]) / 10)
    digits = _digits(margin, 0)
    whole = round(low - margin, digits), round(high + margin, digits), _rough(sizes[0] / 4)
    tail = int(_TAIL * len(sizes))
    large = _rough(4 * sizes[-1 - tail])
    most = -large, large, _rough(sizes[tail] / 2)
    outside = totals[Extent(*most, 0.0).excludes(distinct)].sum() / totals[distinct != 0].sum()
    return Extent(*whole, 0.0), Extent(*most, float(outside))


def _rough(value: float) -> float:
    return float(f"{value:.0e}")
