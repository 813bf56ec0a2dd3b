"""How predictions of censored times are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data.labels import Labels
from ..data.percent import percent
from .censoring import Censoring
from .classes import Classes
from .concordance import concordance
from .responses import ResponseOutcome
from .scores import Score, mean_score, quotient


@dataclass(frozen=True, eq=False)
class Times(ResponseOutcome):
    """Right-censored times. A prediction is the risk of the event by the `horizon`.

    All scores but the concordance are those of two classes, the event by then or not, on rows that
    are weighted for `Censoring`.
    """

    horizon: float
    threshold: float | None = None

    @property
    def figures(self) -> list[str]:
        return [f"{self.response.name} by time {self.horizon:,.10g}"]

    @property
    def compared(self) -> list[str]:
        return ["concordance", "auc", "brier"]

    @property
    def fixed_settings(self) -> dict[str, Any]:
        return {"horizon": self.horizon}

    @property
    def strata(self) -> np.ndarray:
        return self.response.values[:, 1].astype(np.intp)

    @property
    def most_folds(self) -> tuple[int, str]:
        return int(self.strata.sum()), "events"

    def fit_arguments(self) -> dict[str, Any]:
        y = pd.DataFrame(self.response.values).astype({1: bool})
        return {
            "y": y.set_axis([self.response.second_column or "time", self.response.name], axis=1)
        }

    def predict(self, model: Any, X: Any) -> np.ndarray:
        return model.predict_risk(X, self.horizon)[:, None]

    def observed(self, figure: int, weights: np.ndarray) -> Score:
        censoring = self._censoring(weights)
        return censoring.allowed_for(self._classes.observed(figure, censoring.weights))

    def events(self, figure: int, counts: np.ndarray) -> float:
        return self._classes.events(figure, counts)

    def printed(self, rules: Any) -> tuple[np.ndarray, np.ndarray]:
        at = [self.horizon]
        return rules.rows, np.dstack([rules.risk_at(at), rules.interval_at(at)])

    def ranking(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        times, events = self.response.values.T
        yield "concordance", concordance(times, events, predicted[:, 0], weights)
        censoring = self._censoring(weights)
        for name, score in self._classes.ranking(_of_classes(predicted), censoring.weights):
            yield name, censoring.allowed_for(score)

    def scores(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        censoring, chances = self._censoring(weights), _of_classes(predicted)
        scores = dict(self._classes.risk_scores(chances, censoring.weights))
        if self.threshold is not None:
            scores |= self._classes.decision_scores(chances, censoring.weights)
        scores = {name: censoring.allowed_for(score) for name, score in scores.items()}
        # Every row has a prediction, so the expected risk needs no weights for censoring.
        expected = mean_score(predicted[:, 0], weights)
        scores["observed_expected"] = quotient(self.observed(0, weights), expected)
        yield from scores.items()

    def decisions(self, predicted: np.ndarray) -> np.ndarray | None:
        return None if self.threshold is None else self._classes.decisions(_of_classes(predicted))

    def curves(self, predicted: np.ndarray, weights: np.ndarray) -> dict[str, pd.DataFrame]:
        if not (censoring := self._censoring(weights)).is_known:
            return {}
        return self._classes.curves(_of_classes(predicted), censoring.weights)

    def references(self) -> dict[str, Any]:
        from .references import reference_models  # their imports are slow

        return reference_models("times", "cox")

    def notes(self) -> list[str]:
        notes = [
            f"The concordance covers all follow-up. The other scores are of {self.figures[0]}, "
            f"allowing for the {percent(self._censored.mean(), 0)} of rows censored before then."
        ]
        if self.threshold is not None:
            notes.append(f"A row is positive at a risk of {percent(self.threshold)} or more.")
        if not self._censoring(np.ones(len(self))).is_known:
            notes.append("No row is followed that long, so they are blank; try an earlier horizon.")
        elif not self._classes.labels.codes.any():
            notes.append("No row has the event by then, so the scores that need one are blank.")
        return notes

    @cached_property
    def _classes(self) -> Classes:
        times, events = self.response.values.T
        codes = ((times <= self.horizon) & (events > 0)).astype(np.int64)
        labels = Labels(self.response.name, np.array([False, True]), codes, self.response.weights)
        return Classes(labels, 1, threshold=self.threshold)

    @cached_property
    def _censored(self) -> np.ndarray:
        times, events = self.response.values.T
        return (times < self.horizon) & (events == 0)

    @cached_property
    def _order(self) -> np.ndarray:
        times = np.minimum(self.response.values[:, 0], self.horizon)
        return 2 * np.unique(times, return_inverse=True)[1] + self._censored

    def _censoring(self, weights: np.ndarray) -> Censoring:
        return Censoring(self._order, self._censored, weights)


def _of_classes(predicted: np.ndarray) -> np.ndarray:
    return np.hstack([1 - predicted, predicted])
