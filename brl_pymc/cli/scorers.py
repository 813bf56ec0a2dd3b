"""A model's part of each row that ``brl predict`` writes."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..data.columns import Column
from ..data.table import Table
from ..output.spreadsheet import csv_cells, csv_rows
from ..rules.decision_list import DEFAULT
from ..rules.reasons import reason_codes
from ..validation.decisions import read_payoffs
from .terminal import tell


class Scorer:
    """Writes what a model predicts, and then the rule that decides, if one does.

    Attributes
    ----------
    given : list of Column
        What it reads besides the model's inputs.
    """

    def __init__(self, model: Any, names: list[str], reasons: bool) -> None:
        self.model, self.names, self.given, self._reasons = model, names, list[Column](), reasons
        self._list = model.structure_ if model.predicts_by_list else None
        if reasons and self._list is None:
            raise ValueError("--reasons needs a printed rule list, not a network or --posterior.")
        if self._list is not None:
            self.names = [*names, "rule", "antecedent", *["reasons"] * reasons]
            texts = [*self._list.texts, DEFAULT]
            self._rules = csv_rows([csv_cells(range(len(texts))), csv_cells(texts)])

    def rows(self, table: Table, *given: np.ndarray) -> pa.Array:
        if self._list is None:
            return csv_rows(self._figures(table, *given))
        decided = self._list.decision_rule(table)
        if given:
            cells = [*self._figures(table, *given), self._rules.take(decided)]
        else:  # the rows of one rule are all alike
            rules, examples = np.unique(decided, return_index=True)
            lines = csv_rows([*self._figures(table.take(examples)), self._rules.take(rules)])
            cells = [lines.take(np.searchsorted(rules, decided))]
        if self._reasons:
            texts, codes = reason_codes(self._list, table)
            cells.append(csv_cells(texts).take(codes))
        return csv_rows(cells) if len(cells) > 1 else cells[0]

    def _figures(self, table: Table, *given: np.ndarray) -> list[pa.Array]:
        raise NotImplementedError


class _ClassScorer(Scorer):
    def __init__(self, model: Any, intervals: bool, reasons: bool, payoffs: dict[str, Any]) -> None:
        self._intervals = intervals
        self._payoffs = read_payoffs(model.classes_, **payoffs) if payoffs else None
        kinds = ["P", "lower", "upper"] if intervals else ["P"]
        names = ["prediction", *(f"{k}({c})" for k in kinds for c in model.classes_)]
        super().__init__(model, names + ["action"] * bool(payoffs), reasons)

    def _figures(self, table: Table, *given: np.ndarray) -> list[pa.Array]:
        probabilities = self.model.predict_proba(table)
        figures = [*probabilities.T]
        if self._intervals:
            figures += [end for ends in self.model.predict_interval(table).T for end in ends]
        cells = [_labels(self.model.classes_, probabilities.argmax(axis=1))]
        cells += map(csv_cells, figures)
        if self._payoffs:
            cells.append(_labels(self._payoffs.actions, self._payoffs.best(probabilities)))
        return cells


class _MeanScorer(Scorer):
    def __init__(self, model: Any, intervals: bool, reasons: bool, exposure: str | None) -> None:
        self._kinds = ["mean", "outcome"] * intervals
        ends = ["lower", "upper", "outcome_lower", "outcome_upper"] * intervals
        super().__init__(model, ["prediction", *ends], reasons)
        self.given = [Column(exposure, "number")] if exposure else []
        if model.second_column_ and not exposure:
            tell(f"Predictions are for each unit of {model.second_column_!r}; see --exposure.")

    def _figures(self, table: Table, *given: np.ndarray) -> list[pa.Array]:
        intervals = (self.model.predict_interval(table, *given, of=kind) for kind in self._kinds)
        ends = [end for interval in intervals for end in interval.T]
        return [*map(csv_cells, [self.model.predict(table, *given), *ends])]


class _RiskScorer(Scorer):
    def __init__(self, model: Any, intervals: bool, reasons: bool, horizons: list[float]) -> None:
        self._intervals, self._horizons = intervals, horizons or [model.horizon_]
        kinds = ["risk", "lower", "upper"] if intervals else ["risk"]
        names = [f"{kind}({time:.10g})" for kind in kinds for time in self._horizons]
        super().__init__(model, ["prediction", *names], reasons)

    def _figures(self, table: Table, *given: np.ndarray) -> list[pa.Array]:
        figures = [self.model.predict(table), *self.model.predict_risk(table, self._horizons).T]
        if self._intervals:
            bands = self.model.predict_interval(table, self._horizons)
            figures += [end for ends in bands.T for end in ends]
        return [*map(csv_cells, figures)]


def make_scorer(
    model: Any,
    intervals: bool,
    reasons: bool,
    payoffs: dict[str, Any],
    exposure: str | None,
    horizons: list[float],
) -> Scorer:
    """The scorer for a model's kind of outcome. An option for another kind is refused."""
    family = model.family
    for given, wanted, fault in (
        (payoffs, "classes", "--utilities and --costs are for a model of classes"),
        (exposure, "poisson", "--exposure is for a model of counts"),
        (horizons, "survival", "--horizon is for a model that was fitted with --time"),
    ):
        if given and family != wanted:
            raise ValueError(f"{fault}, which this is not.")
    if family == "classes":
        return _ClassScorer(model, intervals, reasons, payoffs)
    if family == "survival":
        return _RiskScorer(model, intervals, reasons, horizons)
    return _MeanScorer(model, intervals, reasons, exposure)


def _labels(labels: np.ndarray, codes: np.ndarray) -> pa.Array:
    return csv_cells([str(label) for label in labels.tolist()]).take(codes)
