"""How predictions of numbers and of counts are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import kl_div

from ..data.weights import Sampling
from .fitted import FittedModel
from .regression import LOG, last_coefficient
from .responses import ResponseOutcome
from .scores import BLANK, Score, mean_score, ratio_score

_LEAST_RATE = 1e-300


@dataclass(frozen=True, eq=False)
class Numbers(ResponseOutcome):
    """Numbers. A prediction is a mean, and the ends of any 95% predictive interval."""

    @property
    def figures(self) -> list[str]:
        return [f"mean {self.response.name}"]

    @property
    def are_probabilities(self) -> bool:
        return False

    @property
    def compared(self) -> list[str]:
        return ["r_squared", "rmse", "mae"]

    def predict(self, model: Any, X: Any) -> np.ndarray:
        ends = np.full((len(self), 2), np.nan)
        if isinstance(model, FittedModel):
            ends = self._predictive_interval(model, X)
        return np.column_stack([model.predict(X), ends])

    def observed(self, figure: int, weights: np.ndarray) -> Score:
        return mean_score(self._y, weights)

    def misfit(self, figure: int, expected: np.ndarray, inside: np.ndarray, of: Sampling) -> float:
        errors, sizes = of.weights * (self._y - expected * self.sizes), of.weights * self.sizes
        own = ratio_score(errors * inside, sizes * inside, "real").estimate(of)
        # A few rows of a skewed outcome can agree by chance, so they get at least the usual spread.
        usual = ratio_score(errors, sizes, "real").estimate(of).variance
        variance = max(own.variance, usual * sizes.sum() / (sizes @ inside))
        return own._replace(variance=variance).p_value(0)

    def scores(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        y, means = self._y, predicted[:, 0]
        centred = y - np.average(y, weights=weights)
        yield "r_squared", self._explained((y - means) ** 2, centred**2, weights)
        yield from self._errors(means, weights)
        slope, spread = BLANK, means - np.average(means, weights=weights)
        if np.ptp(means):
            slope = ratio_score(weights * spread * centred, weights * spread**2, "real")
        yield "calibration_slope", slope._replace(among=weights)
        yield "calibration_intercept", mean_score(y - means, weights)
        yield from self._coverage(predicted, weights)

    def references(self) -> dict[str, Any]:
        from .references import reference_models  # their imports are slow

        return reference_models("numbers", "linear")

    @property
    def _y(self) -> np.ndarray:
        return self.response.values[:, 0]

    def _predictive_interval(self, model: Any, X: Any) -> np.ndarray:
        return model.predict_interval(X, of="outcome")

    def _explained(self, losses: np.ndarray, of_mean: np.ndarray, weights: np.ndarray) -> Score:
        """The share of the loss of one figure for all rows that the predictions remove."""
        if not np.ptp(self._y / self.sizes):
            return BLANK
        return ratio_score(weights * (of_mean - losses), weights * of_mean, "gain")._replace(
            among=weights
        )

    def _errors(self, means: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        squared = mean_score((self._y - means) ** 2, weights, "positive")
        assert squared.influence is not None
        root = squared.value**0.5
        yield "rmse", squared._replace(value=root, influence=squared.influence / (2 * root or 1))
        yield "mae", mean_score(np.abs(self._y - means), weights, "positive")

    def _coverage(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        low, high = predicted[:, 1:].T
        weights = weights * np.isfinite(low)
        yield "coverage", mean_score((low <= self._y) & (self._y <= high), weights, "share")
        yield "interval_width", mean_score(high - low, weights, "positive")


@dataclass(frozen=True, eq=False)
class Counts(Numbers):
    """Counts. A prediction is a rate for each unit of exposure, and an interval for the count."""

    @property
    def figures(self) -> list[str]:
        return [f"rate of {self.response.name}"] if self._has_exposure else super().figures

    @property
    def compared(self) -> list[str]:
        return ["deviance_explained", "deviance", "mae"]

    @property
    def sizes(self) -> np.ndarray:
        return self.response.values[:, 1]

    def fit_arguments(self) -> dict[str, Any]:
        exposure = pd.Series(self.sizes, name=self.response.second_column)
        return super().fit_arguments() | ({"exposure": exposure} if self._has_exposure else {})

    def observed(self, figure: int, weights: np.ndarray) -> Score:
        return ratio_score(weights * self._y, weights * self.sizes)

    def scores(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        rates = np.maximum(predicted[:, 0], _LEAST_RATE)
        y, means = self._y, rates * self.sizes
        deviances = 2 * kl_div(y, means)
        of_mean = 2 * kl_div(y, self.observed(0, weights).value * self.sizes)
        yield "deviance_explained", self._explained(deviances, of_mean, weights)
        yield "deviance", mean_score(deviances, weights, "positive")
        yield from self._errors(means, weights)
        yield "calibration_slope", self._slope(rates, weights)
        yield "observed_expected", ratio_score(weights * y, weights * means)
        yield from self._coverage(predicted, weights)

    def references(self) -> dict[str, Any]:
        from .references import reference_models

        return reference_models("counts", "poisson")

    @property
    def _has_exposure(self) -> bool:
        return bool((self.sizes != 1).any())

    def _predictive_interval(self, model: Any, X: Any) -> np.ndarray:
        return model.predict_interval(X, self.sizes, of="outcome")

    def _slope(self, rates: np.ndarray, weights: np.ndarray) -> Score:
        """The slope of a Poisson regression of the counts on the predicted log rates."""
        places, distinct = pd.factorize(rates, sort=True)
        events, sizes = (np.bincount(places, weights * each) for each in (self._y, self.sizes))
        if not (events[1:].any() and events[:-1].any()):
            return BLANK  # the rates are all one, or only one end of them has events
        logs = np.log(distinct)
        inputs = np.array([np.ones(len(logs)), logs - logs.mean()])
        start = np.full(len(logs), np.log(events.sum() / sizes.sum()))
        if (found := last_coefficient(LOG, inputs, start, events, sizes)) is None:
            return BLANK
        errors = self._y - self.sizes * found.means[places]
        return Score(found.value, weights * errors * found.pull[places])
