"""The printed list as a diagram."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...data.percent import estimated_percent, with_interval
from ...posterior.printed import fitted_list
from ...rules.decision_list import DecisionList
from ...rules.rule_list import RuleList
from ...rules.value_lists import SurvivalList, ValueList
from ...validation.fitted import list_of
from .canvas import FAINT, MUTED, SMALL, Sheet, text_width, wrap, wrap_rule

MOST_CLASSES_SIDE_BY_SIDE = 6
_KEYWORD, _COVERAGE, _SUPPORT = 36, 84, 38
_NOTE = "The first rule that matches decides. Bars are 95% credible intervals."


def printed_list(source: Any) -> Any:
    """The list that stands for an estimator or for plain draws."""
    if isinstance(source, DecisionList):
        return source
    return fitted_list(source) if (printed := list_of(source)) is None else printed


def plot_rule_list(source: Any) -> Figure:
    """Draw each rule with the rows that it decides, and its probabilities with their intervals.

    Of more than six classes, each rule shows its most probable.

    Parameters
    ----------
    source : fitted rule-list estimator, its printed list, or the result of ``pm.sample``
    """
    rules = printed_list(source)
    if isinstance(rules, ValueList):
        return _values(rules)
    if len(shown := rules.printed_classes) == 1:
        heading = wrap(f"P({rules.target} = {rules.classes[shown[0]]})", 40, 3)
        return _one_class(rules, np.repeat(shown, len(rules) + 1), heading, [])
    if len(rules.classes) > MOST_CLASSES_SIDE_BY_SIDE:
        codes = rules.probabilities.argmax(axis=1)
        names = [wrap(str(label), 22, 1) for label in rules.classes[codes]]
        return _one_class(rules, codes, "Its probability", names)
    return _every_class(rules)


def _one_class(rules: RuleList, codes: np.ndarray, heading: str, names: list[str]) -> Figure:
    lines = np.arange(len(codes))
    values, (lower, upper) = rules.probabilities[lines, codes], rules.intervals[lines, codes].T
    figures = list(map(with_interval, values, lower, upper))
    columns = [(heading, 130.0), ("", max(map(text_width, figures)))]
    if names:
        columns.insert(0, ("Likeliest class", max(70, *map(text_width, names))))
    sheet = _sheet(rules, columns, _NOTE)
    *_, named, scale, written = sheet.columns[: 2 + len(columns)]
    if names:
        sheet.fill(named, 0, names)
    sheet.ruler(scale, _top(upper))
    sheet.intervals(scale, values, lower, upper)
    sheet.fill(written, 1, figures, ha="right")
    return sheet.figure


def _top(upper: np.ndarray) -> float:
    return next(top for top in (0.02, 0.05, 0.1, 0.2, 0.5, 1.0) if upper.max() <= top)


def _values(rules: ValueList) -> Figure:
    figures, (lower, upper) = rules.estimates, rules.intervals.T
    heading = wrap(rules.figure[:1].upper() + rules.figure[1:], 40, 3)
    sheet = _sheet(rules, [(heading, 130.0), ("", max(map(text_width, figures)))], _NOTE)
    scale, written = sheet.columns[2:4]
    if isinstance(rules, SurvivalList):
        sheet.ruler(scale, _top(upper))
    else:
        ticks = MaxNLocator(3).tick_values(lower.min(), upper.max())
        sheet.scale(scale, ticks, [f"{tick:z,.7g}" for tick in ticks])
    sheet.intervals(scale, rules.values, lower, upper)
    sheet.fill(written, 1, figures, ha="right")
    return sheet.figure


def _every_class(rules: RuleList) -> Figure:
    columns = [(wrap(str(label), 12, 3), 66.0) for label in rules.classes]
    sheet = _sheet(
        rules, columns, f"Probability of each class of {wrap(rules.target, 60, 1)}. {_NOTE}"
    )
    for code, axes in enumerate(sheet.columns[2 : 2 + len(columns)]):
        values, (lower, upper) = rules.probabilities[:, code], rules.intervals[:, code].T
        sheet.ruler(axes)
        axes.set_xticks([0, 1], ["0", "100%"])
        axes.get_xticklabels()[1].set_horizontalalignment("right")
        sheet.intervals(axes, values, lower, upper)
        for y, value, low, high in zip(sheet.y, values, lower, upper, strict=True):
            _beside(axes, y, estimated_percent(value, 0), low, high)
    return sheet.figure


def _beside(axes: Axes, y: float, text: str, low: float, high: float) -> None:
    """Write next to a bar, on the side that has more room."""
    x, side = (high + 0.07, "left") if low + high < 1 else (low - 0.07, "right")
    axes.text(np.clip(x, 0.3 * (side == "right"), 1 - 0.3 * (side == "left")), y, text).set(
        ha=side, va="center", fontsize=SMALL - 1, color=MUTED
    )


def _sheet(rules: RuleList | ValueList, columns: list[tuple[str, float]], note: str) -> Sheet:
    """The rules and their coverage, with these further columns left empty."""
    texts = [*(wrap_rule(text, 46) for text in rules.texts), ""]
    width = _KEYWORD + max(map(text_width, texts))
    supported = [("Support", _SUPPORT)] * (rules.support is not None and len(rules) > 0)
    parts = ("Rule", width), ("Rows", _COVERAGE), *columns, *supported
    headings, widths = zip(*parts, strict=True)
    sheet = Sheet(texts, headings, widths, note)
    clauses, coverage = sheet.columns[:2]
    sheet.fill(clauses, 0, rules.keywords, color=MUTED)
    sheet.fill(clauses, _KEYWORD / width, texts)

    if supported:
        shares = rules.support_texts
        sheet.fill(sheet.columns[-1], 1, shares, ha="right", color=MUTED)

    rows = rules.rows if isinstance(rules, ValueList) else rules.counts.sum(axis=1)
    totals = [f"{total:,.0f}" for total in rows]
    start = min(max(map(text_width, totals)) / _COVERAGE, 0.8)
    sheet.fill(coverage, start, totals, ha="right")
    coverage.barh(sheet.y, rows / rows.max() * (0.94 - start), 7, start + 0.06, color=FAINT)
    return sheet
