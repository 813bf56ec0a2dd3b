"""Scoring a file a batch at a time."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ..data.columns import UNSEEN
from ..data.table import Table, encode_table
from ..files import FileOptions
from ..files.reading import Reading, stream_file
from ..output.spreadsheet import csv_bytes, csv_cells, csv_header, csv_rows
from ..rules.decision_list import DEFAULT
from ..rules.reasons import reason_codes
from ..validation.decisions import read_payoffs

_OUTPUT_CELLS = 500_000


def write_predictions(
    sink: IO[bytes],
    classifier: Any,
    data: str,
    options: FileOptions,
    keep: list[str],
    intervals: bool,
    payoffs: dict[str, Any],
    reasons: bool = False,
) -> None:
    """Write the CSV, then warn of values that the model could not use."""
    scorer, doubts = _Scorer(classifier, intervals, payoffs, reasons), _Doubts(classifier._units)
    header = csv_header([*keep, *scorer.names])
    for reading, kept in stream_file(data, options, scorer.columns, keep):
        table = encode_table(reading.frame, scorer.columns)
        doubts.add(reading, table)
        for rows in _slices(table.n_rows, _OUTPUT_CELLS // len(scorer.names)):
            cells = [*(csv_cells(c[rows]) for c in kept), scorer.rows(table.take(rows))]
            sink.writelines([header, csv_bytes(csv_rows(cells))])
            header = b""
    sink.write(header)
    sink.flush()
    for message in doubts.messages():
        warnings.warn(message, stacklevel=1)


class _Scorer:
    """The model's part of each output row."""

    def __init__(
        self, classifier: Any, intervals: bool, payoffs: dict[str, Any], reasons: bool
    ) -> None:
        self._classifier, self._intervals, self._reasons = classifier, intervals, reasons
        self._payoffs = read_payoffs(classifier.classes_, **payoffs) if payoffs else None
        self._list = getattr(classifier, "rule_list_", None)
        by_posterior = getattr(classifier, "predict_with", "list") == "posterior"
        if by_posterior:
            self._list = None  # no single rule decides
        source = classifier.antecedents_ if by_posterior else classifier._fitted_model()
        self.columns = [c for c in source.columns if c.name in classifier.columns_used_]
        kinds = ["P", "lower", "upper"] if intervals else ["P"]
        self.names = ["prediction", *(f"{k}({c})" for k in kinds for c in classifier.classes_)]
        self.names += ["action"] * bool(payoffs)
        if reasons and self._list is None:
            raise ValueError("--reasons needs a printed rule list, not a network or --posterior.")
        if self._list is not None:
            self.names += ["rule", "antecedent", *["reasons"] * reasons]
            texts = [*self._list.texts, DEFAULT]
            figures = self._cells(self._list.probabilities, self._list.intervals)
            self._by_rule = csv_rows([*figures, csv_cells(range(len(texts))), csv_cells(texts)])

    def rows(self, table: Table) -> pa.Array:
        if self._list is not None:
            cells = [self._by_rule.take(self._list.decision_rule(table))]
            if self._reasons:
                texts, codes = reason_codes(self._list, table)
                return csv_rows([*cells, csv_cells(texts).take(codes)])
            return cells[0]
        intervals = self._classifier.predict_interval(table) if self._intervals else None
        return csv_rows(self._cells(self._classifier.predict_proba(table), intervals))

    def _cells(self, probabilities: np.ndarray, intervals: Any) -> list[pa.Array]:
        figures = [*probabilities.T]
        if self._intervals:
            figures += [*intervals[..., 0].T, *intervals[..., 1].T]
        cells = [_labels(self._classifier.classes_, probabilities.argmax(axis=1))]
        cells += map(csv_cells, figures)
        if self._payoffs:
            cells.append(_labels(self._payoffs.actions, self._payoffs.best(probabilities)))
        return cells


class _Doubts:
    """Counts what may be a mistake in the file, though it gets a prediction."""

    def __init__(self, units: Mapping[str, str] | None) -> None:
        self._units = units
        self._other_units: dict[str, list[str]] = {}
        self._unseen: Counter[str] = Counter()
        self._examples: dict[str, object] = {}
        self._n_empty = 0

    def add(self, reading: Reading, table: Table) -> None:
        frame, empty = reading.frame, np.full(table.n_rows, bool(table.columns))
        for column, values in zip(table.columns, table.values, strict=True):
            missing = np.isnan(values)
            empty &= missing
            if self._units is not None and not missing.all():
                both = [units.get(column.name, "no unit") for units in (self._units, reading.units)]
                if both[0] != both[1]:
                    self._other_units[column.name] = both
            if column.levels and (unseen := values == UNSEEN).any():
                self._unseen[column.name] += int(unseen.sum())
                self._examples.setdefault(column.name, frame[column.name].iloc[unseen.argmax()])
        self._n_empty += int(empty.sum())

    def messages(self) -> Iterator[str]:
        for name, (then, now) in self._other_units.items():
            yield (
                f"{name!r} had {then} after its numbers in training, but has {now} here. Nothing "
                "is converted (5% is 5), so the predictions are wrong unless the scale is the same."
            )
        for name, count in self._unseen.items():
            yield (
                f"In {count:,} rows, {name!r} has a value that was rare or absent in training, "
                f"such as {str(self._examples[name])!r}."
            )
        if self._n_empty:
            yield f"In {self._n_empty:,} rows, every column that the model uses is missing."


def _slices(n_rows: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, n_rows, size))


def _labels(labels: np.ndarray, codes: np.ndarray) -> pa.Array:
    return csv_cells([str(label) for label in labels.tolist()]).take(codes)
