"""What `evaluate` and `validate` return."""

from __future__ import annotations

import html
from dataclasses import dataclass
from os import PathLike
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import brl_pymc

from ..data.weights import Weighting
from .texts import score_text

if TYPE_CHECKING:
    from .stability import Stability

_COLUMNS = ("sample_weight", "groups", "time", "exposure")


@dataclass(frozen=True, eq=False, repr=False)
class Performance:
    """How well a model predicts. Print it for the scores; a figure that rows cannot give is NaN.

    Attributes
    ----------
    model
        The fitted model.
    method : str
        Which rows the figures come from, in words.
    metrics : DataFrame
        A line for each score, with its ``estimate`` and 95% interval, ``lower`` to ``upper``.
    subgroups : DataFrame
        The same and the ``rows``, indexed by column, subgroup and score.
    misses : DataFrame
        The subgroups of a single input that are predicted worst, in up to 20,000 of the rows. The
        ``p_value`` allows for the search.
    calibration : DataFrame
        The ``observed`` rate and its interval against the ``predicted``, in bins of the latter.
    curves : dict of str to DataFrame
        For risks of one event, the `decision_curve` and the `spread`.
    weighting : Weighting
        How many rows were scored, and how many independent rows they are worth.
    notes : list of str
    settings : dict
        What was asked for. A column, such as of weights, is given by its name.
    """

    model: Any
    method: str
    metrics: pd.DataFrame
    subgroups: pd.DataFrame
    misses: pd.DataFrame
    calibration: pd.DataFrame
    curves: dict[str, pd.DataFrame]
    weighting: Weighting
    notes: list[str]
    settings: dict[str, Any]
    are_probabilities: bool

    @property
    def decision_curve(self) -> pd.DataFrame | None:
        """For one event, the net benefit at each threshold of the model, of all and of none."""
        return self.curves.get("decision_curve")

    @property
    def spread(self) -> pd.DataFrame | None:
        """For one event, how the rows with and without it are spread over the risks."""
        return self.curves.get("spread")

    def plot(self) -> Any:
        """Draw the calibration and, for one event, the decision curve and the spread of risk."""
        return brl_pymc.plot_performance(self)

    def report(self, path: str | PathLike[str]) -> Any:
        """Write the model and these figures as one HTML page; see `write_report`."""
        return brl_pymc.write_report(self, path)

    def shown(self, score: float) -> str:
        """A score as text."""
        return score_text(score, not self.are_probabilities)

    @property
    def remarks(self) -> list[str]:
        """The notes, after the account of any weights or groups."""
        return self.notes if self.weighting.is_plain else [str(self.weighting), *self.notes]

    def _under_table(self) -> list[str]:
        return self.remarks

    def __repr__(self) -> str:
        table = self.metrics.rename_axis(None).to_string(float_format=self.shown, na_rep="-")
        remarks = [fill(remark, 100) for remark in self._under_table()]
        return "\n".join([fill(self.method, 100), "", table, "", *remarks]).rstrip()

    def _repr_html_(self) -> str:
        table = self.metrics.to_html(float_format=self.shown, na_rep="-", border=0)
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self._under_table())
        return f"<p><strong>{html.escape(self.method)}</strong></p>{table}{remarks}"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Performance):
    """The `Performance` of a fitted model on given rows.

    Attributes
    ----------
    rules : DataFrame or None
        For each rule of a list, the ``printed`` figure and its interval; its ``rows``, ``events``
        and ``observed`` rate here; and its ``share`` of these rows and of the training rows.
    shift : DataFrame
        For each column that the model reads, the population stability index ``psi``, the value
        that it seldom exceeds ``by_chance``, and the ``part`` whose share has moved most.
    is_apparent : bool
        Whether the rows look exactly like the training rows.
    """

    rules: pd.DataFrame | None
    shift: pd.DataFrame
    is_apparent: bool


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Performance):
    """The `Performance` to expect on new rows, from repeating the whole fit.

    `model` is fitted to all the rows. `metrics` has further columns: the ``apparent`` score on the
    training rows, and the validated score of each reference model. The subgroups and curves are
    those of each row's prediction by a refit that left it out.

    Attributes
    ----------
    references : DataFrame
        The reference models' scores with their intervals, indexed by model and score.
    stability : Stability
    refits : DataFrame
        For each refit, its training ``rows``, its scores on the rows that it left out, whether it
        ``converged``, and the ``error`` that stopped it, if any.
    """

    references: pd.DataFrame
    stability: Stability
    refits: pd.DataFrame

    def _under_table(self) -> list[str]:
        return [*self.remarks, self.stability.summary]


def recorded(**given: Any) -> dict[str, Any]:
    """The settings that were given, with no row's values among them."""
    settings = {name: value for name, value in given.items() if value is not None}
    for name, value in settings.items():
        if name in _COLUMNS and np.ndim(value):
            settings[name] = (isinstance(value, pd.Series) and value.name) or "given"
        elif isinstance(value, pd.DataFrame):
            settings[name] = value.to_dict("index")
    return settings
