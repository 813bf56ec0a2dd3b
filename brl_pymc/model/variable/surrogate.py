"""A parabola for each row in place of the model's log density, as a function of the row values.

It is fitted at a reference that warm-up chooses, and at the present values of the other variables.
It never depends on the variable's own present value, so moves under it can be reversible.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .density import Density, Point

# Where the density is no parabola, a row's curvature is at least this times its squared slope.
# A flat or convex stretch would otherwise promise a few rows a gain without bound.
_LEAST_CURVATURE = 0.15


class Surrogate(NamedTuple):
    centre: np.ndarray  # (row,)
    slope: np.ndarray
    curvature: np.ndarray

    def __call__(self, rows: np.ndarray) -> float:
        away = rows - self.centre
        return float(away @ (self.slope - self.curvature / 2 * away))

    def gradient(self, rows: np.ndarray | float) -> np.ndarray:
        return self.slope - self.curvature * (rows - self.centre)


@dataclass
class Reference:
    """Where the parabolas are fitted: from the gradients at `centre` plus and minus `reach`."""

    centre: np.ndarray
    reach: np.ndarray  # of mixed signs, or a likelihood that ignores a common shift would seem flat
    own: Point  # stand-ins for the variable's parts, on which the rest of a model may depend too
    least_curvature: float = _LEAST_CURVATURE

    def fit(self, density: Density, point: Point, name: str, stretch: float = 1.0) -> Surrogate:
        reach = stretch * self.reach
        above = density({**point, **self.own, name: self.centre + reach}, name).gradient
        below = density({**point, **self.own, name: self.centre - reach}, name).gradient
        slope, curvature = (above + below) / 2, (below - above) / (2 * reach)
        if not np.isfinite(slope @ curvature):
            known = np.isfinite(slope * curvature)
            slope, curvature = np.where(known, slope, 0), np.where(known, curvature, 0)
        return Surrogate(self.centre, slope, np.maximum(curvature, self.least_curvature * slope**2))

    def settle(self, density: Density, point: Point, name: str) -> None:
        """Give up the least curvature if the density is a parabola already."""
        self.least_curvature = 0.0
        near, far = (self.fit(density, point, name, stretch).curvature for stretch in (1, 3))
        if np.abs(near - far).sum() >= 1e-6 * near.sum():
            self.least_curvature = _LEAST_CURVATURE
