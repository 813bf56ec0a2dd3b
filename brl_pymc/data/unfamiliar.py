"""Noticing rows that are unlike the training rows."""

import inspect
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from .columns import UNSEEN, Column
from .notation import unit_key

_SAMPLE = 2_000
_GLANCE = np.arange(32) * (math.sqrt(5) - 1) / 2 % 1  # spread evenly, in step with no pattern
_FEWEST_ROWS = 10
# These make rows of their own, such as a fold of one hospital or a column set to one value.
# A fitted search or calibrator only passes the user's rows on, so it is not among them.
_TOOLS = re.compile(
    r"sklearn\.(inspection\._(partial_dependence|plot)|model_selection\._validation"
    r"|(model_selection\.\w+|calibration)\._fit)"
)
_REMEDY = (
    "If that is as it should be, score with --allow-unfamiliar, or in Python within "
    "`with brl_pymc.allow_unfamiliar_rows():`."
)
_allowed = ContextVar("allowed", default=False)


@contextmanager
def allow_unfamiliar_rows() -> Iterator[None]:
    """Within this block, rows unlike the training rows get predictions and a warning.

    Outside it, a model refuses a batch in which a column that it needs is mostly missing, mostly
    new categories, in another unit, or off the scale of the training values.
    """
    token = _allowed.set(True)
    try:
        yield
    finally:
        _allowed.reset(token)


def refuse(cause: str) -> None:
    """Raise a ValueError, unless the user has said to go on."""
    if _allowed.get():
        warnings.warn(cause, stacklevel=2)
    elif not _called_by_a_tool():
        raise ValueError(f"{cause} {_REMEDY}")


def check_unit(column: Column, unit: str) -> None:
    """Refuse numbers that are written with another unit than in training."""
    trained = column.notation.unit
    if unit and trained and unit_key(unit) != unit_key(trained):
        refuse(f"Column {column.name!r} was in {trained} in training, but is in {unit} here.")


class _Oddity(NamedTuple):
    """The rows that are odd in one way, among those that could be."""

    words: str
    odd: np.ndarray
    among: np.ndarray | None
    training_share: float


class Tally:
    """Counts the odd values in batches of rows, as `Column.read` gives them."""

    def __init__(self) -> None:
        self._odd: Counter[tuple[Column, int]] = Counter()
        self._among: Counter[tuple[Column, int]] = Counter()
        self._kinds: dict[tuple[Column, int], tuple[str, float]] = {}

    def add(self, column: Column, values: np.ndarray) -> None:
        """Count one more batch of a column."""
        for number, (words, odd, among, share) in enumerate(_oddities(column, values)):
            self._odd[column, number] += int(np.count_nonzero(odd))
            self._among[column, number] += len(odd) if among is None else int(among.sum())
            self._kinds[column, number] = words, share

    def objection(self) -> str | None:
        """Why the rows so far should not be scored, if they should not."""
        for key, (words, share) in self._kinds.items():
            column, n_odd, n_rows = key[0], self._odd[key], self._among[key]
            # Any subgroup of the training rows has at most as many odd rows as they have.
            beyond_training = column.summary and n_odd > share * column.summary.rows + 0.5
            if beyond_training and _is_mostly(n_odd, n_rows, share):
                return (
                    f"Column {column.name!r} is {words} in {n_odd:,} of {n_rows:,} rows, against "
                    f"{share:.0%} in training{_usual_values(column)}."
                )
        return None


def check_batch(column: Column, values: np.ndarray) -> None:
    """Refuse a column whose values are mostly unlike those of training."""
    if len(values) < _FEWEST_ROWS or column.summary is None or _looks_ordinary(column, values):
        return
    sample = values[:: len(values) // _SAMPLE | 1]  # spares a large batch the whole count
    if all(_is_seldom(oddity) for oddity in _oddities(column, sample)):
        return
    tally = Tally()
    tally.add(column, values)
    if cause := tally.objection():
        refuse(cause)


def flags(column: Column, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each way in which a value can be unlike any in training, and the rows where it is."""
    if column.summary is None:
        return
    if not column.summary.missing:
        yield f"{column.name} missing", np.isnan(values)
    if column.levels:
        yield f"{column.name} unseen", values == UNSEEN
    for extent in column.summary.extents[:1]:
        yield f"{column.name} off scale", extent.excludes(values, small_too=False)


def row_flags(
    columns: tuple[Column, ...], values: tuple[np.ndarray, ...], n_rows: int
) -> tuple[list[str], np.ndarray]:
    """The distinct texts of the rows' `flags`, of which the first is empty, and each row's."""
    texts, codes = [""], np.zeros(n_rows, np.intp)
    for column, read in zip(columns, values, strict=True):
        for flag, where in flags(column, read):
            rows = np.flatnonzero(where)
            earlier, places = np.unique(codes[rows], return_inverse=True)
            codes[rows] = len(texts) + places
            texts += [f"{texts[code]}; {flag}" if code else flag for code in earlier]
    return texts, codes


def _oddities(column: Column, values: np.ndarray) -> Iterator[_Oddity]:
    if (summary := column.summary) is None:
        return
    gaps = np.isnan(values)
    yield _Oddity("missing", gaps, None, summary.missing)
    if column.levels:
        forgotten = max(1 - sum(summary.shares), 0)
        yield _Oddity("a new or rare category", values == UNSEEN, ~gaps, forgotten)
    for extent in summary.extents:
        among = ~gaps & (values != 0)  # zero is zero in any unit
        yield _Oddity(
            "off the training scale", extent.excludes(values), among, extent.share_outside
        )


def _looks_ordinary(column: Column, values: np.ndarray) -> bool:
    """A glance at a few rows, which a batch that is half odd passes once in a million times."""
    glance = values.take((_GLANCE * len(values)).astype(np.intp))
    if column.summary and column.summary.extents:
        usual = column.summary.usual
        ordinary = (glance >= usual.low) & (glance <= usual.high) & (abs(glance) >= usual.least)
    else:
        ordinary = glance >= 0 if column.levels else glance == glance
    return bool(np.count_nonzero(ordinary) >= 0.9 * len(glance))


def _is_seldom(oddity: _Oddity) -> bool:
    among = len(oddity.odd) if oddity.among is None else np.count_nonzero(oddity.among)
    return bool(3 * np.count_nonzero(oddity.odd) <= among)


def _is_mostly(n_odd: int, n_rows: int, training_share: float) -> bool:
    """Whether the share is over halfway from training's to all, by three standard errors."""
    halfway = min((1 + training_share) / 2, 1)
    return n_odd > n_rows * halfway + 3 * math.sqrt(n_rows * halfway * (1 - halfway))


def _usual_values(column: Column) -> str:
    if column.levels:
        return f", where it held such values as {column.levels[0]!r}"
    if column.summary and (cuts := column.summary.cuts):
        return f", where it held such values as {column.show(cuts[len(cuts) // 2])}"
    return ""


def _called_by_a_tool() -> bool:
    """Only the caller tells such rows from a mistake: a column of gaps looks the same in both."""
    frame = inspect.currentframe()
    while frame and not _TOOLS.match(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"):
        frame = frame.f_back
    return frame is not None
