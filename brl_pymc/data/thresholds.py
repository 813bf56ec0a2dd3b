"""Where to cut a number, a date or an ordered column, at values that a person would write.

A value equal to a cut falls below it: the two sides are ``x <= cut`` and ``x > cut``.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .columns import Column

# A cut may move by this share of the narrowest bin to reach a rounder number.
_LEEWAY = 0.1
_LARGEST = 1e300


@dataclass(frozen=True, eq=False)
class Scale:
    """The distinct values of a column, in order. Gap i lies between values i and i + 1."""

    column: Column
    values: np.ndarray

    @classmethod
    def of(cls, column: Column, values: np.ndarray) -> Self:
        """The scale of distinct values in order. An infinity stands well beyond all others."""
        if len(values) and np.isinf(values[[0, -1]]).any():
            reach = 2 * min(np.abs(values[np.isfinite(values)]).max(initial=0), _LARGEST) + 1
            values = np.where(np.isinf(values), np.sign(values) * reach, values)
        return cls(column, values)

    def cut(self, gap: int, first: int, last: int) -> float:
        """The roundest cut in the gaps from `first` to `last`; of equals, the nearest to `gap`."""
        if self.column.kind == "ordered":
            return float(self.values[gap])
        low, high = self.values[first], self.values[last + 1]
        aim = float(self.values[gap] / 2 + self.values[gap + 1] / 2)
        roundings = _round_dates if self.column.kind == "date" else _round_numbers
        for cut in roundings(aim, max(abs(low), abs(high))):
            if low <= cut < high and not self._is_ambiguous(cut):
                return cut
        return float(self.values[gap])

    def _is_ambiguous(self, cut: float) -> bool:
        """Whether a float32 value prints as `cut` and yet lies above it."""
        above = self.values[np.searchsorted(self.values, cut, side="right")]
        return abs(cut) < 1e38 and above == float(np.float32(cut))

    def quantile_cuts(self, weights: np.ndarray, levels: ArrayLike) -> np.ndarray:
        """Distinct cuts near the given quantiles, for these weights of the values."""
        if len(self.values) < 2:
            return np.empty(0)
        levels = np.asarray(levels, dtype=float)
        below = np.cumsum(weights)[:-1] / weights.sum()
        widths = np.diff(levels, prepend=0, append=1)
        leeways = _LEEWAY * np.minimum(widths[:-1], widths[1:])
        gaps = np.searchsorted(below, levels - 1e-12).clip(max=len(below) - 1)
        firsts = np.minimum(np.searchsorted(below, levels - leeways), gaps)
        lasts = np.maximum(np.searchsorted(below, levels + leeways, side="right") - 1, gaps)
        return self.distinct(
            [self.cut(*window) for window in zip(gaps, firsts, lasts, strict=True)]
        )

    def distinct(self, cuts: ArrayLike) -> np.ndarray:
        """The cuts in order; of those in one gap, only the first given."""
        cuts = np.asarray(cuts, dtype=float)
        gaps = np.searchsorted(self.values, cuts, side="right")
        return cuts[np.unique(gaps, return_index=True)[1]]


def roundest(low: float, aim: float, high: float) -> float:
    """The roundest positive number from `low` to `high`, near `aim`; 0 if there is none."""
    found = (n for n in _round_numbers(aim, high) if n and low <= n <= high) if high else iter(())
    return next(found, float(aim))


def _round_numbers(aim: float, size: float) -> Iterator[float]:
    """Numbers on either side of `aim`, from the roundest to the least round."""
    yield 0.0
    top = math.floor(math.log10(size))
    for exponent in range(top, max(top - 16, -300), -1):
        for unit in (10, 5):
            steps = aim / unit / 10.0 ** (exponent - 1)
            for multiple in sorted(
                {math.floor(steps), math.ceil(steps)}, key=lambda m: abs(m - steps)
            ):
                yield float(f"{multiple * unit}e{exponent - 1}")


def _round_dates(aim: float, size: float) -> Iterator[float]:
    """The starts of the years, months, days and so on that lie on either side of `aim`."""
    moment = np.datetime64(round(aim * 86_400_000), "ms")
    for unit in "YMDhms":
        start = moment.astype(f"datetime64[{unit}]")
        for bound in (start, start + np.timedelta64(1, unit)):  # type: ignore[call-overload]
            yield float((bound - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
