"""What a printed list should predict, as statistics of rows that add up over a rule's rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

# How a cell is scored: each is a log likelihood at the cell's best value, less a constant.
SHARES = 0  # (weight, weight of each class but the last): the sum of s log(s / weight)
RATE = 1  # (exposure, events): events log(events / exposure)
MEAN = 2  # (weight, weight x mean in standard deviations of the noise): s ** 2 / (2 weight)


class Objective(NamedTuple):
    """The posterior's predictions for some rows.

    A cell's value, which constraints order, is its second statistic over its first.
    """

    statistics: np.ndarray  # (row, statistic)
    score: int
    noise: float  # the loss in nats over all rows that even the posterior is left with
    rows: float  # how many rows they stand for

    def scores(self, sums: np.ndarray) -> np.ndarray:
        """The score of cells with these statistics (..., statistic)."""
        weights, parts = sums[..., :1], sums[..., 1:]
        if self.score == MEAN:
            return (parts**2 / (2 * weights))[..., 0]
        if self.score == SHARES:
            rest = np.maximum(weights - parts.sum(axis=-1, keepdims=True), 0)
            parts = np.concatenate([parts, rest], axis=-1)
        return xlogy(parts, parts / weights).sum(axis=-1)

    @property
    def signal(self) -> float:
        """The nats that the posterior gains over one prediction for all rows."""
        whole = self.scores(self.statistics.sum(axis=0))
        return max(float(self.scores(self.statistics).sum() - whole), 0.0)

    @property
    def uncertainty(self) -> float:
        """The share of the loss that no list can remove: 0 for exact logic, 1 for pure noise."""
        return self.noise / max(self.noise + self.signal, 1e-300)

    @property
    def variance(self) -> tuple[float, float, float]:
        """That of one row's outcome, as the coefficients of 1, the value and its square."""
        if self.score == RATE:
            return 0.0, float(self.rows / self.statistics[:, 0].sum()), 0.0
        return (1.0, 0.0, 0.0) if self.score == MEAN else (0.0, 1.0, -1.0)

    @property
    def curvature(self) -> float:
        """The nats that a unit of weight loses, on average, to a squared error of 1 in value."""
        weights, parts = self.statistics[:, :2].T
        spread = weights @ (parts / weights - parts.sum() / weights.sum()) ** 2
        return self.signal / spread if spread > 0 else 1.0
