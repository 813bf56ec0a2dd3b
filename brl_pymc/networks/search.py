"""The most probable graph that a search over node orders finds.

Given an order, each node takes its best parent set among the nodes before it (Teyssier and
Koller, 2005). Orders are annealed, from several starts.
"""

from collections.abc import Collection
from itertools import chain, islice, zip_longest

import numpy as np

from .counts import Sample
from .families import Families, members
from .orders import member_index, reorder
from .plan import CLASS, Parents

_RANKINGS = 3
_CANDIDATES = 12
_BEAM = (1, 12, 40, 15, 5)
_STARTS = 6
_SWEEPS = 80
_ROUNDS = 2
_COLD = 1e-6
_FORBIDDEN = -1e3  # per row, far below any real score


def search_parents(sample: Sample, forced: Collection[tuple[int, int]], arc_cost: float) -> Parents:
    """A graph of high posterior probability, over at most 63 nodes, with the forced arcs.

    `arc_cost` is the log of the prior odds against each arc.
    """
    nodes = range(len(sample.sizes))
    families = [
        Families(
            sample,
            node,
            sum(1 << parent for parent, child in forced if child == node),
            # Among equivalent graphs, prefer the one whose arcs leave the class.
            arc_cost=arc_cost + 1e-4 * (node == CLASS),
        )
        for node in nodes
    ]
    for of_node in families:
        rankings = islice(of_node.climb(of_node.forced, nodes), _RANKINGS)
        by_rank = chain.from_iterable(zip_longest(*rankings))
        candidates = [node for node in dict.fromkeys([CLASS, *by_rank]) if node is not None]
        of_node.explore(candidates[:_CANDIDATES], _BEAM)
    rng = np.random.default_rng(0)
    order = np.array(nodes)
    for _ in range(_ROUNDS):
        order, chosen = _best_order(families, order, sample.total, rng)
        for place, node in enumerate(order):
            families[node].improve(chosen[node], order[:place].tolist())
    return tuple(map(members, _best_order(families, order, sample.total, rng)[1]))


def _best_order(
    families: list[Families], known: np.ndarray, n_rows: float, rng: np.random.Generator
) -> tuple[np.ndarray, list[int]]:
    """The best of a known order and of several annealed ones, with each node's parent set."""
    n_nodes = len(families)
    useful = [of_node.useful() for of_node in families]
    masks = np.zeros((n_nodes, max(len(found) for found, _ in useful) + 1), dtype=np.int64)
    scores = np.full(masks.shape, _FORBIDDEN * max(n_rows, 1e3))
    for node, (found, of_found) in enumerate(useful):
        masks[node, : len(found)], scores[node, : len(found)] = found, of_found
    temperatures = np.geomspace(max(n_rows / 30, 1), 0.3, _SWEEPS)
    temperatures[-5:] = _COLD
    index, results = member_index(masks), []
    for heat in [np.full(n_nodes, _COLD), *[temperatures] * _STARTS]:
        order = known.copy()
        draws = rng.random((len(heat), n_nodes))
        chosen = np.arange(n_nodes), reorder(order, masks, scores, index, heat, draws)
        results.append((scores[chosen].sum(), order, masks[chosen].tolist()))
    return max(results, key=lambda result: result[0])[1:]
