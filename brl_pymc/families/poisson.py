"""Counts with exposure: each rule has its own rate, and counts may vary more than Poisson ones.

A row of exposure e is negative binomial with size r e and mean rate * e, so its variance is
1 + rate / r times its mean; a large r gives the Poisson. The rate over r has the conjugate beta
prime prior. That prior's mean and spread are shared, as is r.

Where rows differ in their own rates, that ratio also grows with exposure, which no conjugate model
allows. A row's likelihood is then raised to a power that falls with its exposure.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ..data.responses import Response
from .special import TINY, log, log_gamma

# Of the variance over the mean. Below it, the evidence would lose digits and gain nothing.
_LEAST_EXCESS = 1e-3


class Poisson(NamedTuple):
    rate: float  # of all rows
    spread: float  # the standard deviation of a row's rate about that
    # The power of a row of exposure e is `most_power` / (1 + `frailty` e); their mean is 1.
    frailty: float = 0.0
    most_power: float = 1.0

    @property
    def name(self) -> str:
        return "poisson"

    @property
    def parameters(self) -> tuple[str, ...]:
        return ("rate",)

    @classmethod
    def learn(cls, response: Response, *, frailty: float = 0.0) -> Self:
        (counts, exposures), weights = response.distinct()
        if np.ptp(rates := counts / exposures) == 0:
            raise ValueError(
                f"The target {response.name!r} is constant: its rate is {rates[0]:g} in all rows "
                f"(n_samples={len(response)}), so there is nothing to predict."
            )
        rate = weights @ counts / (weights @ exposures)
        variance = np.average((rates - rate) ** 2, weights=weights * exposures)
        most_power = 1 / np.average(1 / (1 + frailty * exposures), weights=weights)
        return cls(float(rate), float(variance**0.5), frailty, float(most_power))

    def power(self, exposures: Any) -> Any:
        return self.most_power / (1 + self.frailty * exposures)

    def hyperprior(self) -> dict[str, tuple[float, float]]:
        return {
            "log mean rate": (math.log(self.rate), 1.0),
            "log shape of rates": (math.log(3), 1.2),
            "log overdispersion": (0.0, 3.0),
        }

    def statistics(self, shared: np.ndarray, first: Any, second: Any) -> tuple[Any, Any]:
        return self.power(second) * second, self.power(second) * first

    def prepare(self, shared: np.ndarray) -> tuple[float, ...]:
        size = self.rate / (_LEAST_EXCESS + math.exp(shared[2]))
        odds = math.exp(shared[0]) / size
        b = 2 + math.exp(shared[1]) * (1 + odds) / odds
        a = odds * (b - 1)
        return a, b, size, math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)

    def log_evidence(self, prior: Any, weight: Any, first: Any, second: Any) -> Any:
        a, b = prior[0] + second, prior[1] + prior[2] * first
        return prior[3] + log_gamma(a) + log_gamma(b) - log_gamma(a + b)

    def log_rest(self, shared: np.ndarray, first: Any, second: Any) -> Any:
        return self.power(second) * self.log_coefficient(shared, first, second)

    def log_coefficient(self, shared: np.ndarray, first: Any, second: Any) -> Any:
        size = self.rate / (_LEAST_EXCESS + math.exp(shared[2])) * second
        return log_gamma(first + size) - log_gamma(size) - log_gamma(first + 1.0)

    def draw(self, shared: np.ndarray, sums: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        a, b, size, _ = self.prepare(shared)
        odds = rng.standard_gamma(a + sums[2]) / rng.standard_gamma(b + size * sums[1])
        return np.maximum(size * odds, TINY)[:, None]

    def log_prior(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        a, b, size, constant = self.prepare(shared)
        odds = theta[..., 0] / size
        return constant + (a - 1) * log(odds) - (a + b) * np.log1p(odds) - math.log(size)

    def log_kernel(self, theta: np.ndarray, shared: np.ndarray, first: Any, second: Any) -> Any:
        size = self._size(shared)
        odds = theta[..., 0] / size
        return second * log(odds) - (second + size * first) * np.log1p(odds)

    def simulate(
        self, theta: np.ndarray, shared: np.ndarray, second: Any, rng: np.random.Generator
    ) -> np.ndarray:
        ratios = (1 + theta[..., 0] / self._size(shared)) / self.power(second)
        excess = np.maximum(ratios - 1, 1e-12)
        return rng.poisson(rng.gamma(theta[..., 0] * second / excess, excess)).astype(float)

    def comparable(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        return theta[..., 0] / self.spread / 2  # an even chance has a standard deviation of 1/2

    def noise(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """The variance of a row of exposure 1 and power 1 under each theta."""
        return theta[..., 0] * (1 + theta[..., 0] / self._size(shared))

    def _size(self, shared: np.ndarray) -> np.ndarray:
        return self.rate / (_LEAST_EXCESS + np.exp(shared[..., 2:]))


def count_quantiles(levels: Any, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Of negative binomial counts. Checking a guess takes a fifth as long as SciPy's search."""
    from scipy.stats import nbinom, norm

    levels, share = np.broadcast_arrays(levels, np.minimum(means / variances, 1 - 1e-6))
    size = means * share / (1 - share)
    # The Wilson-Hilferty quantile of the shifted gamma that has the same three moments.
    sd, skew = np.sqrt(means / share), (2 - share) / np.sqrt(means * share)
    cube = np.maximum(1 - skew**2 / 36 + norm.ppf(levels) * skew / 6, 0) ** 3
    found = np.ceil(means + sd * 2 / skew * (cube - 1) - 0.5).clip(0)
    wrong = (nbinom.cdf(found, size, share) < levels) | (
        nbinom.cdf(found - 1, size, share) >= levels
    )
    found[wrong] = nbinom.ppf(levels[wrong], size[wrong], share[wrong])
    return found
