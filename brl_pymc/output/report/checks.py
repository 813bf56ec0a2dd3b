"""The predictive checks' section of any report."""

import pandas as pd

from ...validation.checks.cases import REPLICATES
from ...validation.checks.verdict import LEVEL, PredictiveChecks
from ..plots.fit import plot_calibration
from .blocks import Block, Grid, Paragraph, Picture, Verdict

SUBGROUPS_SHOWN = 5


def checks_section(checks: PredictiveChecks | None) -> list[Block]:
    if checks is None:
        return [Paragraph("Not run: this model keeps no rows. Give them: report(path, X, y).")]
    summary = checks.to_text_frame().reset_index(names="check").rename(columns=str.capitalize)
    summary = summary.rename(columns={"P-value": "p"})
    tables = {
        "The worst fitted subgroups of a single condition.": checks.subgroups,
        "The worst fitted of all antecedents and pairs of conditions. A pair whose own rate fits "
        "is listed because the effect of one condition depends on the other.": checks.search,
    }
    return [
        Verdict(checks.verdict, checks.passed),
        Paragraph(
            f"The real outcomes are compared with {REPLICATES} sets of outcomes drawn from the "
            f"posterior. A check fails at p \N{LESS-THAN OR EQUAL TO} {LEVEL}, allowing for all "
            "the subgroups searched. Training rows make a mild test, and held-out rows a sterner "
            "one. Many rows reveal small misfits: judge the size of a gap as well."
        ),
        Grid.of(summary, text=(0, 2, 3)),
        Picture.of(
            plot_calibration(checks),
            "Calibration of the posterior's average prediction. On training rows a point may lie "
            "outside its bar although the check passes, because the bins have seen the outcomes.",
        ),
        *(_subgroups(table, checks, text) for text, table in tables.items() if len(table)),
    ]


def _subgroups(table: pd.DataFrame, checks: PredictiveChecks, caption: str) -> Grid:
    shown, of = checks.shown, checks.target if checks.are_probabilities else "Of"
    lines = [
        (
            line.subgroup,
            line.outcome,
            f"{line.rows:,}",
            shown(line.observed),
            f"{shown(line.predicted)} ({shown(line.lower)} to {shown(line.upper)})",
            f"{line.p_value:.3f}",
        )
        for line in table.drop_duplicates("columns").head(SUBGROUPS_SHOWN).itertuples()
    ]
    headings = ["Subgroup", of, "Rows", "Observed", "Predicted (95% range)", "p"]
    return Grid.of(pd.DataFrame(lines, columns=headings), caption, (0, 1))
