"""The printed list of a `BRL` variable."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .decision_list import DEFAULT, DecisionList


@dataclass(frozen=True, eq=False, repr=False)
class VariableList(DecisionList):
    """An if / else-if / else list of a variable's values."""

    rows: np.ndarray
    values: np.ndarray
    intervals: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        """The deciding rule's value."""
        return self.values[self.decision_rule(X)]

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule, the default last, indexed as `decision_rule` numbers them."""
        table = {"antecedent": [*self.texts, DEFAULT], "rows": self.rows, "value": self.values}
        lower, upper = self.intervals.T
        return pd.DataFrame(table).assign(lower=lower, upper=upper).rename_axis("rule")

    def _figures(self, stacked: bool) -> pd.DataFrame:
        lines = zip(self.values, *self.intervals.T, strict=True)
        texts = ["{:.3g} ({:.3g} to {:.3g})".format(*line) for line in lines]
        rows = [f"{rows:,.0f}" for rows in self.rows]
        return pd.DataFrame({"rows": rows, f"{self.target} (95% interval)": texts})
