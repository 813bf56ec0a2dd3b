"""Plots of how well a model predicts: calibration, and accuracy against length."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...posterior.draws import as_posterior
from ...posterior.printed import length_curve
from ...validation.checks.run import predictive_checks
from ...validation.checks.verdict import PredictiveChecks
from ...validation.fitted import list_of
from ...validation.texts import score_name
from .canvas import (
    BLUE,
    FAINT,
    MUTED,
    ORANGE,
    PALE_BLUE,
    SMALL,
    figure_of,
    panels,
    title,
    with_legend,
    wrap,
)

MOST_PANELS = 8
FEWEST_IN_BIN = 5


def plot_calibration(source: Any, X: Any = None, y: Any = None) -> Figure:
    """Draw observed against predicted rates, over the range that the model expects.

    Of more than eight classes, the worst calibrated are shown. Bins of under five rows are not.

    Parameters
    ----------
    source : PredictiveChecks, or whatever `predictive_checks` takes
    X, y : optional
        As for `predictive_checks`.
    """
    checks = source if isinstance(source, PredictiveChecks) else predictive_checks(source, X, y)
    table = checks.calibration
    worst = table["z"].abs().groupby(table["outcome"]).max().nlargest(MOST_PANELS).sort_index()
    rows = -(-len(worst) // 4)
    columns = -(-len(worst) // rows)
    side = 240 if len(worst) == 1 else 145
    grid = panels(rows, columns, 30 + side * columns, 40 + side * rows)
    for axes, outcome in zip(grid.flat, worst.index, strict=False):
        _calibration_panel(axes, table[table["outcome"] == outcome], checks.are_probabilities)
        name = f"{checks.target} = {outcome}" if checks.are_probabilities else outcome
        title(axes, wrap(name, side // 7, 2))
    for axes in grid.flat[len(worst) :]:
        axes.remove()
    figure = with_legend(grid[0, 0], *grid[0, 0].get_legend_handles_labels())
    figure.supxlabel("Predicted", fontsize=SMALL, color=MUTED)
    figure.supylabel("Observed", fontsize=SMALL, color=MUTED)
    return figure


def _calibration_panel(axes: Axes, bins: pd.DataFrame, are_probabilities: bool) -> None:
    bins = bins[bins["rows"] >= min(FEWEST_IN_BIN, bins["rows"].max())]
    x, figures = bins["predicted"], bins[["predicted", "observed", "lower", "upper"]].to_numpy()
    ends = [0 if are_probabilities else figures.min(), figures.max()]
    axes.plot(ends, ends, color=FAINT, linewidth=0.8, zorder=1)
    axes.vlines(x, bins["lower"], bins["upper"], color=PALE_BLUE, lw=5, label="Expected (95%)")
    axes.plot(x, bins["observed"], "o", color=BLUE, markersize=4, label="Observed")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        if are_probabilities:
            axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def plot_length_curve(source: Any, X: Any = None, y: Any = None) -> Figure:
    """Draw the scores of `length_curve` against the length of the printed list.

    Parameters
    ----------
    source : a fitted rule list, or the result of ``pm.sample``
    X, y : optional
        Held-out rows to score on. Without them the scores are on the hopeful side.
    """
    is_estimator = list_of(source) is not None
    curve = source.length_curve(X, y) if is_estimator else length_curve(source, X, y)
    grid = panels(1, curve.shape[1], max(520 * curve.shape[1] / 3, 260), 175)[0]
    is_expected = X is None and as_posterior(source).family is None
    for axes, score in zip(grid, curve.columns, strict=True):
        axes.plot(curve[score], "o-", color=BLUE, markersize=3, linewidth=1)
        title(axes, score_name(str(score)) + ", as expected" * is_expected)
        axes.set_xlabel("Rules")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if is_estimator:
            ring = {"mfc": "none", "mec": ORANGE, "ms": 9, "mew": 1.3, "label": "The printed list"}
            axes.plot(curve[score].reindex([len(source.rule_list_)]), "o", **ring)
    if is_estimator:
        grid[0].legend(frameon=False, fontsize=SMALL, handletextpad=0.2)
    return figure_of(grid[0])
