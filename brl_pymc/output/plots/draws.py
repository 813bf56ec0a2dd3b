"""Plots of the posterior over lists: traces, inclusion and length."""

from itertools import cycle
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.utils import check_scalar

from ...data.percent import percent
from ...posterior.inclusion import inclusion_probabilities
from ...posterior.variable import any_posterior
from ...rules.prior import Around, log_lengths, truncated
from .canvas import (
    MUTED,
    ORANGE,
    PALE_BLUE,
    PALETTE,
    Sheet,
    panels,
    text_width,
    with_legend,
    wrap_rule,
)

_MOST_POINTS = 500
_DASHES = ("-", "--", "-.", ":")


def plot_traces(source: Any) -> Figure:
    """Draw each chain's log posterior and list length, in order and as a distribution.

    Chains that have converged lie on top of each other.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    """
    posterior = any_posterior(source)
    log_densities, lengths = posterior.log_posterior.round(6), posterior.lengths
    grid = panels(2, 2, 520, 250, width_ratios=[5, 1], sharey="row", sharex="col")
    traces = {
        "Log posterior": (log_densities, np.histogram_bin_edges(log_densities, 24)),
        "Rules": (lengths, np.arange(lengths.min(), lengths.max() + 2) - 0.5),
    }
    shown = np.arange(0, lengths.shape[1], -(-lengths.shape[1] // _MOST_POINTS))
    for (along, across), (name, (trace, edges)) in zip(grid, traces.items(), strict=True):
        for chain, colour, dashes in zip(trace, cycle(PALETTE), cycle(_DASHES)):
            along.plot(shown, chain[shown], color=colour, linewidth=0.6, alpha=0.7)
            counts = np.histogram(chain, edges)[0]
            across.stairs(counts / counts.max(), edges, orientation="horizontal").set(
                edgecolor=colour, linestyle=dashes
            )
        along.set(ylabel=name, xmargin=0)
        along.ticklabel_format(axis="y", useOffset=False)
        across.set_axis_off()
    grid[1, 0].set_xlabel("Draw")
    grid[1, 0].yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    names = [f"Chain {number}" for number in range(min(len(lengths), len(PALETTE)))]
    return with_legend(grid[0, 0], grid[0, 1].patches[: len(names)], names)


def plot_inclusion(source: Any, by: str = "antecedent", n: int = 15) -> Figure:
    """Draw the highest inclusion probabilities, with their range over chains.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    by : {"antecedent", "group", "condition", "column"}
        As for `inclusion_probabilities`.
    n : int
        How many to show, at most.
    """
    check_scalar(n, "n", Integral, min_val=1, max_val=500)
    frame = inclusion_probabilities(source, by).query("probability > 0").head(n)
    names = list(frame[by])
    if by == "group":
        others = frame["members"].map(len) - 1
        names = [
            f"{name} (+{k} alike)" if k else name for name, k in zip(names, others, strict=True)
        ]
    texts = [wrap_rule(name, 62) for name in names]
    places = [
        f"{line.position:.0f}"
        + f" ({line.early:.0f} to {line.late:.0f})" * (line.early < line.late)
        for line in frame.itertuples()
    ]
    note = (
        "Bars span the chains. Position: median, and the middle 80% of the lists that hold it."
        if texts
        else "No sampled list has a rule."
    )
    headings = by.capitalize(), "Probability of inclusion", "", "Position"
    widths = max([60, *map(text_width, texts)]), 130, 26, max([40, *map(text_width, places)])
    sheet = Sheet(texts, headings, widths, note)
    named, scale, written, position = sheet.columns
    sheet.fill(named, 0, texts)
    sheet.ruler(scale)
    sheet.intervals(scale, frame["probability"], frame["chain_min"], frame["chain_max"])
    sheet.fill(written, 1, [percent(value, 0) for value in frame["probability"]], ha="right")
    sheet.fill(position, 0, places, color=MUTED)
    return sheet.figure


def plot_length(source: Any) -> Figure:
    """Draw the posterior of the number of rules against its prior.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    """
    posterior = any_posterior(source)
    most = len(posterior.basis) if posterior.is_pool else posterior.lists.shape[-1]
    lengths, rate = np.arange(most + 1), posterior.prior_settings["expected_length"]
    if isinstance(rate, Around):
        prior, label = log_lengths(lengths, rate.centre, True), f"geometric, mean {rate.centre:.3g}"
    else:
        at = "posterior mean " * posterior.is_random("expected_length")
        prior, label = log_lengths(lengths, rate, False), f"{at}λ = {rate:.3g}"
    prior, label = np.exp(truncated(prior)), f"Prior ({label})"
    found = np.bincount(posterior.lengths.ravel(), minlength=len(lengths)) / posterior.lengths.size
    shown = slice(np.flatnonzero((prior > prior.max() / 20) | (found > 0)).max() + 2)

    axes = panels(1, 1, 400, 190)[0, 0]
    axes.bar(lengths[shown], found[shown], 0.8, color=PALE_BLUE, label="Posterior")
    axes.plot(lengths[shown], prior[shown], "o-", color=ORANGE, ms=3, linewidth=1, label=label)
    axes.set(xlabel="Rules in the list", ylabel="Probability")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return with_legend(axes, *axes.get_legend_handles_labels())
