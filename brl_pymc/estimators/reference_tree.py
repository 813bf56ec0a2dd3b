"""The decision tree that `compare` sets beside the Bayesian classifiers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from ..data.labels import Labels
from ..data.limits import MAX_CELLS
from ..data.table import Table, encode_table, training_data

_LEAVES = (4, 8, 16, 32, 64, 128)
_MIN_LEAF_ROWS = 5
_MAX_LEVELS = 30
_TUNING_ROWS = 50_000
_LARGEST = 1e30  # the tree works in float32


class ReferenceTree(ClassifierMixin, BaseEstimator):
    """CART on a raw table, with its size chosen by cross-validated log loss.

    The commonest categories of each column are one-hot encoded. Each leaf gets one extra row,
    shared among the classes, so that a pure leaf does not ruin the log loss.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the number of leaves and grow the tree."""
        table, labels = training_data(X, y, sample_weight)
        self.classes_, self._columns = labels.classes, table.columns
        self._features: list[tuple[str, int | None]] = []
        most = min(_MAX_LEVELS, MAX_CELLS // (table.n_rows * len(table.columns)))
        for column in table.columns:
            levels = _commonest(table[column.name])[:most] if column.kind == "category" else [None]
            self._features += [(column.name, level) for level in levels or [0]]
        matrix = self._matrix(table)
        rows = np.random.default_rng(0).permutation(len(labels))[:_TUNING_ROWS]
        leaves = min(_LEAVES, key=lambda size: _loss(matrix[rows], labels.take(rows), size))
        self._tree, self._shares = _grow(matrix, labels, leaves)
        splits = self._tree.tree_.feature
        self.columns_used_ = sorted({self._features[split][0] for split in splits[splits >= 0]})
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The smoothed class shares of each row's leaf."""
        return self._shares[self._tree.apply(self._matrix(encode_table(X, self._columns)))]

    def _matrix(self, table: Table) -> np.ndarray:
        matrix = np.empty((table.n_rows, len(self._features)), dtype=np.float32, order="F")
        for index, (name, level) in enumerate(self._features):
            values = table[name]
            matrix[:, index] = (
                values.clip(-_LARGEST, _LARGEST) if level is None else values == level
            )
        return matrix


def _commonest(values: np.ndarray) -> list[Any]:
    counts = np.bincount(values[values >= 0].astype(int))
    return np.argsort(-counts, kind="stable").tolist()


def _grow(
    matrix: np.ndarray, labels: Labels, leaves: int
) -> tuple[DecisionTreeClassifier, np.ndarray]:
    tree = DecisionTreeClassifier(
        criterion="log_loss", max_leaf_nodes=leaves, min_samples_leaf=_MIN_LEAF_ROWS, random_state=0
    ).fit(matrix, labels.codes, labels.weights)
    counts = np.full((tree.tree_.node_count, len(labels.classes)), 1 / len(labels.classes))
    np.add.at(counts, (tree.apply(matrix), labels.codes), labels.weights)
    return tree, counts / counts.sum(axis=1, keepdims=True)


def _loss(matrix: np.ndarray, labels: Labels, leaves: int) -> float:
    loss = 0.0
    for train, test in KFold(min(3, len(labels))).split(matrix):
        tree, shares = _grow(matrix[train], labels.take(train), leaves)
        loss -= labels.weights[test] @ np.log(shares[tree.apply(matrix[test]), labels.codes[test]])
    return loss
