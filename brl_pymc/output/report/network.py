"""The sections of a network's report."""

from typing import Any

import numpy as np
import pandas as pd

from ...data.percent import estimated_percent, percent
from .blocks import Block, Grid, Paragraph, Picture

MOST_INPUTS = 40
MOST_TABLES = 12
MOST_CELLS = 150
MOST_STATES_ACROSS = 6


def graph_section(estimator: Any, importance: pd.DataFrame) -> list[Block]:
    importance = importance.head(MOST_INPUTS)
    table = {
        "Input": importance.index,
        "Importance": importance["importance"].map(percent),
        "Alone (bits)": importance["alone"].map("{:.3f}".format),
        "Given the others (bits)": importance["given_others"].map("{:.3f}".format),
    }
    caption = "What the most important inputs tell of the class, alone and given the others."
    return [
        *map(Paragraph, estimator.notes_),
        Picture.of(estimator.plot(), "The class, the inputs, and the arcs between them."),
        *([Grid.of(pd.DataFrame(table), caption)] if len(importance) else []),
    ]


def tables_section(estimator: Any, importance: pd.DataFrame) -> list[Block]:
    network = estimator.network_
    cells = {name: counts.size for name, counts in zip(network.names, network.counts, strict=True)}
    ranked = [network.names[0], *importance.index]
    shown = [name for name in ranked if cells[name] <= MOST_CELLS][:MOST_TABLES]
    text = "Probabilities in percent, with 95% credible intervals that take the graph as given."
    if len(shown) < len(ranked):
        text += (
            f" Of {len(ranked):,} tables, these are the most important that fit a page; "
            "probability_table(name) gives any."
        )
    return [Paragraph(text), *(_grid(name, estimator.probability_table(name)) for name in shown)]


def _grid(name: str, table: pd.DataFrame) -> Grid:
    """A line for each state of the parents, and if they are few a column for each of the node's."""
    parents = table.index.names[:-1]
    caption = f"P({name}{' | ' * bool(parents)}{', '.join(parents)})"
    cells = [
        "{} ({}\N{EN DASH}{})".format(*(estimated_percent(p).removesuffix("%") for p in line))
        for line in table[["probability", "lower", "upper"]].to_numpy()
    ]
    states = table.index.to_frame().to_numpy()
    n_states = table.index.get_level_values(-1).nunique()
    if n_states > MOST_STATES_ACROSS:
        lines = np.column_stack([states, table["count"].map("{:,.0f}".format), cells])
        headings = [*table.index.names, "Rows", "Probability"]
        return Grid.of(pd.DataFrame(lines, columns=headings), caption, range(len(parents) + 1))
    across = np.reshape([cell.replace(" (", "\n(") for cell in cells], (-1, n_states))
    totals = table["total"].iloc[::n_states].map("{:,.0f}".format)
    lines = np.column_stack([states[::n_states, :-1], totals, across])
    headings = [*parents, "Rows", *states[:n_states, -1]]
    return Grid.of(pd.DataFrame(lines, columns=headings), caption, range(len(parents)))
