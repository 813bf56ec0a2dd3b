"""What `evaluate` and `validate` need to know about a kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.labels import Labels
from ..data.weights import Sampling, Weighting
from .scores import Estimate, Score


class Outcome(ABC):
    """The observed outcomes of some rows, and how predictions of them are scored.

    A subclass for each kind of target is all that differs between kinds. ``predicted`` is whatever
    array its `predict` returns, with the rows on the first axis.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows."""

    @property
    @abstractmethod
    def figures(self) -> list[str]:
        """What a rule prints, such as ["P(died = yes)"]; several only for several classes."""

    @property
    def are_probabilities(self) -> bool:
        """Whether the `figures` are probabilities, which are shown as percentages."""
        return True

    @property
    @abstractmethod
    def compared(self) -> list[str]:
        """The few scores by which models are compared."""

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """Parameters of an estimator that every refit must share, such as a horizon."""
        return {}

    @property
    def sizes(self) -> np.ndarray:
        """How much each row counts in a mean of predictions: its exposure, if it has one."""
        return np.ones(len(self))

    @property
    def most_folds(self) -> tuple[int, str]:
        """How many folds can each be scored, and what there is one of for each."""
        return len(self) // 2, "pairs of rows"

    @property
    def strata(self) -> np.ndarray:
        """Codes that folds keep in balance, such as the class, or whether there was an event."""
        return np.zeros(len(self), np.intp)

    @abstractmethod
    def sampling(self, weights: np.ndarray, groups: Any, weight_type: str) -> Sampling:
        """What each row stands for; see `read_sampling`."""

    @abstractmethod
    def weighting(self, sampling: Sampling) -> tuple[np.ndarray, Weighting]:
        """The weights that a fit would give the rows; see `evidence`."""

    @abstractmethod
    def as_evidence(self, sampling: Sampling) -> Labels:
        """The outcomes with those weights, as a posterior holds its training rows."""

    @abstractmethod
    def fit_arguments(self) -> dict[str, Any]:
        """``y``, and anything else that ``fit`` needs for each row, such as an exposure."""

    @abstractmethod
    def predict(self, model: Any, X: Any) -> np.ndarray:
        """A fitted model's predictions, in the form that the other methods take."""

    @abstractmethod
    def expected(self, predicted: np.ndarray) -> np.ndarray:
        """The `figures` that are predicted for each row, as (row, figure)."""

    @abstractmethod
    def observed(self, figure: int, weights: np.ndarray) -> Score:
        """One of the `figures`, as these rows show it."""

    def mean(self, expected: np.ndarray, weights: np.ndarray) -> float:
        """One of the `figures`, as it is predicted for these rows together."""
        return float(np.average(expected, weights=weights * self.sizes))

    def misfit(self, figure: int, expected: np.ndarray, inside: np.ndarray, of: Sampling) -> float:
        """The p-value of the gap between the `observed` and the `mean` in the rows `inside`."""
        weights = of.weights * inside
        return self.observed(figure, weights).estimate(of).p_value(self.mean(expected, weights))

    def events(self, figure: int, counts: np.ndarray) -> float:
        """How many events these rows had, where there are such."""
        return np.nan

    @abstractmethod
    def printed(self, rules: Any) -> tuple[np.ndarray, np.ndarray]:
        """A list's training rows (rule,), and its (rule, figure, [estimate, lower, upper])."""

    def ranking(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        """Scores that compare rows with each other, and so only within one fit's predictions."""
        return iter(())

    @abstractmethod
    def scores(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        """All other scores. One that these rows cannot give is `BLANK`."""

    def decisions(self, predicted: np.ndarray) -> np.ndarray | None:
        """A code for what would be done with each row, if predictions lead to decisions."""
        return None

    def curves(self, predicted: np.ndarray, weights: np.ndarray) -> dict[str, pd.DataFrame]:
        """Any further tables, by name."""
        return {}

    def references(self) -> dict[str, Any]:
        """Unfitted models to set beside ours. Each takes ``weight_type`` and ``groups``."""
        return {}

    def notes(self) -> list[str]:
        """What a reader needs to know to read the scores."""
        return []

    def all_scores(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        """The `ranking`, and then the `scores`."""
        return chain(self.ranking(predicted, weights), self.scores(predicted, weights))

    def estimates(self, predicted: np.ndarray, sampling: Sampling) -> dict[str, Estimate]:
        """`all_scores`, with their variances."""
        scores = self.all_scores(predicted, sampling.weights)
        return {name: score.estimate(sampling) for name, score in scores}


def refuse_options(options: Mapping[str, Any], kind: str) -> None:
    """Name an option that belongs to another kind of outcome."""
    if options:
        raise ValueError(f"{next(iter(options))} does not apply to a model of {kind}.")
