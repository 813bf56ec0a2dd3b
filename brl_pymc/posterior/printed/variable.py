"""The printed list of a `BRL` variable."""

from collections.abc import Sequence

import numpy as np

from ...data.conditions import Conjunction, merge
from ...rules.variable_list import VariableList
from ..predictions import central_interval
from ..variable import VariablePosterior
from .cells import Cells, Rows
from .finder import ListFinder
from .order import in_order
from .target import MEAN, Target

POOLED = "Rules that would break the order of values share one estimate."


class VariableListFinder(ListFinder[VariableList]):
    """Finds a list of the variable's values, on the scale on which the model uses them."""

    posterior: VariablePosterior

    def sampled(self, padded: np.ndarray) -> VariableList:
        """One of the posterior's lists, with the posterior's values for its rules' rows."""
        rules = padded[padded >= 0]
        worded = [*map(merge, self.posterior.antecedents.take(rules).conjunctions)]
        return self.given(worded, self.training_rows(self.posterior.bits_of(rules)), False)[0]

    def target(self, patterns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Target:
        means = self.ensemble.mean(patterns, self.ensemble.theta)[:, 0]
        means = (means - np.average(means, weights=weights)) / self.posterior.noise
        rows = weights.sum()
        return Target(np.column_stack([weights, weights * means]), MEAN, rows / 2, rows)

    def described(self, rules: Sequence[Conjunction], rows: Rows, cells: Cells) -> VariableList:
        means, (low, high) = cells.means[:, 0], central_interval(cells.draws[..., 0]).T
        values = in_order(means, cells.weights, cells.directions)
        intervals = np.column_stack([np.minimum(low, values), np.maximum(high, values)])
        return VariableList(
            *(tuple(rules), self.posterior.name, cells.weights, values, intervals),
            support=cells.support,
            remarks=(POOLED,) if (np.abs(values - means) > (high - low) / 50).any() else (),
        )
