"""One model's scores, gathered from its refits."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from .rows import Rows
from .scores import BLANK, RANGES, Estimate, Score
from .splits import Split


class Resampled(ABC):
    """Takes in one refit after another.

    Attributes
    ----------
    apparent : dict of str to Estimate
        The scores of the fit to all rows, on those rows.
    left_out : ndarray
        Each row's prediction by the first refit that left it out.
    is_scored : ndarray of bool
        Whether a refit has left the row out.
    """

    def __init__(self, rows: Rows, predicted: np.ndarray) -> None:
        self._rows = rows
        self.apparent = rows.outcome.estimates(predicted, rows.sampling)
        self.left_out, self.is_scored = np.empty_like(predicted), np.zeros(len(rows), bool)

    def add(self, split: Split, predicted: np.ndarray) -> None:
        """Take in a refit's predictions of all the rows."""
        new = split.test[~self.is_scored[split.test]]
        self.left_out[new], self.is_scored[new] = predicted[new], True
        self._add(split, predicted)

    @abstractmethod
    def _add(self, split: Split, predicted: np.ndarray) -> None: ...

    @abstractmethod
    def estimates(self) -> dict[str, Estimate]:
        """The scores to expect on new rows."""


class CrossValidated(Resampled):
    """Scores of the left-out predictions.

    A ranking is scored within each fold and averaged, since one refit's risks are not on another's
    scale. Its variance is that of LeDell, Petersen and van der Laan's cross-validated AUC.
    The fit to all rows is not the average refit, so each variance also gets that of the refits'
    scores on one and the same set of rows.
    """

    def __init__(self, rows: Rows, predicted: np.ndarray) -> None:
        super().__init__(rows, predicted)
        self._folds: dict[str, list[tuple[np.ndarray, Score]]] = {}
        self._on_all_rows: list[dict[str, float]] = []

    def _add(self, split: Split, predicted: np.ndarray) -> None:
        test, weights = split.test, self._rows.sampling.weights
        for name, score in self._rows.outcome.take(test).ranking(predicted[test], weights[test]):
            self._folds.setdefault(name, []).append((test, score))
        scores = self._rows.outcome.all_scores(predicted, weights)
        self._on_all_rows.append({name: score.value for name, score in scores})

    def estimates(self) -> dict[str, Estimate]:
        rows, scored = self._rows, np.flatnonzero(self.is_scored)
        if not len(scored):
            return dict.fromkeys(self.apparent, BLANK.estimate(rows.sampling))
        sampling = rows.sampling if len(scored) == len(rows) else rows.sampling.take(scored)
        pooled = rows.outcome.take(scored).scores(self.left_out[scored], sampling.weights)
        ranked = {name: self._mean(f).estimate(rows.sampling) for name, f in self._folds.items()}
        found = ranked | {name: score.estimate(sampling) for name, score in pooled}
        between = pd.DataFrame(self._on_all_rows).var().fillna(0)
        return {name: e._replace(variance=e.variance + between[name]) for name, e in found.items()}

    def _mean(self, folds: list[tuple[np.ndarray, Score]]) -> Score:
        known = [(test, score) for test, score in folds if score.influence is not None]
        if not known:
            return BLANK
        influence, among = np.zeros((2, len(self._rows)))
        value = float(np.mean([score.value for _, score in known]))
        for test, score in known:
            among[test] = 1 if score.among is None else score.among
            # A fold's few events agree too well with their own mean, so measure from that of all.
            influence[test] += (
                score.influence + (score.value - value) * among[test] / among[test].sum()
            )
        return Score(value, influence / len(known), known[0][1].scale, among)


class Bootstrapped(Resampled):
    """Apparent scores less their optimism: how much better a refit does on its own resample.

    A corrected score errs by as much as its optimism differs from the mean optimism. So its
    variance is that of the optimism over the resamples, or the apparent score's if that is larger.
    """

    def __init__(self, rows: Rows, predicted: np.ndarray) -> None:
        super().__init__(rows, predicted)
        self._optimism: dict[str, list[float]] = {name: [] for name in self.apparent}

    def _add(self, split: Split, predicted: np.ndarray) -> None:
        outcome, weights, train = self._rows.outcome, self._rows.sampling.weights, split.train
        own = outcome.take(train).all_scores(predicted[train], weights[train])
        for (name, score), (_, tested) in zip(
            own, outcome.all_scores(predicted, weights), strict=True
        ):
            if np.isfinite(score.value - tested.value):
                self._optimism[name].append(score.value - tested.value)

    def estimates(self) -> dict[str, Estimate]:
        return {
            name: _corrected(each, self._optimism[name]) for name, each in self.apparent.items()
        }


class OutOfBag(Bootstrapped):
    """Efron's .632 estimate: the optimism is that share of the fall from apparent to out of bag.

    It asks nothing of how a refit does on its own resample, so it suits a model whose refits must
    not take copies of a row for evidence.
    """

    def _add(self, split: Split, predicted: np.ndarray) -> None:
        if len(test := split.test):
            outcome, weights = self._rows.outcome.take(test), self._rows.sampling.weights[test]
            for name, score in outcome.all_scores(predicted[test], weights):
                if np.isfinite(fall := self.apparent[name].value - score.value):
                    self._optimism[name].append((1 - np.exp(-1)) * fall)


def _corrected(apparent: Estimate, optimism: list[float]) -> Estimate:
    if len(optimism) < 2:
        return Estimate(np.nan, np.nan)
    value, spread = apparent.value - float(np.mean(optimism)), float(np.var(optimism, ddof=1))
    variance = max(apparent.variance, spread) + spread / len(optimism)
    return apparent._replace(
        value=float(np.clip(value, *RANGES[apparent.scale])), variance=variance
    )
