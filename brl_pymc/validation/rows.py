"""Labelled rows to score a model on, and their subgroups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.table import Grid, as_grid, column_names, require_columns
from ..data.weights import Sampling, as_codes, as_weights
from .outcome import Outcome

MOST_LEVELS = 60
_FEW_VALUES = 10


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of positive weight.

    Attributes
    ----------
    grid : DataFrame or array
    outcome : Outcome
    sampling : Sampling
    weights : ndarray
        As the user gave them.
    places : ndarray
        Where each row stood in the user's table.
    subgroups : dict of str to Categorical
    """

    grid: Grid
    outcome: Outcome
    sampling: Sampling
    weights: np.ndarray
    places: np.ndarray
    subgroups: dict[str, pd.Categorical]

    @classmethod
    def read(
        cls, X: Any, outcome: Outcome, sample_weight: Any, groups: Any, weight_type: str, by: Any
    ) -> Self:
        """Check what the user gave, and drop the rows of weight zero."""
        grid = as_grid(X)
        if len(grid) != len(outcome):
            raise ValueError(f"X has {len(grid):,} rows, but y has {len(outcome):,}.")
        weights, groups = (
            as_weights(sample_weight, len(grid)),
            as_codes("groups", groups, len(grid)),
        )
        kept = np.flatnonzero(weights)
        subgroups = {name: _levels(name, v.take(kept)) for name, v in _columns(by, grid).items()}
        if len(kept) < len(grid):
            grid, outcome, weights = grid.take(kept, axis=0), outcome.take(kept), weights[kept]
            groups = None if groups is None else groups[kept]
        sampling = outcome.sampling(weights, groups, weight_type)
        return cls(grid, outcome, sampling, weights, kept, subgroups)

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows."""
        return type(self)(
            self.grid.take(rows, axis=0),
            self.outcome.take(rows),
            self.sampling.take(rows),
            self.weights[rows],
            self.places[rows],
            {name: levels.take(rows) for name, levels in self.subgroups.items()},
        )


def _columns(by: Any, grid: Grid) -> dict[str, pd.Series]:
    """The columns that `by` names or holds."""
    if by is None:
        return {}
    names = [by] if isinstance(by, str) else by
    if isinstance(names, list | tuple) and len(names) != len(grid):
        require_columns(names, present := column_names(grid))
        return {name: pd.DataFrame(grid).iloc[:, present.index(name)] for name in names}
    if not isinstance(by, Mapping | pd.DataFrame):
        by = {getattr(by, "name", None) or "subgroup": by}
    for name, values in by.items():
        if np.shape(values) != (len(grid),):
            raise ValueError(f"The subgroups {name!r} need one value for each row of X.")
    return {str(name): pd.Series(values) for name, values in by.items()}


def _levels(name: str, values: pd.Series) -> pd.Categorical:
    """Subgroups: a column's own values, or the quartiles of a number. Gaps are one more."""
    if values.dtype.kind in "iufMm" and values.nunique() > _FEW_VALUES:
        quartiles = values.quantile([0.25, 0.5, 0.75], interpolation="lower").unique()
        codes = sum((values > cut).fillna(False).to_numpy(np.intp) for cut in quartiles)
        ends = values.groupby(np.asarray(codes)).agg(["min", "max"]).map(_shown)
        texts = ends["min"].where(ends["min"] == ends["max"], ends["min"] + " to " + ends["max"])
        named = pd.Series(codes).map(texts).mask(values.isna().to_numpy())
        levels = pd.Categorical(named, texts.unique())
    else:
        levels = pd.Categorical(values)
    if len(levels.categories) > MOST_LEVELS:
        raise ValueError(
            f"{name!r} makes {len(levels.categories):,} subgroups, more than the limit of "
            f"{MOST_LEVELS}; join its rare values first."
        )
    if levels.isna().any():
        levels = levels.add_categories("(missing)").fillna("(missing)")
    return levels


def _shown(value: Any) -> str:
    return (
        f"{value:.{4 if abs(value) < 1000 else 15}g}"
        if isinstance(value, float)
        else str(value).removesuffix(" 00:00:00")
    )
