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
        self._on_all_rows: list[dict[str, float]] = []

    def add(self, split: Split, predicted: np.ndarray) -> None:
        """Take in a refit's predictions of all the rows."""
        new = split.test[~self.is_scored[split.test]]
        self.left_out[new], self.is_scored[new] = predicted[new], True
        scores = self._rows.outcome.all_scores(predicted, self._rows.sampling.weights)
        self._on_all_rows.append({name: score.value for name, score in scores})
        self._add(split, predicted)

    def _between(self, name: str) -> float:
        """The variance of the refits' scores on the same rows: no fit is the average one."""
        values = pd.Series([scores[name] for scores in self._on_all_rows], dtype=float)
        return float(np.nan_to_num(np.asarray(values.var())))

    @abstractmethod
    def _add(self, split: Split, predicted: np.ndarray) -> None: ...

    @abstractmethod
    def estimates(self) -> dict[str, Estimate]:
        """The scores to expect on new rows."""


class CrossValidated(Resampled):
    """Scores of the left-out predictions.

    A ranking is scored within each fold and averaged, since one refit's risks are not on another's
    scale. Its variance is that of LeDell, Petersen and van der Laan's cross-validated AUC.
    """

    def __init__(self, rows: Rows, predicted: np.ndarray) -> None:
        super().__init__(rows, predicted)
        self._folds: dict[str, list[tuple[np.ndarray, Score]]] = {}

    def _add(self, split: Split, predicted: np.ndarray) -> None:
        test, weights = split.test, self._rows.sampling.weights
        for name, score in self._rows.outcome.take(test).ranking(predicted[test], weights[test]):
            self._folds.setdefault(name, []).append((test, score))

    def estimates(self) -> dict[str, Estimate]:
        rows, scored = self._rows, np.flatnonzero(self.is_scored)
        if not len(scored):
            return dict.fromkeys(self.apparent, BLANK.estimate(rows.sampling))
        sampling = rows.sampling if len(scored) == len(rows) else rows.sampling.take(scored)
        pooled = rows.outcome.take(scored).scores(self.left_out[scored], sampling.weights)
        ranked = {name: self._mean(f).estimate(rows.sampling) for name, f in self._folds.items()}
        found = ranked | {name: score.estimate(sampling) for name, score in pooled}
        return {k: e._replace(variance=e.variance + self._between(k)) for k, e in found.items()}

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
    """Harrell's correction: the optimism is how much better a refit does on its own resample.

    A corrected score errs by as much as its optimism differs from the mean optimism. So its
    variance is that of the optimism over the resamples, or the apparent score's if that is larger.
    """

    def __init__(self, rows: Rows, predicted: np.ndarray) -> None:
        super().__init__(rows, predicted)
        self._optimism: dict[str, list[float]] = {name: [] for name in self.apparent}

    def estimates(self) -> dict[str, Estimate]:
        return {name: self._corrected(name) for name in self.apparent}

    def _add(self, split: Split, predicted: np.ndarray) -> None:
        for name, own in self._own_scores(split, predicted).items():
            self._optimism[name].append(own - self._on_all_rows[-1][name])

    def _own_scores(self, split: Split, predicted: np.ndarray) -> dict[str, float]:
        outcome, weights = self._rows.outcome.take(split.train), self._rows.sampling.weights
        scores = outcome.all_scores(predicted[split.train], weights[split.train])
        return {name: score.value for name, score in scores}

    def _variance(self, name: str, of_optimism: float) -> float:
        return max(self.apparent[name].variance, of_optimism)

    def _corrected(self, name: str) -> Estimate:
        apparent, optimism = self.apparent[name], [*filter(np.isfinite, self._optimism[name])]
        if len(optimism) < 2:
            return Estimate(np.nan, np.nan)
        value = float(np.clip(apparent.value - np.mean(optimism), *RANGES[apparent.scale]))
        spread = float(np.var(optimism, ddof=1))
        variance = self._variance(name, spread) + spread / len(optimism)
        return apparent._replace(value=value, variance=variance)


class OutOfBag(Bootstrapped):
    """For refits that get each drawn row once, since they would take copies for evidence.

    A refit's optimism is the fall from its own rows to those left out. Fewer rows leave more room
    for it, so it is scaled by the root of their share. The variance is that of the left-out
    scores, as if of all the rows, and that between the refits.
    """

    def __init__(self, rows: Rows, predicted: np.ndarray) -> None:
        super().__init__(rows, predicted)
        self._variances: dict[str, list[float]] = {name: [] for name in self.apparent}

    def _add(self, split: Split, predicted: np.ndarray) -> None:
        if len(test := split.test):
            own, sampling = self._own_scores(split, predicted), self._rows.sampling
            share = sampling.counts[test].sum() / sampling.counts.sum()
            found = self._rows.outcome.take(test).estimates(predicted[test], sampling.take(test))
            for name, left_out in found.items():
                self._optimism[name].append((own[name] - left_out.value) * (1 - share) ** 0.5)
                self._variances[name].append(left_out.variance * share)

    def _variance(self, name: str, of_optimism: float) -> float:
        known = [*filter(np.isfinite, self._variances[name])] or [self.apparent[name].variance]
        return float(np.mean(known)) + self._between(name)
