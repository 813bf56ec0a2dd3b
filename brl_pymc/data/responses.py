"""Targets that have no classes: numbers, counts with their exposure, and censored times."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .cells import quoted
from .labels import Design, Labels, as_target
from .weights import Sampling, Weighting, as_weights, evidence, read_sampling

_LARGEST = 1e150  # so that squares stay finite
_EVENT_WORDS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}
_TIMES = (
    "y needs a time and an event for each row: a table with the columns 'time' and 'event', or "
    "scikit-survival's structured array"
)


@dataclass(frozen=True, eq=False)
class Response(Labels):
    """A checked target. To code that groups rows by class, all its rows are of one.

    Attributes
    ----------
    values : ndarray (row, 2)
        A number and 1; a count and its exposure; or a time, and 1 if it ended in the event.
    censored : bool
        Whether they are times.
    second_column : str, optional
        The name that the exposure or the time came with.
    """

    values: np.ndarray = field(kw_only=True)
    censored: bool = field(default=False, kw_only=True)
    second_column: str | None = field(default=None, kw_only=True)

    @classmethod
    def of(cls, name: str, values: np.ndarray, weights: Any = None, **others: Any) -> Self:
        codes, weights = np.zeros(len(values), np.int64), as_weights(weights, len(values))
        return cls(name, np.array([name]), codes, weights, values=values, **others)

    def take(self, rows: Any) -> Self:
        return replace(super().take(rows), values=self.values[rows])

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The different values (2, value) and their weights, whatever the order of the rows."""
        values, which = distinct_values(self.values)
        return values.T, np.bincount(which, self.weights)

    def weighed(self, design: Design) -> Self:
        """With the user's positive weights as evidence."""
        sampling = read_sampling(self.weights, design.groups, design.weight_type)
        if sampling.weights is sampling.counts and sampling.groups is None:
            return self
        weights, weighting = self.evidence(sampling)
        counts, groups = sampling.counts, sampling.groups
        return replace(self, weights=weights, weighting=weighting, row_counts=counts, groups=groups)

    def evidence(self, sampling: Sampling) -> tuple[np.ndarray, Weighting]:
        """Each row's weight in a likelihood, and the account of it."""
        seen, size = self.values.T[::-1] if self.censored else self.values.T
        expected = size * (sampling.counts @ seen) / (sampling.counts @ size)
        return evidence(sampling, self.codes, 1, (seen - expected) / (self.censored or size**0.5))


