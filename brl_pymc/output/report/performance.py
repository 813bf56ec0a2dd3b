"""The sections on how well a model does, whom it fails and how stable it is."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ...data.percent import percent
from ...validation.breakdown import prediction_bins
from ...validation.misses import FEWEST_ROWS
from ...validation.results import Evaluation, Performance, Validation
from ...validation.stability import TWIN_OVERLAP
from ...validation.texts import DASH, figure_text, score_name, score_text
from ..plots.performance import plot_performance
from .blocks import Block, Grid, Paragraph, Picture, Verdict

MOST_LINES = 15
MISS_LEVEL = 0.01
_IDEALS = {
    "calibration_slope": "1",
    "calibration_intercept": "0",
    "observed_expected": "1",
    "coverage": "0.95",
}
_IN_SUBGROUPS = (
    "calibration_slope",
    "observed_expected",
    "sensitivity",
    "specificity",
    "rmse",
    "coverage",
)
_NOT_VALIDATED = (
    "Not validated: the figures on this page are apparent, since they come from the rows that the "
    "model was fitted to. validate(estimator, X, y) or evaluate(model, X, y) gives figures for "
    "new rows."
)


def headline(result: Performance | None) -> Verdict:
    """The first score, and whether it may be believed."""
    if result is None:
        return Verdict("Not validated: the figures on this page are apparent.", False)
    name, line = result.metrics.index[0], result.metrics.iloc[0]
    trusted = not (
        (isinstance(result, Evaluation) and result.is_apparent) or np.isnan(line.iloc[0])
    )
    return Verdict(
        f"{score_name(name)} {_with_interval(line, result.shown)}. {result.method}", trusted
    )


def scores_section(result: Performance | None) -> list[Block]:
    if result is None:
        return [Paragraph(_NOT_VALIDATED)]
    metrics, source = result.metrics, "Each row is predicted by a refit that left it out."
    if isinstance(result, Validation):
        heading = "Validated"
        text = (
            "Validated figures estimate how the model does on new rows like these. Apparent "
            "figures come from the training rows, and flatter it."
        )
        if len(result.references):
            text += " The tuned reference models are validated on the same splits."
    elif isinstance(result, Evaluation) and result.is_apparent:
        heading, text, source = "Apparent", _NOT_VALIDATED, "These are the training rows."
    else:
        heading, source = "On the given rows", "These are the given rows."
        text = "The figures are validated only if these rows had no part in making the model."
    table = {
        "Score": metrics.index.map(_name_and_ideal),
        f"{heading} (95% interval)": metrics.apply(_with_interval, axis=1, shown=result.shown),
        **{name.capitalize(): metrics[name].map(result.shown) for name in metrics.columns[3:]},
    }
    blocks: list[Block] = [Paragraph(f"{result.method} {text}"), Grid.of(pd.DataFrame(table))]
    blocks.append(Paragraph(" ".join(result.remarks)))
    if len(result.calibration):
        caption = f"Calibration is good where the bars cross the diagonal. {source}"
        if result.decision_curve is not None:
            caption += " The model is of use at the risks where its net benefit is the highest."
        blocks.append(Picture.of(plot_performance(result), caption))
    if isinstance(result, Evaluation) and result.rules is not None:
        blocks.append(_rules(result.rules, _formatter(result)))
    return blocks


def failures_section(result: Performance | None) -> list[Block]:
    if result is None:
        return [Paragraph("Not shown: this needs new rows. The predictive checks come nearest.")]
    named = result.subgroups.groupby(level=0, sort=False)
    blocks = [_subgroups(str(by), table, result.shown) for by, table in named]
    if not blocks:
        blocks = [Paragraph("No subgroups were named; by= or --by scores any apart.")]
    blocks += _misses(result)
    if isinstance(result, Evaluation) and len(result.shift) and not result.is_apparent:
        blocks.append(_shift(result.shift))
    return blocks


def stability_section(result: Performance | None) -> list[Block]:
    if not isinstance(result, Validation):
        return [Paragraph("The fit was not repeated on other rows; validate does that.")]
    stability, shown = result.stability, _formatter(result)
    text = stability.summary
    if result.settings["method"] == "cv":
        text += " Folds share most of their rows, so a fit to a new sample would differ by more."
    blocks: list[Block] = [Paragraph(text)]
    if stability.rules is not None and len(rules := stability.rules):
        table = {"Rule": rules["clause"], "The same": rules["same"].map(_whole_percent)}
        table["Or a near twin"] = rules["twin"].map(_whole_percent)
        caption = (
            "How often a refit prints each rule. A near twin shares "
            f"{TWIN_OVERLAP:.0%} of the rows that either rule matches, or that either decides."
        )
        blocks.append(Grid.of(pd.DataFrame(table), caption))
    if len(columns := stability.columns.head(MOST_LINES)):
        table = {"Column": columns.index, "In this model": _yes_or_no(columns["in_model"])}
        table["In the refits"] = columns["refits"].map(_whole_percent)
        blocks.append(Grid.of(pd.DataFrame(table), "The columns that are used most.", (0, 1)))
    rows = stability.rows.dropna(subset="movement")
    if len(rows):
        bins = rows.groupby(prediction_bins(rows["prediction"].to_numpy()))
        means = bins.mean()
        table = {
            "Mean prediction": means["prediction"].map(shown),
            "Rows": bins.size().map(_count),
            "Lowest refit": means["lowest"].map(shown),
            "Highest refit": means["highest"].map(shown),
        }
        if not np.isnan(stability.decision_changes):
            table["Decisions changed"] = means["decision_changes"].map(figure_text)
        caption = "How far the refits move a row, on average, from low predictions to high ones."
        blocks.append(Grid.of(pd.DataFrame(table), caption))
    return blocks


def _rules(rules: pd.DataFrame, shown: Callable[[float], str]) -> Grid:
    printed = rules[["printed", "printed_lower", "printed_upper"]]
    counts = [
        _count(rows) if np.isnan(events) else f"{_count(events)} of {_count(rows)}"
        for events, rows in zip(rules["events"], rules["rows"], strict=True)
    ]
    in_words = partial(_with_interval, shown=shown)
    table = {
        "Rule": rules["clause"].mask(rules.index.duplicated(), ""),
        **({"Of": rules["outcome"]} if rules["outcome"].nunique() > 1 else {}),
        "Printed": printed.apply(in_words, axis=1),
        "Events of rows" if rules["events"].any() else "Rows": counts,
        "Observed": rules[["observed", "lower", "upper"]].apply(in_words, axis=1),
        "Share in training": rules["training_share"].map(figure_text),
        "Share here": rules["share"].map(figure_text),
    }
    caption = "What each rule prints beside what its rows here show, both with 95% intervals."
    return Grid.of(pd.DataFrame(table), caption, range(len(table) - 5))


def _subgroups(by: str, scores: pd.DataFrame, shown: Callable[[float], str]) -> Block:
    names = scores.index.get_level_values("score").unique()
    chosen = [name for name in names if name in (names[0], *_IN_SUBGROUPS)]
    chosen = chosen if len(chosen) > 2 else list(names[:3])
    lines = []
    for level, table in scores.groupby(level="subgroup", sort=False):
        table = table.droplevel([0, 1])
        cells = [_with_interval(table.loc[name], shown, gap="\n") for name in chosen]
        lines.append([level, _count(table["rows"].iloc[0]), *cells])
    frame = pd.DataFrame(lines, columns=[by, "Rows", *map(score_name, chosen)])
    return Grid.of(frame, f"Scores by {by}, with 95% intervals. A dash means too few rows to tell.")


def _misses(result: Performance) -> list[Block]:
    if not len(misses := result.misses):
        return [Paragraph(f"No subgroup of the inputs has {FEWEST_ROWS} rows to search.")]
    shown, clear = _formatter(result), misses[misses["p_value"] <= MISS_LEVEL]
    text = "In no subgroup of a single input are the predictions clearly too high or too low."
    if len(clear):
        text = (
            f"The predictions are clearly off where {'; and where '.join(clear['subgroup'][:3])}."
        )
    table = {
        "Subgroup": misses["subgroup"],
        **({"Of": misses["outcome"]} if result.calibration["outcome"].nunique() > 1 else {}),
        "Rows": misses["rows"].map(_count),
        "Predicted": misses["predicted"].map(shown),
        "Observed (95% interval)": misses[["observed", "lower", "upper"]].apply(
            partial(_with_interval, shown=shown), axis=1
        ),
        "p": misses["p_value"].map(lambda p: "<0.001" if p < 0.001 else score_text(p)),
    }
    caption = (
        "The subgroups that are predicted worst, among all of a single input. The p-values allow "
        "for that search. Many rows reveal small gaps, so judge their size too."
    )
    grid = Grid.of(pd.DataFrame(table), caption, range(len(table) - 4))
    return [Verdict(text, not len(clear)), grid]


def _shift(shift: pd.DataFrame) -> Grid:
    shift = shift.head(MOST_LINES)
    table = {
        "Column": shift.index,
        "Part that moved most": shift["part"],
        "In training": shift["training_share"].map(figure_text),
        "Here": shift["share"].map(figure_text),
        "Stability index": shift["psi"].map(score_text),
        "Beyond chance": _yes_or_no(shift["psi"] > shift["by_chance"]),
    }
    caption = (
        "How the columns that the model reads have shifted since training. By custom, a population "
        "stability index above 0.1 deserves a look, and one above 0.25 is a large shift."
    )
    return Grid.of(pd.DataFrame(table), caption, (0, 1))


def _name_and_ideal(score: str) -> str:
    ideal = _IDEALS.get(score.partition("[")[0])
    return score_name(score) + (f" (ideally {ideal})" if ideal else "")


def _formatter(result: Performance) -> Callable[[float], str]:
    return partial(figure_text, is_probability=result.are_probabilities)


def _whole_percent(value: float) -> str:
    return DASH if np.isnan(value) else percent(value, 0)


def _count(value: float) -> str:
    return f"{value:,.0f}"


def _yes_or_no(flags: pd.Series) -> np.ndarray:
    return np.where(flags, "yes", "no")


def _with_interval(line: pd.Series, shown: Callable[[float], str], gap: str = " ") -> str:
    """The first three figures of a line: an estimate and its bounds."""
    value, low, high = line.iloc[:3]
    return DASH if np.isnan(value) else f"{shown(value)}{gap}({shown(low)} to {shown(high)})"
