"""A raw table as the matrix that scikit-learn's models take."""

from typing import Any

import numpy as np

from ...data.limits import MAX_CELLS
from ...data.table import Table, encode_table

_MAX_LEVELS = 30
_SCALING_ROWS = 50_000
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
        some = matrix[:: len(matrix) // _SCALING_ROWS + 1].astype(float)
        some[0, np.isnan(some).all(axis=0)] = 0
        self._low, self._middle, self._high = np.nanquantile(some, [0.005, 0.5, 0.995], axis=0)
        flags = ((some == 0) | (some == 1) | np.isnan(some)).all(axis=0)
        self._low[flags], self._high[flags] = 0, 1
        spread = np.nanstd(some.clip(self._low, self._high), axis=0)
        self._scale = np.where(flags | (spread == 0), 1, spread)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        scaled = (matrix.clip(self._low, self._high) - self._middle) / self._scale
        return np.hstack([np.nan_to_num(scaled), np.isnan(matrix[:, self._has_gaps])])


def _commonest(values: np.ndarray) -> list[Any]:
    counts = np.bincount(values[values >= 0].astype(int))
    return np.argsort(-counts, kind="stable").tolist()
