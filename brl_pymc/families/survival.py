"""Right-censored times: each rule multiplies a shared baseline hazard by its own ratio.

The baseline is constant between knots, which stand at quantiles of the event times. The ratios are
gamma with mean 1 and a shared shape, so a row counts as a Poisson one whose exposure is its
cumulative baseline hazard.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ..data.responses import Response
from ..data.thresholds import roundest
from .kaplan_meier import kaplan_meier
from .special import TINY, log, log_gamma

_MOST_PARTS, _EVENTS_IN_PART = 12, 12
_FEWEST_IN_TAIL = 3
_COARSE = 0.02  # of all events, at one time
_LEAST_SURVIVAL = 0.01  # so that a hazard stays finite where no row is left
_HAZARD_SD = 2.5  # of a log baseline hazard, about the log of the crude rate


class Survival(NamedTuple):
    knots: np.ndarray  # from 0 to the longest follow-up
    rate: float  # events over time at risk, of all rows
    horizon: float  # a round time by which many events have happened, and many rows are left
    # (knot,): where times are coarse, an event that is recorded at a knot happened this much
    # sooner. One at time 0 happened later, so that entry is negative.
    delays: np.ndarray

    @property
    def name(self) -> str:
        return "survival"

    @property
    def parameters(self) -> tuple[str, ...]:
        return ("hazard ratio",)

    @classmethod
    def learn(cls, response: Response) -> Self:
        (times, events), weights = response.distinct()
        if not (n_events := weights @ events):
            raise ValueError(
                f"No row has the event {response.name!r}: all {len(response):,} are censored, so "
                "there is no hazard to estimate. The event is 1 or True where it happened."
            )
        if np.ptp(times) == 0:
            raise ValueError(
                f"The time is constant: it is {times[0]:g} in all rows "
                f"(n_samples={len(response)}). To predict the event alone, use a classifier."
            )

        def quantiles(levels: Any) -> np.ndarray:
            return np.quantile(times, levels, weights=weights * events, method="inverted_cdf")

        parts = int(np.clip(n_events // _EVENTS_IN_PART, 1, _MOST_PARTS))
        # The hazard often changes most at the start, and the last part is often the longest.
        tails = np.array([1 / 2, 1 / 4, 1 / 8]) / parts
        tails = tails[tails * n_events >= _FEWEST_IN_TAIL]
        levels = np.concatenate([np.arange(1, parts) / parts, tails[1:2], 1 - tails])
        knots = np.unique([0.0, *quantiles(levels), times.max()])
        horizon = roundest(*quantiles([0.6, 0.75, 0.9])) or roundest(0, knots[1], knots[1])
        distinct, which = np.unique(np.append(times, 0), return_inverse=True)
        at_knots = np.searchsorted(distinct, knots)
        tied = np.bincount(which, np.append(weights * events, 0))[at_knots]
        coarse = tied >= max(_FEWEST_IN_TAIL, _COARSE * n_events)
        delays = coarse * np.diff(distinct, prepend=0)[at_knots] / 2
        # With no time at risk, events at 0 would reward a rule without bound for a higher ratio.
        # So they take their share of the first part's hazard, and stand in the middle of that.
        hazards = -np.log(kaplan_meier(times, events, weights, knots[:2]).clip(_LEAST_SURVIVAL))
        start = knots[1] * hazards[0] / hazards[1]
        delays[:2] = -start / 2, min(delays[1], (knots[1] - start) / 2)
        return cls(knots, float(n_events / (weights @ times)), horizon, delays)

    def hyperprior(self) -> dict[str, tuple[float, float]]:
        hazards = {
            f"log hazard {part} (to time {knot:g})": (math.log(self.rate), _HAZARD_SD)
            for part, knot in enumerate(self.knots[1:], 1)
        }
        return {"log shape of ratios": (math.log(2), 1.2), **hazards}

    def parts(self, times: Any) -> tuple[np.ndarray, np.ndarray]:
        """The part of the baseline in which each time ends, and how far into it."""
        part = np.searchsorted(self.knots[1:-1], times)
        return part, times - self.knots[part]

    def at_risk(self, times: Any, events: Any) -> np.ndarray:
        """How long each row was at risk: an event is put halfway between two coarse times."""
        knot = np.searchsorted(self.knots[:-1], times)
        return times - events * (times == self.knots[knot]) * self.delays[knot]

    def baseline(self, shared: np.ndarray, times: Any) -> np.ndarray:
        """The cumulative baseline hazard (..., time), given `shared` (..., parameter)."""
        hazards, (part, into) = np.exp(shared[..., 1:]), self.parts(times)
        whole = hazards * np.diff(self.knots)
        return (whole.cumsum(axis=-1) - whole)[..., part] + hazards[..., part] * into

    def statistics(self, shared: np.ndarray, first: Any, second: Any) -> tuple[Any, Any]:
        return self.baseline(shared, self.at_risk(first, second)), second

    def prepare(self, shared: np.ndarray) -> tuple[float, ...]:
        shape = math.exp(shared[0])
        return shape, shape * shared[0] - math.lgamma(shape)

    def log_evidence(self, prior: Any, weight: Any, first: Any, second: Any) -> Any:
        shape = prior[0] + second
        return prior[1] + log_gamma(shape) - shape * log(prior[0] + first)

    def log_rest(self, shared: np.ndarray, first: Any, second: Any) -> Any:
        return second * shared[..., 1 + self.parts(first)[0]]

    def draw(self, shared: np.ndarray, sums: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shape = math.exp(shared[0])
        return np.maximum(rng.standard_gamma(shape + sums[2]) / (shape + sums[1]), TINY)[:, None]

    def log_prior(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        shape, constant = self.prepare(shared)
        return constant + (shape - 1) * log(theta[..., 0]) - shape * theta[..., 0]

    def log_kernel(self, theta: np.ndarray, shared: np.ndarray, first: Any, second: Any) -> Any:
        return second * log(theta[..., 0]) - theta[..., 0] * first

    def simulate(
        self, theta: np.ndarray, shared: np.ndarray, second: Any, rng: np.random.Generator
    ) -> np.ndarray:
        """Times of the event, with no censoring. The last part of the baseline goes on for ever."""
        needed = rng.standard_exponential(theta.shape[:-1]) / theta[..., 0]
        reached = self.baseline(shared, self.knots[:-1])
        part = np.searchsorted(reached[1:], needed)
        return self.knots[part] + (needed - reached[part]) / np.exp(shared[1 + part])

    def comparable(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        return self.risks(theta, shared, [self.horizon])[..., 0]

    def risks(self, theta: np.ndarray, shared: np.ndarray, times: Any) -> np.ndarray:
        """The chance of the event by each time, as (..., rule, time)."""
        return -np.expm1(-theta * self.baseline(shared, np.asarray(times, float))[..., None, :])
