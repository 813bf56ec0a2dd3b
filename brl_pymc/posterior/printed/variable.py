"""The printed list of a `BRL` variable."""

from collections.abc import Sequence

import numpy as np

from ...data.conditions import Conjunction
from ...rules.value_lists import ValueList
from ..variable import VariablePosterior
from .cells import CellSummary, Rows
from .objective import MEAN, Objective
from .values import ValueListFinder


class VariableListFinder(ValueListFinder[ValueList]):
    """Finds a list of the variable's values, on the scale on which the model uses them."""

    posterior: VariablePosterior

    def objective(
        self, patterns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> Objective:
        means = self.ensemble.mean(patterns, self.ensemble.theta)[:, 0]
        means = (means - np.average(means, weights=weights)) / self.posterior.noise
        rows = weights.sum()
        return Objective(np.column_stack([weights, weights * means]), MEAN, rows / 2, rows)

    def described(self, rules: Sequence[Conjunction], rows: Rows, cells: CellSummary) -> ValueList:
        return ValueList(**self._fields(rules, rows, cells))
