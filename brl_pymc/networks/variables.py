"""Columns as discrete variables: numbers in quantile bins, categories as they are."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ..data.columns import Column
from ..data.identifiers import fewest_rows_to_name, head_counts
from ..data.labels import Labels
from ..data.summary import COMMON
from ..data.table import Table
from ..data.tally import tally
from ..data.thresholds import Scale
from .counts import Sample

OTHER = "(other)"


@dataclass(frozen=True)
class Variable:
    """A column and its states.

    Attributes
    ----------
    column : Column
        A category's levels are its first states. If some are rare or too many, a last state
        holds their counts, and they from then on are as unknown as any new level.
    states : tuple of str
        The name of each state.
    cuts : tuple of float
        For other kinds: a value's state is the number of cuts that it exceeds.
    """

    column: Column
    states: tuple[str, ...]
    cuts: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        """The column's name."""
        return self.column.name

    def state_of(self, values: np.ndarray) -> np.ndarray:
        """Encoded values as states; a missing or unseen one is ``len(states)``."""
        unknown = len(self.states)
        if self.column.kind == "category":
            if values.min(initial=0) >= 0:  # false if any is missing or unseen
                return values.astype(np.uint16)
            states = np.fmin(values, unknown).astype(np.int16).view(np.uint16)
            return np.minimum(states, unknown, out=states)  # unsigned, an unseen -1 is large
        states = np.zeros(len(values), dtype=np.min_scalar_type(unknown))
        for cut in self.cuts:
            states += (values > cut).view(np.uint8)  # as bytes, nothing has to be converted
        gaps = ~(values >= 0) if self.column.kind == "ordered" else np.isnan(values)
        if gaps.any():
            np.maximum(states, gaps * states.dtype.type(unknown), out=states)
        return states

    def to_dict(self) -> dict[str, Any]:
        """The variable in JSON types."""
        return {"column": self.column.to_dict(), "states": [*self.states], "cuts": [*self.cuts]}

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        """The variable that `to_dict` described."""
        return cls(Column.from_dict(state["column"]), tuple(state["states"]), tuple(state["cuts"]))


def discretize(
    table: Table, labels: Labels, bins: int, max_categories: int
) -> tuple[tuple[Variable, ...], Sample, list[str]]:
    """The class and the usable inputs, by name; their training rows; and notes for the user."""
    classes = tuple(map(str, labels.classes.tolist()))
    variables = [Variable(Column(labels.name, "category", classes), classes)]
    states = np.empty((len(table.columns) + 1, table.n_rows), dtype=np.uint16)
    states[0], notes = labels.codes, []
    heads = head_counts(labels.observed.weights)
    weights = labels.weights if (labels.weights != 1).any() else None
    least = fewest_rows_to_name(heads.sum())
    for column in sorted(table.columns, key=lambda column: column.name):
        values = table[column.name]
        column = replace(column, typical=None)  # a network sums a gap out
        if column.kind == "category":
            variable, found = _categories(column, values, heads, least, max_categories)
            notes += _pooling_note(column, variable, max_categories)
        elif column.summary and column.summary.missing and heads[values == values].sum() < least:
            continue  # its states would be a few people's values
        else:
            variable = _binned(column, values, weights, bins)
            found = variable.state_of(values)
        if len(variable.states) > 1:
            states[len(variables)] = found
            variables.append(variable)
    sizes = tuple(len(variable.states) for variable in variables)
    return tuple(variables), Sample(states[: len(sizes)], sizes, labels.weights), notes


def _categories(
    column: Column, values: np.ndarray, heads: np.ndarray, least: int, most: int
) -> tuple[Variable, np.ndarray]:
    n_levels = len(column.levels)
    codes = np.fmin(values, n_levels).astype(np.intp)
    rows = np.bincount(codes, heads, n_levels)[:n_levels]
    if n_levels <= most and (rows >= least).all():
        return Variable(column, tuple(map(str, column.levels))), codes
    commonest = np.argsort(-rows, kind="stable")[: most - 1]
    kept = np.sort(commonest[rows[commonest] >= COMMON])
    levels = tuple(column.levels[level] for level in kept)
    state_of_level = np.full(n_levels + 1, len(kept))
    state_of_level[kept], state_of_level[-1] = range(len(kept)), len(kept) + 1
    other = OTHER
    while other in levels:
        other = f"({other})"
    variable = Variable(column.with_levels(kept.tolist()), (*map(str, levels), other))
    return variable, state_of_level[codes]


def _pooling_note(column: Column, variable: Variable, most: int) -> list[str]:
    n_levels, n_kept = len(column.levels), len(variable.column.levels)
    if n_kept == n_levels or (n_kept and n_levels <= most):
        return []
    outcome = f"only the {n_kept:,} commonest are used" if n_kept else "all rare, so it is left out"
    return [f"{column.name!r} has {n_levels:,} categories; {outcome}."]


def _binned(column: Column, values: np.ndarray, weights: np.ndarray | None, bins: int) -> Variable:
    """One state for each value if they are few, and otherwise quantile bins."""
    distinct, totals = tally(values, weights)
    if len(distinct) <= bins and np.isfinite(distinct).all():
        midpoints = distinct[:-1] / 2 + distinct[1:] / 2
        cuts = np.where(midpoints < distinct[1:], midpoints, distinct[:-1])
        return Variable(column, tuple(map(column.show, distinct)), tuple(cuts.tolist()))
    cuts = Scale.of(column, distinct).quantile_cuts(totals, np.arange(1, bins) / bins)
    if not len(cuts):
        return Variable(column, ())
    shown = [column.show(cut) for cut in cuts]
    inner = [f"({low}, {high}]" for low, high in pairwise(shown)]
    return Variable(column, (f"<= {shown[0]}", *inner, f"> {shown[-1]}"), tuple(cuts.tolist()))
