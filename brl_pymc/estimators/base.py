"""What all the estimators share, and what the four classifiers do."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..data.columns import Column
from ..data.labels import Design, Labels
from ..data.table import Grid, Table, as_grid, column_names, encode_table, read_rows, training_data
from ..data.unfamiliar import row_flags
from ..data.weights import Weighting
from ..validation.classes import Classes
from ..validation.decisions import read_payoffs
from .portable import Portable

if TYPE_CHECKING:
    from ..output.report import Report


class TableModel(Portable, BaseEstimator):
    """A scikit-learn estimator on raw tables.

    Attributes
    ----------
    target_ : str
        The name of the target.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only after a fit on named columns.
    """

    include: Iterable[str] | None = None
    weight_type: str = "auto"

    @property
    def input_names_(self) -> list[str]:
        """All the columns that the fit was given."""
        check_is_fitted(self)
        return self._input_names

    def encode_rows(self, X: Any, columns: Iterable[Column], *, keep_gaps: bool = False) -> Table:
        """Some columns of new rows, as the model reads them."""
        if not keep_gaps:
            return self._read_rows(X, columns)
        columns = tuple(columns)
        grid, names = self._named(X, columns)
        return read_rows(grid, columns, names)

    def flags(self, X: Any) -> np.ndarray:
        """For each row, what is unlike the training rows, such as "age missing"; mostly "".

        A value is flagged if it is a gap in a column that had none, a new or rare category, or
        far beyond the training range.
        """
        columns = self.input_columns_
        table = self.encode_rows(X, columns, keep_gaps=True)
        texts, codes = row_flags(columns, table.values, table.n_rows)
        return np.array(texts, dtype=object)[codes]

    def report(
        self,
        path: str | PathLike[str],
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        **options: Any,
    ) -> "Report":
        """Write one self-contained HTML page about this model; see `write_report`."""
        from ..output.report import write_report  # matplotlib is slow to import

        check_is_fitted(self)
        return write_report(self, path, X, y, sample_weight, **options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _read_training(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        exclude: Iterable[str] = (),
    ) -> tuple[Table, Labels]:
        """Encode the training data, and record its columns."""
        grid = as_grid(X)
        include = () if self.include is None else self.include
        table, labels = training_data(
            grid, y, sample_weight, include=include, exclude=exclude, design=self._design(groups)
        )
        total = float(labels.weights.sum())
        self.weighting_ = labels.weighting or Weighting(total, total)
        self._record_target(labels)
        self.n_features_in_ = grid.shape[1]
        self._input_names = column_names(grid)
        if _has_names(grid):
            self.feature_names_in_ = np.array(self._input_names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return table, labels

    def _design(self, groups: Any) -> Design:
        return Design(groups, self.weight_type)

    def _record_target(self, labels: Labels) -> None:
        self.target_ = labels.name

    def _read_rows(self, X: Any, columns: Iterable[Column]) -> Table:
        """Encode new rows, unless they are unlike the training rows."""
        if isinstance(X, Table):
            return X
        columns = tuple(columns)
        grid, names = self._named(X, columns)
        return encode_table(grid, columns, names)

    def _read_one_row(self, row: Any, columns: Iterable[Column]) -> Table:
        """A Series, a dict, a list of values or a table of one row, encoded."""
        if isinstance(row, pd.Series):
            row = row.astype(object).to_frame().T
        elif isinstance(row, np.ndarray | list | tuple) and np.ndim(row) == 1:
            row = row if isinstance(row[0], dict) else [list(row)]
        table = self._read_rows(row, columns)
        if table.n_rows != 1:
            raise ValueError(f"explain takes one row, not {table.n_rows:,}.")
        return table

    def _named(self, X: Any, columns: tuple[Column, ...]) -> tuple[Grid, list[str] | None]:
        """Columns go by name if these and the training rows have names, else by position."""
        grid = as_grid(X)
        if isinstance(grid, pd.DataFrame) and self._matches_by_name(grid, columns):
            return grid, None
        if grid.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {grid.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if isinstance(grid, pd.DataFrame):
            grid = grid.set_axis(self._input_names, axis=1)
        return grid, self._input_names

    def _matches_by_name(self, frame: pd.DataFrame, columns: tuple[Column, ...]) -> bool:
        if hasattr(self, "feature_names_in_") == _has_names(frame):
            return True
        return {column.name for column in columns} <= set(column_names(frame))


class TableClassifier(ClassifierMixin, TableModel):
    """A scikit-learn classifier on raw tables.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probability columns.
    """

    family = "classes"
    prevalence: Any = None
    pos_label: Any = None

    def outcome(self, y: Any, **options: Any) -> Classes:
        """Labels, ready to score this model's predictions; `evaluate` lists the options."""
        known = (self.target_, self.classes_) if "classes_" in vars(self) else None
        return Classes.read(y, known, **{"pos_label": self.pos_label} | options)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as rows x classes."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def decide(self, X: Any, utilities: Any = None, *, costs: Any = None) -> np.ndarray:
        """The action with the highest expected utility, or the lowest expected cost.

        Parameters
        ----------
        X : DataFrame or array
        utilities, costs : DataFrame, dict or array, optional
            One of the two, with a row for each action and a column for each true class:
            ``{"treat": {"ill": 5, "well": -1}, "wait": {"ill": -20, "well": 0}}``. The rows of a
            bare array are the classes. With neither, the action is the most probable class.

        Returns
        -------
        ndarray
            One action a row. The first action in the table wins a tie.
        """
        check_is_fitted(self)
        payoffs = read_payoffs(self.classes_, utilities, costs)
        return payoffs.actions[payoffs.best(self.predict_proba(X))]

    def expected_payoffs(self, X: Any, utilities: Any = None, *, costs: Any = None) -> pd.DataFrame:
        """The expected utility or cost of every action, as rows x actions; see `decide`."""
        check_is_fitted(self)
        payoffs = read_payoffs(self.classes_, utilities, costs)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(payoffs.expected(self.predict_proba(X)), index, payoffs.actions)

    def _design(self, groups: Any) -> Design:
        return Design(groups, self.weight_type, self.prevalence, self.pos_label)

    def _record_target(self, labels: Labels) -> None:
        self.classes_, self.target_ = labels.classes, labels.name


def _has_names(grid: pd.DataFrame | np.ndarray) -> bool:
    return isinstance(grid, pd.DataFrame) and not pd.api.types.is_integer_dtype(grid.columns)
