"""A network's side of the predictive checks."""

import warnings

import numpy as np

from ...data.labels import Labels
from ...data.table import Table
from ...networks.network import Network
from ...networks.plan import cells
from ...networks.uncertainty import probability_draws
from ...rules.mining import mine_antecedents
from .cases import REPLICATES, Cases

_VALUES_AT_ONCE = 1 << 22


def lookups(network: Network, states: np.ndarray) -> int:
    """Roughly how many table cells one of these rows reads for a class; a gap reads many."""
    gaps = (states == np.array(network.sizes)[:, None]).mean(axis=1)
    steps = network.plan.steps
    summed = sum(gaps[step.node] * cells((step.node, *step.scope), network.sizes) for step in steps)
    return len(network.variables) + int(summed)


def network_cases(
    network: Network, states: np.ndarray, table: Table, labels: Labels, seed: int
) -> Cases:
    """Rows in these `states`, with subgroups from every column of their `table`."""
    step = max(_VALUES_AT_ONCE // (REPLICATES * len(labels.classes)), 1)
    probabilities = (
        probability_draws(network, states[:, start : start + step], REPLICATES, seed)
        for start in range(0, len(labels), step)
    )
    # Cuts that followed the labels would find misfit in chance, so the miner sees one class.
    ones = np.ones(len(labels))
    blind = Labels(labels.name, labels.classes[:1], np.zeros_like(labels.codes), ones)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # advice on rule lists
        pool = mine_antecedents(table, blind, min_support=0.01, max_cardinality=1)
    return Cases(labels, probabilities, pool, pool.bits(table), np.zeros(len(pool), bool))
