"""The posterior of the tables, and what it implies for predictions. The graph is taken as given."""

from collections.abc import Iterator

import numpy as np

from ..data.parameters import check_fraction
from .counts import distinct_rows
from .inference import log_sum
from .network import Network
from .plan import CLASS, summed_cells

INTERVAL_DRAWS = 1000

_HELD_VALUES = 2**23


def draw_log_tables(network: Network, draws: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Independent posterior draws of each table's log probabilities, (draw, *parents, node)."""
    tables = []
    for node in range(len(network.variables)):
        shape = network.concentration(node)
        size = (draws, *shape.shape)
        # A gamma variate of tiny shape underflows; this form of its log does not.
        logs = np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape
        if node == CLASS:
            logs += np.log(network.factors(node))
        tables.append(logs - log_sum(np.moveaxis(logs, -1, 0))[..., None])
    return tables


def draw_states(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One state from each distribution along the last axis."""
    below = probabilities.cumsum(axis=-1)[..., :-1]
    return (rng.random((*below.shape[:-1], 1)) >= below).sum(axis=-1)


def table_blocks(network: Network, draws: int, seed: int) -> Iterator[list[np.ndarray]]:
    """The draws of `draw_log_tables`, in blocks that are small enough to predict with."""
    steps = summed_cells(network.parents, network.plan, network.sizes)
    per_draw = max(sum(counts.size for counts in network.counts), 16 * steps * network.sizes[0])
    block = min(max(_HELD_VALUES // per_draw, 1), 50)
    rng = np.random.default_rng(seed)
    for start in range(0, draws, block):
        yield draw_log_tables(network, min(block, draws - start), rng)


def probability_draws(network: Network, states: np.ndarray, draws: int, seed: int) -> np.ndarray:
    """Class probabilities (draw, row, class); one seed gives the same tables for any rows."""
    blocks = table_blocks(network, draws, seed)
    return np.concatenate([network.inference(tables).probabilities(states) for tables in blocks])


def prediction_intervals(network: Network, states: np.ndarray, probability: float) -> np.ndarray:
    """Equal-tailed credible intervals of the class probabilities, (row, class, 2)."""
    bounds = tail_levels(probability)
    groups, examples = distinct_rows(states, network.sizes)
    intervals = np.empty((len(examples), network.sizes[0], 2))
    size = 2 * _HELD_VALUES // (INTERVAL_DRAWS * network.sizes[0])
    for start in range(0, len(examples), size):
        rows = states.take(examples[start : start + size], axis=1)
        draws = probability_draws(network, rows, INTERVAL_DRAWS, seed=0)
        ordered = np.ascontiguousarray(draws.transpose(1, 2, 0))
        ordered.sort()
        intervals[start : start + size] = ordered[
            ..., np.rint(bounds * (INTERVAL_DRAWS - 1)).astype(int)
        ]
    return intervals[groups]


def tail_levels(probability: float) -> np.ndarray:
    """The two quantiles that bound an equal-tailed interval."""
    check_fraction("probability", probability)
    return np.array([1 - probability, 1 + probability]) / 2
