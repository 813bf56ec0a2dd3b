"""From class probabilities to the action with the best expected utility."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.cells import quoted

TIE = 1e-10  # payoffs that differ by less than this share of their size differ only by rounding


@dataclass(frozen=True, eq=False)
class Payoffs:
    """What each action is worth, or costs, under each class.

    Attributes
    ----------
    actions : ndarray
    values : ndarray of shape (actions, classes)
    are_costs : bool
        Whether less is better.
    """

    actions: np.ndarray
    values: np.ndarray
    are_costs: bool

    def expected(self, probabilities: np.ndarray) -> np.ndarray:
        """The expected payoff of each action; it takes the place of the last axis, the class."""
        return probabilities @ self.values.T

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The payoffs as gains, less and plus what rounding could change."""
        gains, slack = -self.values if self.are_costs else self.values, TIE * np.abs(self.values)
        return gains - slack, gains + slack

    def best(self, probabilities: np.ndarray) -> np.ndarray:
        """The position of the best action; the first one wins a tie."""
        least, most = (probabilities @ bound.T for bound in self.bounds)
        return (most >= least.max(axis=-1, keepdims=True)).argmax(axis=-1)

    def judge(self, probabilities: np.ndarray, draws: np.ndarray) -> pd.DataFrame:
        """Each case's action, its expected payoff, and the share of draws in which it is best.

        ``probabilities`` is (case, class) and ``draws`` is (draw, case, class).
        """
        chosen = self.best(probabilities)
        expected = self.expected(probabilities)[np.arange(len(chosen)), chosen]
        return pd.DataFrame(
            {
                "action": self.actions[chosen],
                "expected_cost" if self.are_costs else "expected_utility": expected,
                "probability_best": (self.best(draws) == chosen).mean(axis=0),
            }
        )


def read_payoffs(classes: np.ndarray, utilities: Any = None, costs: Any = None) -> Payoffs:
    """Check a table of utilities or costs; with neither, naming the right class is worth 1."""
    if utilities is not None and costs is not None:
        raise ValueError("Give either utilities or costs, not both.")
    if utilities is None and costs is None:
        return Payoffs(classes, np.eye(len(classes)), are_costs=False)
    what = "utilities" if costs is None else "costs"
    table = _by_class(
        _as_frame(utilities if costs is None else costs, classes, what), classes, what
    )
    if table.empty or table.index.has_duplicates:
        raise ValueError(f"The {what} need one row for each action, each with a name of its own.")
    values = table.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not np.isfinite(values).all():
        raise ValueError(f"The {what} need a finite number for every action and class.")
    return Payoffs(table.index.to_numpy(), values, are_costs=costs is not None)


def _as_frame(table: Any, classes: np.ndarray, what: str) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, Mapping):
        rows = [_as_row(row, classes, what) for row in table.values()]
        return pd.DataFrame(rows, index=list(table))
    if np.shape(table) != (len(classes), len(classes)):
        raise ValueError(
            f"An array of {what} must have one row (the action) and one column (the truth) for "
            f"each of the {len(classes)} classes; name other actions in a dict or a DataFrame."
        )
    return pd.DataFrame(table, index=classes, columns=classes)


def _as_row(row: Any, classes: np.ndarray, what: str) -> dict[Any, Any]:
    if isinstance(row, Mapping | pd.Series):
        return dict(row)
    if np.shape(row) != classes.shape:
        raise ValueError(f"Each action needs {len(classes)} {what}, one for each class.")
    return dict(zip(classes.tolist(), row, strict=True))


def _by_class(table: pd.DataFrame, classes: np.ndarray, what: str) -> pd.DataFrame:
    """The columns in the order of the classes. A file's header is text, so "1" stands for 1."""
    labels = classes.tolist()
    positions = {label: index for index, label in enumerate(table.columns.tolist())}
    order = [positions.get(label, positions.get(str(label), -1)) for label in labels]
    if sorted(order) != list(range(table.shape[1])):
        raise ValueError(
            f"The {what} need a row for each action and a column for each class "
            f"({quoted(labels)}), but their columns are {quoted(table.columns.tolist())}."
        )
    return table.iloc[:, order]
