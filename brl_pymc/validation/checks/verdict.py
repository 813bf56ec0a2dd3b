"""The three checks, run together and put in words."""

import html
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.percent import percent
from .calibration import Calibration
from .cases import REPLICATES, Cases
from .subgroups import FEWEST_ROWS, Subgroups

LEVEL = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveChecks:
    """How real labels compare with labels drawn from the posterior. Print it for a report.

    Each table gives, for a class (``outcome``) in some ``rows``, its ``observed`` and
    ``predicted`` rate, the 95% range of the drawn rates (``lower``, ``upper``) and a ``z`` score.
    A subgroup's ``p_value`` allows for all the others that were looked at.

    Attributes
    ----------
    p_values : Series
        One for each check. A check fails at 0.01 or less.
    calibration : DataFrame
        Rows binned by predicted probability.
    subgroups : DataFrame
        Single conditions, the worst fitted first, less any that is a rule of most sampled lists.
    search : DataFrame
        The worst fitted of all antecedents and pairs of conditions.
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
        return (
            f"{worst.subgroup} ({worst.rows:,} rows): {self.target} = {worst.outcome} in "
            f"{percent(worst.observed)}, predicted {percent(worst.predicted)}"
        )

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
    """Draw labels for the cases, and compare the real ones with them."""
    labels = np.empty((1 + REPLICATES, len(cases.labels)), np.uint8)
    labels[0] = cases.labels.codes
    calibration, start = Calibration(REPLICATES, cases.labels.classes), 0
    for probabilities in cases.probabilities:
        block = labels[:, start : start + probabilities.shape[1]]
        block[1:] = _draw_labels(probabilities, rng)
        calibration.add(probabilities, block)
        start += probabilities.shape[1]

    subgroups = Subgroups(cases, labels)
    (p_unused, unused), (p_search, worst) = subgroups.unused(), subgroups.search(rng)
    p_values = {
        "Calibration": calibration.p_value(),
        "Simple subgroups": p_unused,
        "Subgroup search": p_search,
    }
    tables = calibration.table(), unused, worst
    return PredictiveChecks(
        cases.labels.name, pd.Series(p_values), *tables, start, total_rows, on_training_rows
    )


def _draw_labels(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    left = rng.random(probabilities.shape[:2])
    labels = np.zeros(left.shape, np.uint8)
    for code in range(probabilities.shape[2] - 1):
        left -= probabilities[..., code]
        labels += left >= 0
    return labels
