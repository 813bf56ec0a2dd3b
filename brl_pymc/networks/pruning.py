"""From a whole graph to a Markov blanket that is small enough to sum over."""

from collections.abc import Collection
from functools import cache

from .counts import Sample
from .independence import independence
from .plan import CLASS, MAX_STEP_CELLS, Parents, cells, cheapest_plan
from .skeleton import Pair


def blanket_of(parents: Parents) -> list[int]:
    """The class's parents, its children and their other parents."""
    families = ({node, *of_node} for node, of_node in enumerate(parents))
    return sorted(set().union(*(family for family in families if CLASS in family)) - {CLASS})


def kept_nodes(parents: Parents, forced: Collection[Pair]) -> list[int]:
    """The class, its blanket and the ends of forced arcs."""
    return sorted({CLASS, *blanket_of(parents), *(end for arc in forced for end in arc)})


def subgraph(parents: Parents, nodes: list[int]) -> Parents:
    """The arcs among some nodes, which are numbered anew."""
    return tuple(tuple(nodes.index(p) for p in parents[node] if p in nodes) for node in nodes)


def oversized_step(parents: Parents, sizes: list[int]) -> int | None:
    """The input of the first step of the plan that is past the limit."""
    steps = cheapest_plan(parents, sizes).steps
    return next((s.node for s in steps if cells((s.node, *s.scope), sizes) > MAX_STEP_CELLS), None)


def prune(
    sample: Sample, parents: Parents, forced: Collection[Pair], rows_per_cell: int
) -> tuple[Parents, int]:
    """Drop weak arcs until the blanket's tables and plan fit; also say how many were dropped."""

    @cache
    def strength(arc: Pair) -> tuple[bool, float]:
        evidence = independence(sample, arc, (), "g2")
        return CLASS in arc, round(evidence.statistic, 6) - evidence.degrees

    def worth(arc: Pair) -> tuple[bool, bool, float]:
        # A table without the class matters only when an input is missing.
        return CLASS in (arc[1], *parents[arc[1]]), *strength(arc)

    n_dropped = 0
    while arcs := _suspects(sample, parents, forced, rows_per_cell):
        tail, head = min(arcs, key=worth)
        remaining = tuple(parent for parent in parents[head] if parent != tail)
        parents, n_dropped = (*parents[:head], remaining, *parents[head + 1 :]), n_dropped + 1
    return parents, n_dropped


def _suspects(
    sample: Sample, parents: Parents, forced: Collection[Pair], rows_per_cell: int
) -> list[Pair]:
    """Arcs that may go because a table or a step is too large; none if all is well."""
    nodes, sizes = kept_nodes(parents, forced), sample.sizes
    given = {node: [parent for parent in parents[node] if parent in nodes] for node in nodes}
    free = [
        (p, node) for node in nodes for p in given[node] if p != CLASS and (p, node) not in forced
    ]
    for node in nodes:
        family = [node, *given[node]]
        rows = sample.total * (sample.known[family] / sample.total).prod()
        too_sparse = len(family) > 2 and rows < rows_per_cell * cells(family, sizes)
        too_large = cells([member for member in family if member != CLASS], sizes) > MAX_STEP_CELLS
        if (too_sparse or too_large) and (arcs := [arc for arc in free if arc[1] == node]):
            return arcs
    step = oversized_step(subgraph(parents, nodes), [sizes[node] for node in nodes])
    if step is None:
        return []
    return [arc for arc in free if nodes[step] in (arc[1], *parents[arc[1]])] or free
