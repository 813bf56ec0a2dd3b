"""Inputs that the best graph left outside the blanket, and that still improve its predictions.

A graph's score rewards predicting every node, so with many classes or a hidden common cause it
may explain an input by other inputs alone. Outside a true blanket that is fully known, no input
can help.
"""

from collections.abc import Collection

import numpy as np

from .counts import Sample
from .kernels import left_out_shares
from .network import PRIOR_ROWS, Network
from .plan import CLASS, MAX_STEP_CELLS, Parents, Scope, cells
from .pruning import kept_nodes, subgraph
from .skeleton import Pair
from .variables import Variable

_STANDARD_ERRORS = 3.0
_MAX_SCORES = 200_000  # distinct rows times classes


def complete(
    variables: list[Variable], sample: Sample, parents: Parents, forced: Collection[Pair]
) -> Parents:
    """Make a child of the class of each outside input that clearly lowers the log loss."""
    kept = kept_nodes(parents, forced)
    outside = [node for node in range(len(parents)) if node not in kept]
    inside = tuple(variables[node] for node in kept)
    network = Network.from_sample(inside, subgraph(parents, kept), sample.select(kept), "bayes")
    rows = _judging_rows(sample)
    chances = np.maximum(network.predict(rows.states[kept]).T, np.finfo(float).tiny, order="C")
    truth = rows.states[CLASS] * np.intp(len(rows.weights)) + np.arange(len(rows.weights))
    added: dict[int, Scope] = {}

    def best_trial(node: int) -> tuple[float, Scope, np.ndarray]:
        near = [n for n in (*kept[1:], *added) if n in parents[node] or node in parents[n]]
        options = [(CLASS, n) for n in near if cells((n, node), sample.sizes) <= MAX_STEP_CELLS]
        trials = []
        for given in [(CLASS,), *options]:
            shares = _left_out_shares(sample, rows, given, node)
            changes = np.log(shares.take(truth) / np.einsum("cr,cr->r", chances, shares))
            trials.append((_assured_gain(rows.weights, changes), given, shares))
        return max(trials, key=lambda trial: trial[0])

    promise = {node: best_trial(node)[0] for node in outside}
    for node in sorted(outside, key=lambda node: -promise[node]):
        if promise[node] > 0:
            gain, given, shares = best_trial(node)
            if gain > 0:
                added[node], chances = given, chances * shares
                chances /= chances.sum(axis=0)
    # An added input loses its old arcs, so that it closes no cycle.
    unchanged = (tuple(p for p in of_node if p not in added) for of_node in parents)
    return tuple(added.get(node, of_node) for node, of_node in enumerate(unchanged))


def _judging_rows(sample: Sample) -> Sample:
    """All distinct rows, or evenly spaced ones in an order that ignores the order they came in."""
    stride = -(-len(sample.weights) * sample.sizes[CLASS] // _MAX_SCORES)
    if stride == 1:
        return sample
    rows = np.lexsort(sample.states)[::stride]
    return Sample(sample.states.take(rows, axis=1), sample.sizes, sample.weights[rows])


def _left_out_shares(sample: Sample, rows: Sample, given: Scope, node: int) -> np.ndarray:
    """A child's probability (class, row), given the class and at most one other parent."""
    counts = sample.counts((*given, node)).reshape(sample.sizes[CLASS], -1, sample.sizes[node])
    label, state = rows.states[CLASS], rows.states[node]
    other = rows.states[given[1]] if len(given) > 1 else np.zeros_like(state)
    return left_out_shares(counts, label, other, state, rows.weights, PRIOR_ROWS)


def _assured_gain(weights: np.ndarray, changes: np.ndarray) -> float:
    """A lower bound on the gain, from each row's change in the log probability of its class."""
    return round(weights @ changes - _STANDARD_ERRORS * np.sqrt(weights @ changes**2), 6)
