"""The draws of a list whose outcome belongs to one of the `families`, ready to predict with."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import xarray as xr

from ..data.bitsets import transpose
from ..data.responses import distinct_values
from ..families.normal import Normal
from .draws import Posterior
from .predictions import Ensemble
from .rule_means import rule_means

_DRAWS_LEFT_OUT = 250
_GROUP = "rule_means"


@dataclass(frozen=True, eq=False)
class FamilyDraws:
    """An ensemble whose theta is the family's, with each draw's shared parameters."""

    family: Any
    ensemble: Ensemble
    shared: np.ndarray  # (draw, parameter)
    of_numbers: np.ndarray | None  # from `rule_means`, where theta is of normal scores

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        ensemble = Ensemble.of(posterior)
        shared = posterior.shared.reshape(posterior.lengths.size, -1)[ensemble.draws]
        family, of_numbers = posterior.family, None
        if _GROUP in posterior.idata.children and not posterior.has_rows:
            of_numbers = posterior.idata[_GROUP]["moments"].values
        elif isinstance(family, Normal) and family.ranked:
            of_numbers = rule_means(family, ensemble, posterior.training)
        return cls(family, ensemble, shared, of_numbers)

    def store_in(self, idata: xr.DataTree) -> xr.DataTree:
        """Add to the draws what could not be found again without the training rows."""
        if self.of_numbers is not None:
            dims = "kept_draw", "position", "moment"
            idata[_GROUP] = xr.DataTree(xr.Dataset({"moments": (dims, self.of_numbers)}))
        return idata

    def showing(self, figures: np.ndarray) -> Ensemble:
        """The ensemble with other figures (draw, rule, figure) in place of theta."""
        return replace(self.ensemble, theta=np.ascontiguousarray(figures))

    def means(self) -> Ensemble:
        """Of each rule's mean, or its rate."""
        source = self.ensemble.theta if self.of_numbers is None else self.of_numbers
        return self.showing(source[..., :1])

    def moments(self) -> Ensemble:
        """Of the figures whose averages `variances` and `score_moments` take."""
        theta, means = self.ensemble.theta, self.means().theta[..., 0]
        gaps = means - np.median(means[:, 0])  # or squares could lose all their digits
        figures = [gaps, gaps**2, self.family.noise(theta, self.shared)]
        if self.of_numbers is not None:
            figures[2:] = self.of_numbers[..., 1], theta[..., 0], (theta**2).sum(axis=-1)
        return self.showing(np.stack(figures, axis=-1))

    def risks(self, times: Any) -> Ensemble:
        """Of each rule's risk by these times."""
        return self.showing(self.family.risks(self.ensemble.theta, self.shared, times))

    def left_out(self, patterns: np.ndarray, values: np.ndarray, figures: np.ndarray) -> Any:
        """Training rows' mean `figures` (draw, rule): with each row left out, and with it.

        Each draw is weighted by one over the likelihood that it gave the row, up to a cap
        (truncated importance sampling).
        """
        means = np.empty((2, len(values)))
        for rows, logs, drawn in self._likelihoods(patterns, values, figures):
            weights = np.exp(logs.min(axis=0) - logs)
            weights = np.minimum(weights, len(weights) ** 0.5 * weights.mean(axis=0))
            means[:, rows] = np.average(drawn, 0, weights), drawn.mean(axis=0)
        return means

    def _likelihoods(
        self, patterns: np.ndarray, values: np.ndarray, figures: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        some = slice(None, None, -(-len(figures) // _DRAWS_LEFT_OUT))
        both = np.dstack([self.ensemble.theta, figures])[some]
        ensemble = replace(self.ensemble, lists=self.ensemble.lists[some], theta=both)
        for rows, drawn in ensemble.blocks(transpose(patterns), len(patterns)):
            statistics = self.family.statistics(self.shared[some], *values[rows].T)
            logs = self.family.log_kernel(drawn[..., :-1], self.shared[some], *statistics)
            yield (
                rows,
                logs + log_rests(self.family, self.shared[some], values[rows]),
                drawn[..., -1],
            )


def log_rests(family: Any, shared: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`Family.log_rest` of some rows (row, 2) in each draw, as (draw, row)."""
    distinct, which = distinct_values(values)
    return np.array([family.log_rest(one, *distinct.T) for one in shared])[:, which]


def variances(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From averaged `moments`: the variance of outcomes about their means, and of the means."""
    return moments[..., 2], np.maximum(moments[..., 1] - moments[..., 0] ** 2, 0)


def score_moments(moments: np.ndarray) -> np.ndarray | None:
    """From averaged `moments`: the mean and sd (..., 2) of normal scores, if there are such."""
    if moments.shape[-1] == 3:
        return None
    return np.stack([moments[..., 3], np.sqrt(moments[..., 4] - moments[..., 3] ** 2)], axis=-1)
