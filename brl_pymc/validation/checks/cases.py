"""Labelled rows, what a posterior says of them, and the subgroups to look at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ...data.labels import Labels
from ...rules.antecedents import Antecedents

REPLICATES = 199


class Draws(NamedTuple):
    """What the posterior says of one figure in a block of rows, each as (draw, row)."""

    levels: np.ndarray  # from 0 to 1: how high the prediction is
    means: np.ndarray
    variances: np.ndarray
    outcomes: np.ndarray  # drawn


@dataclass(frozen=True)
class Cases:
    """Rows of equal weight. Each class that is checked is one figure.

    Attributes
    ----------
    labels : Labels
    thetas : iterable of ndarray (draw, row, class or parameter)
        `REPLICATES` posterior draws for one block of rows after another.
    pool, bits
        The subgroups, and their rows as (antecedent, word).
    used : ndarray of bool
        The subgroups that the model was fitted to match.
    """

    labels: Labels
    thetas: Iterable[np.ndarray]
    pool: Antecedents
    bits: np.ndarray
    used: np.ndarray

    are_probabilities: ClassVar[bool] = True

    @property
    def figures(self) -> np.ndarray:
        """Their names."""
        return self.labels.classes[self._checked]

    @property
    def real(self) -> np.ndarray:
        """The outcomes that were observed, as (figure, row)."""
        return self.labels.codes == self._checked[:, None]

    @property
    def exposures(self) -> np.ndarray | None:
        """What a sum of outcomes is divided by, unless it is the number of rows."""
        return None

    def draws(self, rng: np.random.Generator) -> Iterator[list[Draws]]:
        """For one block of rows after another, the draws of each figure."""
        for theta in self.thetas:
            left, codes = rng.random(theta.shape[:2]), np.zeros(theta.shape[:2], np.uint8)
            for code in range(theta.shape[2] - 1):
                left -= theta[..., code]
                codes += left >= 0
            chances = {code: np.ascontiguousarray(theta[..., code]) for code in self._checked}
            yield [Draws(p, p, p * (1 - p), codes == code) for code, p in chances.items()]

    def rates(self, sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Sums of outcomes in so many rows, or so much exposure, as the figure that is shown."""
        return sums / sizes

    @property
    def _checked(self) -> np.ndarray:
        """Of two classes, the second tells all."""
        n_classes = len(self.labels.classes)
        return np.arange(n_classes) if n_classes > 2 else np.array([1])
