"""What the sampler, the PyMC model and the printed list ask of a kind of outcome."""

from typing import Any, Protocol

import numpy as np


class Family(Protocol):
    """A likelihood with a conjugate prior, as a named tuple of constants that fix its scale.

    Each rule has parameters of its own, theta. Further parameters are `shared` by all rules; they
    have independent normal priors. A row is two numbers, as `Response.values` holds them, and
    enters through its weight and two statistics, which add up over a rule's rows.

    The sampler compiles `prepare` and `log_evidence`, so they keep to arithmetic and the
    functions of `special`.
    """

    @property
    def name(self) -> str: ...

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of a rule's theta."""

    def hyperprior(self) -> dict[str, tuple[float, float]]:
        """The prior mean and standard deviation of each shared parameter, by name."""

    def statistics(self, shared: np.ndarray, first: Any, second: Any) -> tuple[Any, Any]:
        """The two statistics of rows of weight 1."""

    def prepare(self, shared: np.ndarray) -> tuple[float, ...]:
        """The prior of theta, as up to eight numbers."""

    def log_evidence(self, prior: Any, weight: Any, first: Any, second: Any) -> Any:
        """The log likelihood of rows with these sums, with theta integrated out, less the rest."""

    def log_rest(self, shared: np.ndarray, first: Any, second: Any) -> Any:
        """The part of a row's log likelihood that no list changes."""

    def draw(self, shared: np.ndarray, sums: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Theta (rule, parameter), given each rule's sums (3, rule); from the prior if all 0."""

    def log_prior(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """The log density of each theta (..., parameter)."""

    def log_kernel(self, theta: np.ndarray, shared: np.ndarray, first: Any, second: Any) -> Any:
        """The log likelihood of rows with these statistics under their theta, less the rest."""

    def simulate(
        self, theta: np.ndarray, shared: np.ndarray, second: Any, rng: np.random.Generator
    ) -> np.ndarray:
        """New first numbers, for rows with this theta (row, parameter) and these second ones."""

    def comparable(self, theta: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """What theta (..., rule, parameter) predicts, on the scale of a probability."""


def log_density(family: Family, values: np.ndarray, theta: np.ndarray, shared: np.ndarray) -> Any:
    """The log likelihood of rows (row, 2) under their theta (row, parameter)."""
    kernel = family.log_kernel(theta, shared, *family.statistics(shared, *values.T))
    return kernel + family.log_rest(shared, *values.T)


def hyperprior_of(family: Family) -> np.ndarray:
    """The means and the standard deviations of the shared parameters, as (2, parameter)."""
    return np.array([*family.hyperprior().values()]).T.copy()


def log_hyperprior(hyperprior: np.ndarray, shared: Any, xp: Any = np) -> Any:
    """With `xp=pytensor.tensor`, `shared` may be symbolic."""
    means, sds = hyperprior
    return -xp.sum(((shared - means) / sds) ** 2 + np.log(2 * np.pi * sds**2)) / 2
