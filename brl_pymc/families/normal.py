"""Numbers: each rule has its own mean and standard deviation.

In units of the target's own centre and scale, a rule's variance is scaled inverse chi-squared, and
its mean is normal with that variance over kappa. The four parameters of this prior are shared.

With `knots`, all this holds of the numbers' normal scores in place of the numbers.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ..data.responses import Response
from .ranks import NO_KNOTS, learn_knots, log_stretch, numbers_of, scores_of
from .special import TINY, log, log_gamma

# Where a list leaves no error at all, the likelihood would otherwise grow without bound.
_LEAST_VARIANCE = 1e-6
_LEAST_DOF = 4.0


class Normal(NamedTuple):
    centre: float
    scale: float
    knots: np.ndarray = NO_KNOTS

    @property
    def name(self) -> str:
        return "normal"

    @property
    def parameters(self) -> tuple[str, ...]:
        return ("mean", "sd")

    @classmethod
    def learn(cls, response: Response, *, ranked: bool = False) -> Self:
        (y, _), weights = response.distinct()
        if np.ptp(y) == 0:
            raise ValueError(
                f"The target {response.name!r} is constant: it is {y[0]:g} in all rows "
                f"(n_samples={len(response)}), so there is nothing to predict."
            )
        if ranked:
            return cls(0.0, 1.0, learn_knots(y, weights))
        centre = np.average(y, weights=weights)
        variance = np.average(((y - centre) / np.ptp(y)) ** 2, weights=weights)
        return cls(float(centre), float(np.ptp(y) * variance**0.5))

    @property
    def ranked(self) -> bool:
        return bool(self.knots.size)

    def hyperprior(self) -> dict[str, tuple[float, float]]:
        return {
            "centre": (0.0, 1.0),
            "log variance within rules": (math.log(0.5), 2.0),
            "log variance between rules": (math.log(0.4), 1.2),
            "log degrees of freedom": (math.log(10), 1.5),
        }

    def statistics(self, shared: np.ndarray, first: Any, second: Any) -> tuple[Any, Any]:
        standard, variance = scores_of(self.knots, first) if self.ranked else (first, 0.0)
        standard = (standard - self.centre) / self.scale
        return standard, standard**2 + variance

    def prepare(self, shared: np.ndarray) -> tuple[float, ...]:
        within, dof = _LEAST_VARIANCE + math.exp(shared[1]), _LEAST_DOF + math.exp(shared[3])
        kappa, squares = within / math.exp(shared[2]), dof * within
        constant = (dof * math.log(squares) + math.log(kappa)) / 2 - math.lgamma(dof / 2)
        return shared[0], kappa, dof, squares, constant

    def log_evidence(self, prior: Any, weight: Any, first: Any, second: Any) -> Any:
        kappa, half = prior[1] + weight, (prior[2] + weight) * 0.5
        pulled = first + prior[1] * prior[0]
        squares = prior[3] + prior[1] * prior[0] ** 2 + second - pulled * pulled / kappa
        return prior[4] + log_gamma(half) - half * log(squares) - 0.5 * log(kappa)

    def log_rest(self, shared: np.ndarray, first: Any, second: Any) -> Any:
        stretch = log_stretch(self.knots, first) if self.ranked else np.zeros(np.shape(first))
        return stretch - math.log(math.sqrt(math.pi) * self.scale)

    def draw(self, shared: np.ndarray, sums: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        centre, kappa, dof, squares, _ = self.prepare(shared)
        weight, pulled = kappa + sums[0], kappa * centre + sums[1]
        squares = squares + kappa * centre**2 + sums[2] - pulled**2 / weight
        sd = np.sqrt(squares / rng.chisquare(dof + sums[0]).clip(TINY))
        mean = pulled / weight + sd / np.sqrt(weight) * rng.standard_normal(len(sd))
        return np.array([self.centre + self.scale * mean, self.scale * sd]).T

    def log_prior(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        centre, kappa, dof, squares, constant = self.prepare(shared)
        mean, sd = self._standard(theta)
        constant -= (dof - 1) / 2 * math.log(2) + math.log(math.sqrt(math.pi) * self.scale**2)
        return constant - (dof + 2) * log(sd) - (squares + kappa * (mean - centre) ** 2) / sd**2 / 2

    def log_kernel(self, theta: np.ndarray, shared: np.ndarray, first: Any, second: Any) -> Any:
        mean, sd = self._standard(theta)
        return -(second - first**2 + (first - mean) ** 2) / sd**2 / 2 - log(math.sqrt(2) * sd)

    def simulate(
        self, theta: np.ndarray, shared: np.ndarray, second: Any, rng: np.random.Generator
    ) -> np.ndarray:
        drawn = rng.normal(theta[..., 0], theta[..., 1])
        return numbers_of(self.knots, drawn) if self.ranked else drawn

    def comparable(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        return self._standard(theta)[0] / 2  # an even chance has a standard deviation of 1/2

    def noise(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """The variance of a row under each theta (..., rule, parameter)."""
        return theta[..., 1] ** 2

    def _standard(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (theta[..., 0] - self.centre) / self.scale, theta[..., 1] / self.scale
