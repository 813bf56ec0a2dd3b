"""Plots of an evaluation or a validation: calibration, net benefit and the spread of risk."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...validation.results import Performance
from .canvas import BLUE, FAINT, MUTED, ORANGE, PALE_BLUE, SMALL, figure_of, panels, title, wrap

MOST_PANELS = 9
_BARS = 20


def plot_performance(result: Performance) -> Figure:
    """Draw the calibration and, for two classes, the decision curve and the spread of risk.

    Parameters
    ----------
    result : the result of `evaluate` or `validate`
        Of several classes each has a calibration panel, up to the nine commonest.
    """
    table, curve, spread = result.calibration, result.decision_curve, result.spread
    outcomes = table.groupby("outcome", sort=False)["events"].sum().nlargest(MOST_PANELS).index
    n_panels = max(len(outcomes) + 2 * (curve is not None), 1)
    n_rows, n_columns = -(-n_panels // 3), min(n_panels, 3)
    grid = panels(n_rows, n_columns, 20 + 200 * n_columns, 215 * n_rows).ravel()
    for axes, outcome in zip(grid, outcomes, strict=False):
        _calibration(axes, table[table["outcome"] == outcome], result.are_probabilities)
        title(axes, wrap(f"Calibration: {outcome}", 30, 2))
    if curve is not None and spread is not None:
        reached = spread.index[spread.cumsum().min(axis=1) >= 0.98]
        top = min(np.ceil(10 * reached[0] + 0.5) / 10, 1) if len(reached) else 1
        _net_benefit(grid[1], curve.loc[:top], top)
        _spread(grid[2], spread, top)
    for axes in grid[n_panels:]:
        axes.remove()
    return figure_of(grid[0])


def _calibration(axes: Axes, bins: pd.DataFrame, are_probabilities: bool) -> None:
    figures = bins[["predicted", "observed", "lower", "upper"]].to_numpy()
    low, high = 0 if are_probabilities else np.nanmin(figures), np.nanmax(figures)
    axes.plot([low, high], [low, high], color=FAINT, linewidth=0.8, zorder=1)
    axes.vlines(bins["predicted"], bins["lower"], bins["upper"], color=PALE_BLUE, linewidth=3)
    axes.plot(bins["predicted"], bins["observed"], "o", color=BLUE, markersize=4)
    axes.set(xlabel="Predicted", ylabel="Observed, with 95% interval")
    if are_probabilities:
        _percentages(axes.xaxis, axes.yaxis)


def _net_benefit(axes: Axes, curve: pd.DataFrame, top: float) -> None:
    axes.plot(curve["model"], color=BLUE, linewidth=1.5, label="By the model", zorder=3)
    axes.plot(curve["all"], color=ORANGE, linewidth=1, linestyle="--", label="On all")
    axes.plot(curve["none"], color=MUTED, linewidth=1, linestyle=":", label="On none")
    most = max(curve.to_numpy().max(), 1e-3)
    axes.set(xlim=(0, top), ylim=(-0.15 * most, 1.1 * most), xlabel="Risk from which one acts")
    axes.legend(frameon=False, fontsize=SMALL, loc="upper right", handlelength=1.5)
    title(axes, "Net benefit of acting")
    _percentages(axes.xaxis)


def _spread(axes: Axes, spread: pd.DataFrame, top: float) -> None:
    """The two outcomes back to back. The last bar also holds the few rows beyond it."""
    width = top / _BARS
    bars = spread.groupby(np.minimum((spread.index + 1e-9) // width, _BARS - 1)).sum()
    place = {"x": bars.index * width, "width": 0.9 * width, "align": "edge"}
    axes.bar(height=bars["with"], color=ORANGE, **place)
    axes.bar(height=-bars["without"], color=BLUE, **place)
    axes.axhline(0, color=FAINT, linewidth=0.8)
    reach = 1.25 * bars.to_numpy().max()
    axes.set(xlim=(0, top), ylim=(-reach, reach), xlabel="Predicted risk")
    for text, height, colour in ("With the event", 0.93, ORANGE), ("Without", 0.03, BLUE):
        axes.text(1, height, text, color=colour, size=SMALL, ha="right", transform=axes.transAxes)
    title(axes, "Share of rows at each risk")
    _percentages(axes.xaxis, axes.yaxis)


def _percentages(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{round(100 * abs(share), 6):g}%")
