"""The decision tree and the logistic regression that our classifiers are set beside."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold
from sklearn.tree import DecisionTreeClassifier

from ..data.labels import Design, Labels
from ..data.limits import MAX_CELLS
from ..data.table import Table, encode_table, training_data
from ..data.weights import as_codes, as_weights

_LEAVES = (4, 8, 16, 32, 64, 128)
_PENALTIES = (100, 10, 1, 0.1)
_MIN_LEAF_ROWS = 5
_MAX_LEVELS = 30
_TUNING_ROWS = 50_000
_PENALTY_ROWS = 5_000
_LARGEST = 1e30  # the tree works in float32


class Features:
    """A table as a matrix: numbers as they are, and the commonest categories one-hot."""

    def __init__(self, table: Table) -> None:
        self._columns = table.columns
        self.names: list[tuple[str, int | None]] = []
        most = min(_MAX_LEVELS, MAX_CELLS // (table.n_rows * len(table.columns)))
        for column in table.columns:
            levels = _commonest(table[column.name])[:most] if column.kind == "category" else [None]
            self.names += [(column.name, level) for level in levels or [0]]

    def matrix(self, X: Any) -> np.ndarray:
        """Raw rows or a table as (row, feature), with NaN for a missing number."""
        table = encode_table(X, self._columns)
        matrix = np.empty((table.n_rows, len(self.names)), dtype=np.float32, order="F")
        for index, (name, level) in enumerate(self.names):
            values = table[name]
            matrix[:, index] = (
                values.clip(-_LARGEST, _LARGEST) if level is None else values == level
            )
        return matrix


class Standardiser:
    """Features fit for a regression: far tails cut off, on one scale, and gaps marked."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._has_gaps = np.isnan(matrix).any(axis=0)
        some = matrix[:: len(matrix) // _TUNING_ROWS + 1].astype(float)
        some[0, np.isnan(some).all(axis=0)] = 0
        self._low, self._middle, self._high = np.nanquantile(some, [0.005, 0.5, 0.995], axis=0)
        flags = ((some == 0) | (some == 1) | np.isnan(some)).all(axis=0)
        self._low[flags], self._high[flags] = 0, 1
        spread = np.nanstd(some.clip(self._low, self._high), axis=0)
        self._scale = np.where(flags | (spread == 0), 1, spread)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        scaled = (matrix.clip(self._low, self._high) - self._middle) / self._scale
        return np.hstack([np.nan_to_num(scaled), np.isnan(matrix[:, self._has_gaps])])


class _Reference(ClassifierMixin, BaseEstimator):
    """A scikit-learn model on a raw table, with one setting chosen by cross-validated log loss."""

    def __init__(self, weight_type: str = "auto") -> None:
        self.weight_type = weight_type

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tune and fit. The folds of the tuning keep `groups` whole."""
        table, labels = training_data(X, y, sample_weight, design=Design(None, self.weight_type))
        if (groups := as_codes("groups", groups, len(y))) is not None:
            groups = groups[as_weights(sample_weight, len(y)) > 0]
        self.classes_, self._features = labels.classes, Features(table)
        self._weighting = labels.weighting
        self._learn(self._features.matrix(table), labels, groups)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as rows x classes."""
        probabilities = self._predict(self._features.matrix(X))
        return self._weighting.to_population(probabilities) if self._weighting else probabilities

    def _learn(self, matrix: np.ndarray, labels: Labels, groups: np.ndarray | None) -> None:
        raise NotImplementedError

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class ReferenceTree(_Reference):
    """CART, with its size tuned.

    Each leaf gets one extra row, shared among the classes, so that a pure leaf does not ruin the
    log loss.
    """

    def _learn(self, matrix: np.ndarray, labels: Labels, groups: np.ndarray | None) -> None:
        losses = _losses(matrix, labels, tuning_folds(len(labels), groups, _TUNING_ROWS))
        self._tree, self._shares = _grow(matrix, labels, _LEAVES[losses.argmin()])
        splits = self._tree.tree_.feature
        self.columns_used_ = sorted({self._features.names[at][0] for at in splits[splits >= 0]})

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        return self._shares[self._tree.apply(matrix)]


class ReferenceLogistic(_Reference):
    """Logistic regression on every column, linear in each, with its ridge penalty tuned."""

    def _learn(self, matrix: np.ndarray, labels: Labels, groups: np.ndarray | None) -> None:
        self._standardise = Standardiser(matrix)
        inputs, codes, weights = self._standardise(matrix), labels.codes, labels.weights
        losses = np.zeros(len(_PENALTIES))  # lighter rows are a heavier penalty
        for train, test in tuning_folds(len(labels), groups, _PENALTY_ROWS):
            if len(np.unique(codes[train])) == len(labels.classes):
                model = LogisticRegression(warm_start=True, tol=1e-3)
                for index, penalty in enumerate(_PENALTIES):
                    model.fit(inputs[train], codes[train], weights[train] / penalty)
                    chances = model.predict_proba(inputs[test])[np.arange(len(test)), codes[test]]
                    losses[index] -= weights[test] @ np.log(chances + 1e-300)
        penalty = _PENALTIES[losses.argmin()] if losses.any() else 1
        self._model = LogisticRegression(max_iter=500).fit(inputs, codes, weights / penalty)

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        return self._model.predict_proba(self._standardise(matrix))


def tuning_folds(
    n_rows: int, groups: np.ndarray | None, most: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Three folds of a random `most` of the rows, with groups kept whole."""
    rows = np.random.default_rng(0).permutation(n_rows)[:most]
    if groups is None or len(np.unique(groups[rows])) < 3:
        folds = KFold(min(3, len(rows))).split(rows)
    else:
        folds = GroupKFold(3, shuffle=True, random_state=0).split(rows, groups=groups[rows])
    return ((rows[train], rows[test]) for train, test in folds)


def _commonest(values: np.ndarray) -> list[Any]:
    counts = np.bincount(values[values >= 0].astype(int))
    return np.argsort(-counts, kind="stable").tolist()


def _grow(
    matrix: np.ndarray, labels: Labels, leaves: int
) -> tuple[DecisionTreeClassifier, np.ndarray]:
    """A tree, and the smoothed class shares of each of its nodes."""
    tree = DecisionTreeClassifier(
        criterion="log_loss", max_leaf_nodes=leaves, min_samples_leaf=_MIN_LEAF_ROWS, random_state=0
    ).fit(matrix, labels.codes, labels.weights)
    counts = np.full((tree.tree_.node_count, len(labels.classes)), 1 / len(labels.classes))
    counts[:, tree.classes_] += tree.tree_.value[:, 0] * tree.tree_.weighted_n_node_samples[:, None]
    return tree, counts / counts.sum(axis=1, keepdims=True)


def _losses(matrix: np.ndarray, labels: Labels, folds: Iterator[Any]) -> np.ndarray:
    """The held-out log loss of each size in `_LEAVES`.

    A tree grows best split first and numbers its nodes as it goes, so the tree of n leaves is
    the first 2n - 1 nodes of the largest.
    """
    losses = np.zeros(len(_LEAVES))
    for train, test in folds:
        tree, shares = _grow(matrix[train], labels.take(train), max(_LEAVES))
        paths = tree.decision_path(matrix[test])
        for index, leaves in enumerate(_LEAVES):
            reached = np.where(paths.indices < 2 * leaves - 1, paths.indices, 0)
            ends = np.maximum.reduceat(reached, paths.indptr[:-1])
            losses[index] -= labels.weights[test] @ np.log(shares[ends, labels.codes[test]])
    return losses
