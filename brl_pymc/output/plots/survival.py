"""Each printed rule's survival curve, beside the Kaplan-Meier estimate of its rows."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...data.responses import Response, read_times
from ...families.kaplan_meier import kaplan_meier
from ...rules.value_lists import SurvivalList
from ...validation.fitted import list_of
from .canvas import BLUE, FAINT, INK, MUTED, PALE_BLUE, SMALL, panels, title, with_legend, wrap

MOST_PANELS, _ACROSS, _POINTS = 12, 3, 200


def plot_survival(model: Any, X: Any = None, y: Any = None, sample_weight: Any = None) -> Figure:
    """Draw each rule's survival with its 95% band, and Kaplan-Meier for the rows that it decides.

    Where the two part, the rule's hazard is not proportional to the others'. Of more than twelve
    rules, those with the most rows are shown.

    Parameters
    ----------
    model : fitted BayesianRuleListSurvival
    X, y, sample_weight : optional
        Other rows for Kaplan-Meier, such as held-out ones. By default it is of the training rows.
    """
    if not isinstance(rules := list_of(model), SurvivalList):
        raise ValueError("plot_survival needs a fitted BayesianRuleListSurvival.")
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither.")
    times = np.linspace(0, rules.times[-1], _POINTS)
    rows, observed = rules.rows, [(rules.times, curve) for curve in rules.kaplan_meier]
    if X is not None:
        response = read_times(y, sample_weight, model.pos_label)
        rows, observed = _observed(rules, model.decision_rule(X), response, times)
    shown = np.sort(np.argsort(-rules.rows, kind="stable")[:MOST_PANELS])
    across = 2 if len(shown) == 4 else min(len(shown), _ACROSS)
    down = math.ceil(len(shown) / across)
    grid = panels(down, across, 60 + 210 * max(across, 1.6), 50 + 165 * down, sharey=True)
    fitted, bands = 1 - rules.risk_at(times), 1 - rules.interval_at(times)
    for axes, rule in zip(grid.flat, shown, strict=False):
        band = axes.fill_between(times, *bands[rule].T, color=PALE_BLUE, linewidth=0)
        (line,) = axes.plot(times, fitted[rule], color=BLUE, linewidth=1.5)
        (steps,) = axes.plot(*observed[rule], color=INK, linewidth=0.9)
        steps.set(
            **{"marker": ".", "markersize": 3, "ls": ""} if X is None else {"ds": "steps-post"}
        )
        axes.axvline(rules.horizon, color=FAINT, linewidth=0.8, zorder=0)
        title(axes, f"{wrap(rules.clauses[rule], 40, 3)}\n{rows[rule]:,.0f} rows")
        axes.set(xlim=(0, times[-1]), ylim=(0, 1.02))
        axes.set_yticks([0, 0.5, 1], ["0", "50%", "100%"])
        axes.set_xlabel("Time", fontsize=SMALL, color=MUTED)
    for axes in grid[:, 0]:
        label = f"Free of {wrap(rules.target, 20, 1)}"
        axes.set_ylabel(label, fontsize=SMALL, color=MUTED, parse_math=False)
    for axes in grid.flat[len(shown) :]:
        axes.set_axis_off()
    return with_legend(grid[0, 0], [(band, line), steps], ["Model, 95% band", "Kaplan-Meier"])


def _observed(
    rules: SurvivalList, decided: np.ndarray, response: Response, times: np.ndarray
) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    if len(response) != len(decided):
        raise ValueError(f"X has {len(decided):,} rows, but y has {len(response):,}.")
    curves = []
    for rule in range(len(rules) + 1):
        own = response.take((decided == rule) & (response.weights > 0))
        ends, events = own.values.T
        curve = kaplan_meier(ends, events, own.weights, times) if len(own) else times * np.nan
        curves.append((times, curve))
    return np.bincount(decided, minlength=len(rules) + 1), curves
