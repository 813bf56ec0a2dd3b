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
        leaves = _LEAVES[_losses(matrix[rows], labels.take(rows)).argmin()]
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
    """A tree, and the smoothed class shares of each of its nodes."""
    tree = DecisionTreeClassifier(
        criterion="log_loss", max_leaf_nodes=leaves, min_samples_leaf=_MIN_LEAF_ROWS, random_state=0
    ).fit(matrix, labels.codes, labels.weights)
    counts = np.full((tree.tree_.node_count, len(labels.classes)), 1 / len(labels.classes))
    counts[:, tree.classes_] += tree.tree_.value[:, 0] * tree.tree_.weighted_n_node_samples[:, None]
    return tree, counts / counts.sum(axis=1, keepdims=True)


def _losses(matrix: np.ndarray, labels: Labels) -> np.ndarray:
    """The held-out log loss of each size in `_LEAVES`.

    A tree grows best split first and numbers its nodes as it goes, so the tree of n leaves is
    the first 2n - 1 nodes of the largest.
    """
    losses = np.zeros(len(_LEAVES))
    for train, test in KFold(min(3, len(labels))).split(matrix):
        tree, shares = _grow(matrix[train], labels.take(train), max(_LEAVES))
        paths = tree.decision_path(matrix[test])
        for index, leaves in enumerate(_LEAVES):
            reached = np.where(paths.indices < 2 * leaves - 1, paths.indices, 0)
            ends = np.maximum.reduceat(reached, paths.indptr[:-1])
            losses[index] -= labels.weights[test] @ np.log(shares[ends, labels.codes[test]])
    return losses
