"""Probability tables as data frames."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ..data.table import require_columns
from .network import Network
from .uncertainty import tail_levels


def probability_table(network: Network, name: str, probability: float = 0.95) -> pd.DataFrame:
    """One node's table, with a row for each state under each combination of its parents.

    The index holds the parents' states and then the node's. The columns are ``count``, ``total``
    (the rows with those parent states), ``probability``, and ``lower`` and ``upper``, the
    equal-tailed interval of the Dirichlet posterior.
    """
    require_columns([name], network.names)
    node = network.names.index(name)
    family = [network.variables[member] for member in (*network.parents[node], node)]
    counts, shape = network.counts[node], network.concentration(node)
    rest = shape.sum(axis=-1, keepdims=True) - shape
    bounds = np.array([betaincinv(shape, rest, level) for level in tail_levels(probability)])
    if np.ptp(factors := network.factors(node)):
        # Against the other classes' mean factor, which is exact for two classes.
        odds = bounds * factors * rest / ((shape @ factors)[..., None] - shape * factors)
        bounds = odds / (odds + 1 - bounds)
    lower, upper = bounds
    columns = {
        "count": counts,
        "total": np.broadcast_to(counts.sum(axis=-1, keepdims=True), counts.shape),
        "probability": network.probabilities[node],
        "lower": lower,
        "upper": upper,
    }
    index = pd.MultiIndex.from_product(
        [pd.CategoricalIndex(v.states, categories=v.states, name=v.name) for v in family]
    )
    table = pd.DataFrame({key: values.ravel() for key, values in columns.items()}, index)
    if not (counts % 1).any():
        table = table.astype({"count": int, "total": int})
    return table if len(family) > 1 else table.set_axis(index.get_level_values(0))


def cell_names(model: Network) -> list[str]:
    """A name for each cell of each of a network's tables, in the order of their values."""
    names = []
    for node, parents in enumerate(model.parents):
        family = [model.variables[member] for member in (*parents, node)]
        for *given, event in product(*([f"{v.name}: {s}" for s in v.states] for v in family)):
            names.append(f"{event}, given {' and '.join(given)}" if given else event)
    return names
