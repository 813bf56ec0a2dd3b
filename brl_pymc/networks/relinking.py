"""Arcs that stand in for the paths through nodes that were left out.

Two parents of the class may be related only through an outside node. Without an arc between them,
a missing one would be summed out as if the other said nothing about it. Only tables without the
class gain parents, so the blanket and the predictions of complete rows stay as they are.
"""

import numpy as np

from .counts import Sample
from .families import gains
from .orientation import MixedGraph
from .plan import CLASS, MAX_STEP_CELLS, Parents, cells
from .pruning import oversized_step


def relink(sample: Sample, parents: Parents, arc_cost: float) -> Parents:
    """Add the arc that raises the score most, again and again, while the plan stays in bounds."""
    graph = MixedGraph(~np.eye(len(parents), dtype=bool))
    for node, of_node in enumerate(parents):
        for parent in of_node:
            graph.orient(parent, node)
    offers = np.array([_offers(sample, node, of_node) for node, of_node in enumerate(parents)])
    while (allowed := np.where(graph.reaches, -np.inf, offers)).max() > arc_cost:
        node, parent = divmod(int(allowed.argmax()), len(parents))
        larger = (*parents[:node], tuple(sorted((*parents[node], parent))), *parents[node + 1 :])
        if oversized_step(larger, list(sample.sizes)) is None:
            parents, offers[node] = larger, _offers(sample, node, larger[node])
            graph.orient(parent, node)
        else:
            offers[node] = -np.inf
    return parents


def _offers(sample: Sample, node: int, given: tuple[int, ...]) -> np.ndarray:
    """What each input would add to a node's score as one more parent."""
    sizes, family = sample.sizes, (node, *given)
    offers = np.full(len(sizes), -np.inf)
    if CLASS not in family:
        room = MAX_STEP_CELLS // cells(family, sizes)
        extras = [n for n in range(1, len(sizes)) if n not in family and sizes[n] <= room]
        now = gains(sample, node, given[1:], given[:1])[0] if given else 0.0
        offers[extras] = np.round(np.array(gains(sample, node, given, extras)) - now, 6)
    return offers
