"""Searching the inputs for subgroups in which a model's own predictions are too high or too low."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..data.conditions import Condition, Missing, OneOf, Range, describe
from ..data.table import Grid, column_names, learn_table
from ..rules.wording import reworded
from .fitted import FittedModel
from .rows import Rows

MOST_ROWS = 20_000
FEWEST_ROWS = 20
SHOWN = 8
_MOST_TESTS = 1_000
_MOST_LEVELS = 12
_COLUMNS = ["subgroup", "outcome", "rows", "predicted", "observed", "lower", "upper", "p_value"]


def largest_misses(rows: Rows, predicted: np.ndarray, model: Any) -> pd.DataFrame:
    """The single conditions whose observed figure is least like the predicted, the worst first.

    The p-values allow for all the subgroups that were tried, by Bonferroni's rule.
    """
    inputs = model.input_names_ if isinstance(model, FittedModel) else column_names(rows.grid)
    if len(rows) > MOST_ROWS:
        some = np.sort(np.random.default_rng(0).choice(len(rows), MOST_ROWS, replace=False))
        rows, predicted = rows.take(some), predicted[some]
    outcome, sampling, tests = rows.outcome, rows.sampling, []
    expected = outcome.expected(predicted)
    for condition, inside in _subgroups(rows.grid, inputs):
        if FEWEST_ROWS <= (size := sampling.counts @ inside) < sampling.counts.sum():
            for figure, predictions in enumerate(expected.T):
                if not np.isnan(chance := outcome.misfit(figure, predictions, inside, sampling)):
                    tests.append((chance, condition, inside, figure, size))
        if len(tests) >= _MOST_TESTS:
            break
    worst: list[tuple[Any, ...]] = []
    for chance, condition, inside, figure, size in sorted(tests, key=lambda test: test[0]):
        # Of a column's overlapping cuts, the worst says it all.
        if all(condition.column != other.column for other, *_ in worst) and len(worst) < SHOWN:
            weights, p_value = sampling.weights * inside, min(chance * len(tests), 1)
            seen = outcome.observed(figure, weights).estimate(sampling)
            figures = size, outcome.mean(expected[:, figure], weights), seen.value, *seen.interval()
            worst.append((reworded(condition), outcome.figures[figure], *figures, p_value))
    return pd.DataFrame([(describe([first]), *rest) for first, *rest in worst], columns=_COLUMNS)


def _subgroups(grid: Grid, inputs: list[str]) -> Iterator[tuple[Condition, np.ndarray]]:
    """Each input's gaps, and its commonest categories or the two sides of its quartiles."""
    frame = pd.DataFrame(grid).set_axis(column_names(grid), axis=1)
    for name in (name for name in inputs if name in frame):
        with suppress(ValueError):  # a column that the model does not read may hold anything
            table = learn_table(frame[[name]])
            (column,), (values,) = table.columns, table.values
            if column.summary is None:
                continue
            conditions: list[Condition] = [Missing(column)]
            if column.levels:
                commonest = np.argsort(column.summary.shares)[::-1][:_MOST_LEVELS]
                conditions += [OneOf(column, (float(level),)) for level in commonest]
            cuts = column.summary.cuts
            for cut in cuts if len(cuts) < 4 else [cuts[k * len(cuts) // 4] for k in (1, 2, 3)]:
                conditions += [Range(column, high=cut), Range(column, low=cut)]
            yield from ((condition, condition.holds(values)) for condition in conditions)