def distinct_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows of `values` (row, 2) in order, and which one each row is."""
    pairs, which = np.unique(values[:, 0] + 1j * values[:, 1], return_inverse=True)
    return np.column_stack([pairs.real, pairs.imag]), which


def read_response(family: str, y: Any, exposure: Any = None, sample_weight: Any = None) -> Response:
    """Check the raw target of a family. A `Response` passes through."""
    if family not in ("normal", "poisson", "survival"):
        raise ValueError(f"family must be 'normal', 'poisson' or 'survival', not {family!r}.")
    if isinstance(y, Response):
        return y
    if family == "poisson":
        return read_counts(y, exposure, sample_weight)
    if exposure is not None:
        raise ValueError(f"Only counts have an exposure; use family='poisson', not {family!r}.")
    return (read_numbers if family == "normal" else read_times)(y, sample_weight)


def read_numbers(y: Any, sample_weight: Any = None) -> Response:
    name, numbers = _target(y)
    return Response.of(name, np.column_stack([numbers, np.ones(len(numbers))]), sample_weight)


def read_counts(y: Any, exposure: Any = None, sample_weight: Any = None) -> Response:
    """The exposures may also come as a second column of `y`."""
    if exposure is None and getattr(y, "shape", ())[1:] == (2,):
        y, exposure = (column for _, column in _frame(y).items())
    name, counts = _target(y)
    _refuse(counts < 0, f"The count {name!r} is negative", "use family='normal' for such a target")
    if (counts % 1).any():
        warnings.warn(
            f"The target {name!r} has fractions, which are no counts. If it is a rate, give the "
            "counts as y and what they were divided by as exposure.",
            stacklevel=4,
        )
    values = np.column_stack([counts, read_exposure(exposure, len(counts))])
    return Response.of(name, values, sample_weight, second_column=_name(exposure))


def read_exposure(exposure: Any, n_rows: int) -> np.ndarray:
    """One positive number for each row; 1 by default."""
    exposure = 1.0 if exposure is None else exposure
    exposure = np.full(n_rows, exposure) if np.ndim(exposure) == 0 else exposure
    if np.shape(exposure) != (n_rows,):
        raise ValueError(f"exposure has shape {np.shape(exposure)}, but there are {n_rows:,} rows.")
    exposures = _numbers("The exposure", as_target(exposure))
    _refuse(exposures <= 0, "The exposure is zero or negative", "they have no rate, so remove them")
    return exposures


def read_times(y: Any, sample_weight: Any = None, pos_label: Any = None) -> Response:
    times, events = _time_and_event(y)
    name = _name(events) or "event"
    durations = _numbers(f"The time {times.name!r}", times)
    _refuse(durations < 0, f"The time {times.name!r} is negative", "count from each row's start")
    _refuse(events.isna().to_numpy(), f"The event {name!r} is missing", "fill or remove them")
    codes, found = pd.factorize(events)
    flags = _event_flags(name, found.tolist(), pos_label)
    values = np.column_stack([durations, np.array(flags, float)[codes]])
    return Response.of(name, values, sample_weight, censored=True, second_column=_name(times))


def _event_flags(name: str, found: list[Any], pos_label: Any) -> list[float]:
    """Whether each distinct value marks an event. True always does, as refits are given that."""
    if _word(pos_label) == "false":
        raise ValueError("pos_label cannot be False; negate the event column instead.")
    words = [_word(value) for value in found]
    if pos_label is None or all(isinstance(value, bool) for value in found):
        if unknown := [v for v, word in zip(found, words, strict=True) if word not in _EVENT_WORDS]:
            raise ValueError(
                f"The event {name!r} must be 1 or True where it happened, and 0 or False where the "
                f"row was censored, but it has the value {unknown[0]!r}. If it is coded otherwise, "
                "name the value that marks the event with pos_label or --pos-label."
            )
        return [_EVENT_WORDS[word] for word in words]
    if len(set(words) - {_word(pos_label)}) > 1:
        raise ValueError(
            f"The event {name!r} may hold pos_label={pos_label!r} and one other value, for the "
            f"censored rows, but it has {quoted(found)}."
        )
    return [float(word == _word(pos_label)) for word in words]


def _word(value: Any) -> str:
    return str(value).strip().lower().removesuffix(".0")


def _time_and_event(y: Any) -> tuple[pd.Series, pd.Series]:
    """By name; or, of two columns, the event is the one of booleans or else of 0 and 1."""
    if y is None:
        raise ValueError(f"This model requires y to be passed, but the target y is None; {_TIMES}.")
    try:
        frame = _frame(y)
    except (TypeError, ValueError):
        raise ValueError(f"{_TIMES}.") from None
    named = {str(name).lower(): column for name, column in frame.items()}
    if "time" in named and "event" in named:
        return named["time"], named["event"]
    if len(columns := [column for _, column in frame.items()]) == 2:
        for is_event in (
            [name == frame.attrs.get("event") for name in frame],
            [pd.api.types.is_bool_dtype(column) for column in columns],
            [str(name).lower() == "event" for name in frame],
            [str(name).lower() != "time" for name in frame],
            [column.dropna().isin([0, 1]).all() for column in columns],
        ):
            if sum(is_event) == 1:
                return columns[is_event.index(False)], columns[is_event.index(True)]
    raise ValueError(f"{_TIMES}. It has the columns {frame.columns.tolist()[:10]}.")


def _frame(y: Any) -> pd.DataFrame:
    if isinstance(y, pd.DataFrame):
        return y
    return y.to_pandas() if hasattr(y, "to_pandas") else pd.DataFrame(y).infer_objects()


def _name(column: Any) -> str | None:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else None


def _target(y: Any) -> tuple[str, np.ndarray]:
    if y is None:
        raise ValueError("A regressor requires y to be passed, but the target y is None.")
    target = as_target(y)
    name = "y" if target.name in (None, "") else str(target.name)
    return name, _numbers(f"The target {name!r}", target)


def _numbers(what: str, column: pd.Series) -> np.ndarray:
    if not len(column):
        raise ValueError(f"{what} has no rows.")
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported. {what} is complex.")
    if column.dtype.kind in "mM":
        raise ValueError(f"{what} holds dates or durations; give it as a number, such as of days.")
    _refuse(column.isna().to_numpy(), f"{what} is missing (NaN)", "fill or remove them")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if (text := np.isnan(numbers)).any():
        raise ValueError(f"{what} must hold numbers, but it has {column[text].iloc[0]!r}.")
    _refuse(np.abs(numbers) > _LARGEST, f"{what} is infinity or too large", "remove them")
    return numbers


def _refuse(rows: np.ndarray, fault: str, remedy: str) -> None:
    if rows.any():
        raise ValueError(f"{fault} in {rows.sum():,} of {len(rows):,} rows; {remedy}.")
