"""How far the columns of new rows have moved from those of the training rows."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..data.columns import Column
from ..data.table import Table

_COLUMNS = ["psi", "by_chance", "part", "training_share", "share"]


def column_shift(
    table: Table, weights: np.ndarray, n_rows: float, n_trained: float
) -> pd.DataFrame:
    """Each column's population stability index, and the part of it whose share moved most.

    `table` has its gaps. ``by_chance`` is the index that two samples of these effective sizes
    from one population exceed one time in twenty.
    """
    lines = {}
    for column, values in zip(table.columns, table.values, strict=True):
        if column.summary is not None:
            names, before, now = _shares(column, values, weights)
            # Half a row in each part keeps an empty part from making the index infinite.
            least = 0.5 / min(n_rows, n_trained)
            psi = (now - before) @ np.log((now + least) / (before + least))
            freedom = max(np.count_nonzero(before + now > 1e-9) - 1, 1)
            chance = chdtri(freedom, 0.05) * (1 / n_rows + 1 / n_trained)
            most = np.abs(now - before).argmax()
            lines[column.name] = psi, chance, names[most], before[most], now[most]
    table_of_shifts = pd.DataFrame(lines.values(), pd.Index(lines, name="column"), _COLUMNS)
    return table_of_shifts.sort_values("psi", ascending=False, kind="stable")


def _shares(
    column: Column, values: np.ndarray, weights: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The column's parts, with their shares in training and now. Gaps are the last part."""
    summary = column.summary
    assert summary is not None
    if column.kind in ("category", "ordered"):
        names = [*map(str, column.levels), "a new or rare category"]
        shares = [*summary.shares, max(1 - sum(summary.shares), 0)]
        parts = np.where(values >= 0, values, len(column.levels)).astype(np.intp)
    else:
        cuts = [column.show(cut) for cut in summary.cuts]
        names = [f"over {low} up to {high}" for low, high in pairwise(cuts)]
        names = [f"up to {cuts[0]}", *names, f"over {cuts[-1]}"] if cuts else ["present"]
        shares = list(summary.shares) or [0.0]
        parts = np.zeros(len(values), np.uint8)
        for cut in summary.cuts:
            parts += values > cut
    parts[np.isnan(values)] = len(names)
    now = np.bincount(parts, weights, len(names) + 1) / weights.sum()
    before = np.append(np.multiply(shares, 1 - summary.missing), summary.missing)
    return [*names, "missing"], before, now
