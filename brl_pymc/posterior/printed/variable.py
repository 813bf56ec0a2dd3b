"""The printed list of a `BRL` variable."""

from collections.abc import Sequence

import numpy as np

from ...data.conditions import Conjunction, merge
from ...rules.value_lists import ValueList
from ..variable import VariablePosterior
from .cells import Cells, Rows
from .target import MEAN, Target
from .values import ValueListFinder


class VariableListFinder(ValueListFinder[ValueList]):
    """Finds a list of the variable's values, on the scale on which the model uses them."""

    posterior: VariablePosterior

    def sampled(self, padded: np.ndarray) -> ValueList:
        """One of the posterior's lists, with the posterior's values for its rules' rows."""
        rules = padded[padded >= 0]
        worded = [*map(merge, self.posterior.antecedents.take(rules).conjunctions)]
        return self.given(worded, self.training_rows(self.posterior.bits_of(rules)), False)[0]

    def target(self, patterns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Target:
        means = self.ensemble.mean(patterns, self.ensemble.theta)[:, 0]
        means = (means - np.average(means, weights=weights)) / self.posterior.noise
        rows = weights.sum()
        return Target(np.column_stack([weights, weights * means]), MEAN, rows / 2, rows)

    def described(self, rules: Sequence[Conjunction], rows: Rows, cells: Cells) -> ValueList:
        return ValueList(**self._fields(rules, rows, cells))
