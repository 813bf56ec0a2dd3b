"""The three checks, run together and put in words."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..texts import figure_text
from .calibration import Calibration
from .cases import REPLICATES, Cases
from .subgroups import FEWEST_ROWS, Subgroups

LEVEL = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveChecks:
    """How real outcomes compare with those drawn from the posterior. Print it for a report.

    Each table gives, for a class or a mean (``outcome``) in some ``rows``, its ``observed`` and
    ``predicted`` value, the 95% range of the drawn ones (``lower``, ``upper``) and a ``z`` score.
    A subgroup has the ``columns`` that it reads, and a ``p_value`` that allows for all the others.

    Attributes
    ----------
    p_values : Series
        One for each check. A check fails at 0.01 or less.
    calibration : DataFrame
        Rows binned by their prediction.
    subgroups : DataFrame
        Single conditions, the worst fitted first, less any that is a rule of most sampled lists.
    search : DataFrame
        The worst fitted of all antecedents and pairs of conditions, once for each set of columns.
    rows, total_rows : int
        How many rows were checked, and of how many.
    on_training_rows : bool
        Whether they are the model's own copy of its training rows.
    """

    target: str
    p_values: pd.Series
    calibration: pd.DataFrame
    subgroups: pd.DataFrame
    search: pd.DataFrame
    rows: int
    total_rows: int
    on_training_rows: bool
    are_probabilities: bool

    @property
    def passed(self) -> bool:
        return bool((self.p_values > LEVEL).all())

    @property
    def verdict(self) -> str:
        rows = f"{self.total_rows:,} {'training ' * self.on_training_rows}rows"
        if self.rows < self.total_rows:
            rows = f"a random {self.rows:,} of {rows}"
        if self.passed:
            return f"No misfit found on {rows}."
        failed = self.p_values.index[self.p_values <= LEVEL]
        return f"MISFIT on {rows}. Failed checks: {', '.join(failed).lower()}."

    def to_frame(self) -> pd.DataFrame:
        """Each check's p-value, whether it passed, and the largest discrepancy that it met."""
        bins = self.calibration.sort_values("z", key=np.abs, ascending=False)
        findings = [
            self._finding(bins.assign(subgroup="one bin")),
            self._finding(self.subgroups),
            self._finding(self.search),
        ]
        table = {"p_value": self.p_values, "passed": self.p_values > LEVEL, "largest": findings}
        return pd.DataFrame(table)

    def to_text_frame(self) -> pd.DataFrame:
        """`to_frame`, with every cell as it is printed."""
        frame = self.to_frame()
        return pd.DataFrame(
            {
                "p-value": frame["p_value"].map("{:.3f}".format),
                "passed": np.where(frame["passed"], "yes", "NO"),
                "largest discrepancy": frame["largest"],
            }
        )

    def _finding(self, table: pd.DataFrame) -> str:
        if table.empty:
            return f"no subgroup has {FEWEST_ROWS} rows"
        worst = next(table.itertuples())
        figure = f"{self.target} = {worst.outcome} in" if self.are_probabilities else worst.outcome
        return (
            f"{worst.subgroup} ({worst.rows:,} rows): {figure} {self.shown(worst.observed)}, "
            f"predicted {self.shown(worst.predicted)}"
        )

    def shown(self, rate: Any) -> str:
        """An observed or predicted rate as text."""
        return figure_text(rate, self.are_probabilities)

    def __repr__(self) -> str:
        lines = [
            f"{name:<17} p = {p_value}  {'passed' if passed == 'yes' else 'FAILED'}  {finding}"
            for name, p_value, passed, finding in self.to_text_frame().itertuples()
        ]
        return "\n".join([self.verdict, "", *lines])

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self.to_text_frame().to_html(border=0)
        return f"<p><strong>{html.escape(self.verdict)}</strong></p>{table}"


def run_checks(
    cases: Cases, rng: np.random.Generator, *, total_rows: int, on_training_rows: bool
) -> PredictiveChecks:
    """Draw outcomes for the cases, and compare the real ones with them."""
    real, calibration, rows = cases.real, Calibration(cases), slice(0)
    outcomes = np.repeat(real[None], 1 + REPLICATES, axis=0)
    for figures in cases.draws(rng):
        rows = slice(rows.stop, rows.stop + figures[0].means.shape[1])
        for figure, draws in enumerate(figures):
            outcomes[1:, figure, rows] = draws.outcomes
            calibration.add(figure, rows, draws, outcomes[:, figure, rows])

    subgroups = Subgroups(cases, outcomes)
    (p_unused, unused), (p_search, worst) = subgroups.unused(), subgroups.search(rng)
    p_values = {
        "Calibration": calibration.p_value(),
        "Simple subgroups": p_unused,
        "Subgroup search": p_search,
    }
    facts = rows.stop, total_rows, on_training_rows, cases.are_probabilities
    return PredictiveChecks(
        cases.labels.name, pd.Series(p_values), calibration.table(), unused, worst, *facts
    )
