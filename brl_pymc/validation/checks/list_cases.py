"""A rule list's side of the predictive checks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...data.labels import Labels
from ...data.responses import Response
from ...posterior.draws import Posterior
from ...posterior.inclusion import visits
from ...posterior.predictions import Ensemble
from .cases import REPLICATES, Cases, Draws


def list_cases(posterior: Posterior, bits: np.ndarray, labels: Labels) -> Cases:
    """Rows with these `bits` of the posterior's basis."""
    ensemble = Ensemble.of(posterior)
    kept = np.arange(REPLICATES) * len(ensemble.lists) // REPLICATES
    ensemble = replace(ensemble, lists=ensemble.lists[kept], theta=ensemble.theta[kept])
    thetas = (block for _, block in ensemble.blocks(bits[ensemble.used], len(labels)))
    members = posterior.members
    uses = np.bincount(
        members.ravel() + 1, visits(posterior).repeat(members.shape[1]), len(bits) + 1
    )
    given = labels, thetas, posterior.basis, bits, 2 * uses[1:] >= posterior.lengths.size
    if (family := posterior.family) is None:
        return Cases(*given)
    shared = posterior.shared.reshape(posterior.lengths.size, -1)[ensemble.draws[kept]]
    return _KINDS[family.name](*given, family, shared)


@dataclass(frozen=True)
class _CountCases(Cases):
    """The one figure is a rate. `shared` are the draws of what the rules share."""

    family: Any
    shared: np.ndarray

    are_probabilities = False

    @property
    def figures(self) -> np.ndarray:
        words = "mean" if (self._values[:, 1] == 1).all() else "rate of"
        return np.array([f"{words} {self.labels.name}"], object)

    @property
    def real(self) -> np.ndarray:
        return self._values.T[:1].astype(np.float32)

    @property
    def exposures(self) -> np.ndarray | None:
        return self._values[:, 1]

    def draws(self, rng: np.random.Generator) -> Iterator[list[Draws]]:
        theta = np.concatenate([*self.thetas], axis=1)
        predictions = self.family.comparable(theta, self.shared)
        levels = (
            np.searchsorted(np.sort(predictions.mean(axis=0)), predictions) / predictions.shape[1]
        )
        yield [Draws(levels, *self._moments_and_outcomes(theta, rng))]

    def _moments_and_outcomes(
        self, theta: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sizes = self._values[:, 1]
        drawn = [self.family.simulate(*d, sizes, rng) for d in zip(theta, self.shared, strict=True)]
        return sizes * theta[..., 0], sizes * self.family.noise(theta, self.shared), np.array(drawn)

    @property
    def _values(self) -> np.ndarray:
        assert isinstance(self.labels, Response)
        return self.labels.values


class _NumberCases(_CountCases):
    """Numbers are summed in standard units, so that no check depends on the unit of measure."""

    @property
    def real(self) -> np.ndarray:
        return self._scores(self._values.T[:1]).astype(np.float32)

    @property
    def figures(self) -> np.ndarray:
        scores = np.array([f"mean normal score of {self.labels.name}"], object)
        return scores if self.family.ranked else super().figures

    def rates(self, sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return self.family.centre + self.family.scale * (sums / sizes)

    def _moments_and_outcomes(
        self, theta: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        means, variances, drawn = super()._moments_and_outcomes(theta, rng)
        return self._standard(means), variances / self.family.scale**2, self._scores(drawn)

    def _scores(self, numbers: np.ndarray) -> np.ndarray:
        return self.family.statistics(self.shared, numbers, 1.0)[0]

    def _standard(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers - self.family.centre) / self.family.scale


class _TimeCases(_CountCases):
    """Events are set against the hazard that each row accumulated while it was followed.

    Under the model their difference is a martingale, whose sums vary as Poisson counts do. So
    censored rows take part, and nothing is assumed of when rows are censored.
    """

    @property
    def figures(self) -> np.ndarray:
        return np.array(["events a row"], object)

    @property
    def real(self) -> np.ndarray:
        return self._values.T[1:].astype(np.float32)

    @property
    def exposures(self) -> None:
        return None

    def _moments_and_outcomes(
        self, theta: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        hazards = theta[..., 0] * self.family.statistics(self.shared, *self._values.T)[0]
        return hazards, hazards, rng.poisson(hazards)


_KINDS = {"normal": _NumberCases, "poisson": _CountCases, "survival": _TimeCases}
