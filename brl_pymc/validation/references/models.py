"""A tree and a regression on a raw table, each with one setting chosen by cross-validation."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupKFold, KFold

from ...data.labels import Design
from ...data.responses import read_counts, read_numbers, read_times
from ...data.table import training_data
from ...data.weights import as_codes, as_weights
from ..fitted import SelectsColumns
from .features import Features, Standardiser
from .losses import Baseline, Deviance, LogLoss, SquaredError

_LOSSES: dict[str, Any] = {
    "classes": LogLoss(),
    "numbers": SquaredError(),
    "counts": Deviance(),
    "times": Deviance(),
}
_MIN_LEAF_ROWS = 5

type _Folds = Iterator[tuple[np.ndarray, np.ndarray]]


class _Reference(BaseEstimator):
    """A model of this `kind` of target: "classes", "numbers", "counts" or "times"."""

    settings: tuple[float, ...]
    _tuning_rows: int
    _survival_rounds = 1  # of fitting the hazard ratios and their baseline in turn

    def __init__(self, kind: str = "classes", weight_type: str = "auto") -> None:
        self.kind, self.weight_type = kind, weight_type

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        """Tune and fit. The folds of the tuning keep `groups` whole."""
        design = Design(None, self.weight_type)
        if self.kind == "counts":
            y = read_counts(y, exposure, sample_weight).weighed(design)
        elif self.kind != "classes":
            read = read_times if self.kind == "times" else read_numbers
            y = read(y, sample_weight).weighed(design)
        table, target = training_data(X, y, sample_weight, design=design)
        if (groups := as_codes("groups", groups, len(y))) is not None:
            groups = groups[as_weights(sample_weight, len(y)) > 0]
        self.classes_, self._weighting = target.classes, target.weighting
        self._features = Features(table)
        inputs = self._prepare(self._features.matrix(table))
        rows = Baseline(y, 1).as_counts(y) if self.kind == "times" else target
        folds = _tuning_folds(len(rows), groups, self._tuning_rows)
        usable = (fold for fold in folds if _LOSSES[self.kind].can_fit(rows.take(fold[0])))
        setting = self.settings[self.losses(inputs, rows, usable).argmin()]
        for _ in range(self._survival_rounds if self.kind == "times" else 1):
            self._learn(inputs, rows, setting)
            if self.kind == "times":
                self._baseline = Baseline(y, self._predict(inputs))
                rows = self._baseline.as_counts(y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's mean, rate or hazard ratio; or its probability of each class."""
        return self._predict(self._inputs(self._features.matrix(X)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as rows x classes."""
        probabilities = self.predict(X)
        return self._weighting.to_population(probabilities) if self._weighting else probabilities

    def predict_risk(self, X: Any, horizon: float) -> np.ndarray:
        """Each row's chance of the event by this time."""
        return -np.expm1(-self.predict(X) * self._baseline(horizon))

    def losses(self, inputs: np.ndarray, rows: Any, folds: _Folds) -> np.ndarray:
        """The held-out loss of each of the `settings`."""
        raise NotImplementedError

    def _prepare(self, matrix: np.ndarray) -> np.ndarray:
        return matrix

    def _inputs(self, matrix: np.ndarray) -> np.ndarray:
        return matrix

    def _learn(self, inputs: np.ndarray, rows: Any, setting: Any) -> None:
        raise NotImplementedError

    def _predict(self, inputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class ReferenceTree(SelectsColumns, _Reference):
    """CART, with its number of leaves tuned. For times it is LeBlanc and Crowley's, as in rpart."""

    settings, _tuning_rows = (4, 8, 16, 32, 64, 128), 50_000

    @property
    def columns_used_(self) -> list[str]:
        """The columns that it splits."""
        splits = self._tree.tree_.feature
        return sorted({self._features.names[at][0] for at in splits[splits >= 0]})

    def losses(self, inputs: np.ndarray, rows: Any, folds: _Folds) -> np.ndarray:
        """The tree of n leaves is the first 2n - 1 nodes of the largest, which grows best first."""
        losses = np.zeros(len(self.settings))
        for train, test in folds:
            tree, values = self._grow(inputs[train], rows.take(train), max(self.settings))
            paths, held_out = tree.decision_path(inputs[test]), rows.take(test)
            for index, leaves in enumerate(self.settings):
                reached = np.where(paths.indices < 2 * leaves - 1, paths.indices, 0)
                ends = np.maximum.reduceat(reached, paths.indptr[:-1])
                losses[index] += _LOSSES[self.kind].total(held_out, values[ends])
        return losses

    def _grow(self, inputs: np.ndarray, rows: Any, leaves: float) -> tuple[Any, np.ndarray]:
        limits = {"max_leaf_nodes": leaves, "min_samples_leaf": _MIN_LEAF_ROWS}
        return _LOSSES[self.kind].tree(inputs, rows, **limits)

    def _learn(self, inputs: np.ndarray, rows: Any, setting: int) -> None:
        self._tree, self._values = self._grow(inputs, rows, setting)

    def _predict(self, inputs: np.ndarray) -> np.ndarray:
        return self._values[self._tree.apply(inputs)]


class ReferenceRegression(_Reference):
    """Logistic, linear, Poisson or Cox regression on every column, with its ridge penalty tuned."""

    settings, _tuning_rows, _survival_rounds = (100, 10, 1, 0.1), 5_000, 8

    def losses(self, inputs: np.ndarray, rows: Any, folds: _Folds) -> np.ndarray:
        losses, loss = np.zeros(len(self.settings)), _LOSSES[self.kind]
        for train, test in folds:
            model = loss.regression().set_params(tol=1e-3)
            for index, penalty in enumerate(self.settings):
                predict = loss.regress(model, inputs[train], rows.take(train), penalty)
                losses[index] += loss.total(rows.take(test), predict(inputs[test]))
        return losses

    def _prepare(self, matrix: np.ndarray) -> np.ndarray:
        self._standardise, self._model = Standardiser(matrix), _LOSSES[self.kind].regression()
        return self._standardise(matrix)

    def _inputs(self, matrix: np.ndarray) -> np.ndarray:
        return self._standardise(matrix)

    def _learn(self, inputs: np.ndarray, rows: Any, setting: float) -> None:
        self._predictor = _LOSSES[self.kind].regress(self._model, inputs, rows, setting)

    def _predict(self, inputs: np.ndarray) -> np.ndarray:
        return self._predictor(inputs)


def reference_models(kind: str, regression: str) -> dict[str, Any]:
    """The two unfitted models for a kind of target, the second under the name `regression`."""
    return {"tree": ReferenceTree(kind), regression: ReferenceRegression(kind)}


def _tuning_folds(n_rows: int, groups: np.ndarray | None, most: int) -> _Folds:
    """Three folds of a random `most` of the rows, with groups kept whole."""
    rows = np.random.default_rng(0).permutation(n_rows)[:most]
    if groups is None or len(np.unique(groups[rows])) < 3:
        folds = KFold(min(3, len(rows))).split(rows)
    else:
        folds = GroupKFold(3, shuffle=True, random_state=0).split(rows, groups=groups[rows])
    return ((rows[train], rows[test]) for train, test in folds)
