"""Inputs that the best graph left outside the blanket, and that still improve its predictions.

A graph's score rewards predicting every node, so with many classes or a hidden common cause it
may explain an input by other inputs alone. Outside a true blanket that is fully known, no input
can help.
"""

from collections.abc import Collection

import numpy as np

from .counts import Sample
from .inference import log_sum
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
    scores = np.log(np.maximum(network.predict(rows.states[kept]).T, np.finfo(float).tiny))
    added: dict[int, Scope] = {}

    def best_trial(node: int) -> tuple[float, Scope, np.ndarray]:
        near = [n for n in (*kept[1:], *added) if n in parents[node] or node in parents[n]]
        options = [(CLASS, n) for n in near if cells((n, node), sample.sizes) <= MAX_STEP_CELLS]
        trials = []
        for given in [(CLASS,), *options]:
            new = scores + _left_out_logs(sample.counts((*given, node)), rows, (*given, node))
            new -= log_sum(new)
            trials.append((_assured_gain(rows, scores, new), given, new))
        return max(trials, key=lambda trial: trial[0])

    promise = {node: best_trial(node)[0] for node in outside}
    for node in sorted(outside, key=lambda node: -promise[node]):
        if promise[node] > 0:
            gain, given, new = best_trial(node)
            if gain > 0:
                added[node], scores = given, new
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


def _left_out_logs(counts: np.ndarray, rows: Sample, family: Scope) -> np.ndarray:
    """A child's log probability (class, row), from the counts less that row; 0 where unknown."""
    states = rows.states[list(family)].astype(np.intp)
    known = (states < np.array(counts.shape)[:, None]).all(axis=0)
    label, *given, state = states * known
    own = (np.arange(len(counts))[:, None] == label) * np.minimum(rows.weights, 1) * known
    prior = PRIOR_ROWS / counts.size
    totals = counts.sum(axis=-1)[:, *given].reshape(len(counts), -1)
    shares = (counts[:, *given, state] - own + prior) / (totals - own + prior * counts.shape[-1])
    return np.log(shares) * known


def _assured_gain(rows: Sample, old: np.ndarray, new: np.ndarray) -> float:
    """A lower bound on the gain in the log probability of the true classes."""
    truth = rows.states[CLASS], np.arange(len(rows.weights))
    changes = new[truth] - old[truth]
    return round(rows.weights @ changes - _STANDARD_ERRORS * np.sqrt(rows.weights @ changes**2), 6)
