"""Scores in parts of the rows: by subgroup, by predicted value and by rule."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .rows import Rows
from .scores import score_table

_BINS = 10
_FEW_PREDICTIONS = 15
_RATES = ["rows", "events", "predicted", "observed", "lower", "upper"]


def by_subgroup(rows: Rows, predicted: np.ndarray, scores: pd.Index) -> pd.DataFrame:
    """Every score in every subgroup. An empty subgroup has blanks."""
    tables = {}
    for name, levels in rows.subgroups.items():
        parts = _parts(levels.codes, len(levels.categories))
        for level, part in zip(levels.categories, parts, strict=True):
            outcome, sampling = rows.outcome.take(part), rows.sampling.take(part)
            table = score_table(outcome.estimates(predicted[part], sampling) if len(part) else {})
            tables[name, level] = table.reindex(scores).assign(rows=sampling.counts.sum())
    if not tables:
        return pd.DataFrame(columns=["estimate", "lower", "upper", "rows"])
    return pd.concat(tables, names=["by", "subgroup"])


def by_prediction(rows: Rows, predicted: np.ndarray) -> pd.DataFrame:
    """Observed against predicted, in each of the `prediction_bins`."""
    lines = []
    for figure, expected in enumerate(rows.outcome.expected(predicted).T):
        for part in _parts(prediction_bins(expected), 1):
            if len(part):
                lines.append((rows.outcome.figures[figure], *_rates(rows, part, figure, expected)))
    return pd.DataFrame(lines, columns=["outcome", *_RATES])


def prediction_bins(predictions: np.ndarray) -> np.ndarray:
    """A number for each predicted value or, if they are many, for each tenth of them."""
    cuts = np.unique(predictions)
    if len(cuts) > _FEW_PREDICTIONS:
        cuts = np.quantile(predictions, np.arange(1, _BINS) / _BINS, method="lower")
    return np.searchsorted(cuts, predictions)


def by_rule(rows: Rows, rules: Any, positions: np.ndarray) -> pd.DataFrame:
    """What each rule of a list prints, beside what its rows here show."""
    trained, printed = rows.outcome.printed(rules)
    lines = []
    for rule, part in enumerate(_parts(positions, len(rules) + 1)):
        for figure, name in enumerate(rows.outcome.figures):
            n_rows, events, _, *observed = _rates(rows, part, figure, None)
            shares = trained[rule] / trained.sum(), n_rows / rows.sampling.counts.sum()
            figures = *printed[rule, figure], n_rows, events, *observed, *shares
            lines.append((rule, rules.clauses[rule], name, *figures))
    printed_columns = ["printed", "printed_lower", "printed_upper"]
    columns = ["rule", "clause", "outcome", *printed_columns, "rows", "events", *_RATES[3:]]
    return pd.DataFrame(lines, columns=[*columns, "training_share", "share"]).set_index("rule")


def _rates(rows: Rows, part: np.ndarray, figure: int, expected: Any) -> tuple[float, ...]:
    if not len(part):
        return 0, rows.outcome.take(part).events(figure, part), np.nan, np.nan, np.nan, np.nan
    outcome, sampling = rows.outcome.take(part), rows.sampling.take(part)
    observed = outcome.observed(figure, sampling.weights).estimate(sampling)
    mean = np.nan if expected is None else outcome.mean(expected[part], sampling.weights)
    counts = sampling.counts.sum(), outcome.events(figure, sampling.counts)
    return *counts, mean, observed.value, *observed.interval()


def _parts(codes: np.ndarray, n_parts: int) -> Iterator[np.ndarray]:
    order = np.argsort(codes.astype(np.int16), kind="stable")
    yield from np.split(order, np.bincount(codes, minlength=n_parts).cumsum()[:-1])
