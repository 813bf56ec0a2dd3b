"""Forced inputs and arcs, checked and turned into arcs between nodes."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..data.cells import quoted
from ..data.table import require_columns
from .orientation import MixedGraph
from .plan import CLASS
from .skeleton import Pair


def forced_pairs(
    names: Sequence[str],
    columns: Sequence[str],
    inputs: Iterable[str],
    arcs: Iterable[Sequence[str]],
) -> list[Pair]:
    """The forced arcs, and an arc between the class and each forced input.

    `names` are the nodes, class first; `columns` also has the inputs that became no node.
    """
    if not (isinstance(inputs, Iterable) and isinstance(arcs, Iterable)):
        raise ValueError("forced_inputs and forced_arcs must be lists.")
    inputs, arcs = [inputs] if isinstance(inputs, str) else sorted(inputs), list(arcs)
    if any(isinstance(arc, str) or len(arc) != 2 for arc in arcs):
        raise ValueError("forced_arcs must be a list of (parent, child) pairs of names.")
    ends = [end for arc in arcs for end in arc]
    require_columns(map(str, inputs), columns)
    require_columns(map(str, ends), [names[CLASS], *columns])
    if unusable := sorted({*inputs, *ends} - {*names}):
        raise ValueError(
            f"{quoted(unusable)} cannot be forced: a constant, empty or ID-like column is no node."
        )
    used = sorted({names[CLASS], *inputs, *ends}, key=names.index)
    graph = MixedGraph(~np.eye(len(used), dtype=bool))
    for parent, child in sorted(set(map(tuple, arcs))):
        if not graph.orient(used.index(parent), used.index(child)):
            raise ValueError(f"The forced arc from {parent!r} to {child!r} closes a cycle.")
    for node in map(used.index, inputs):
        if not graph.orient(CLASS, node):
            graph.orient(node, CLASS)
    return [(names.index(used[a]), names.index(used[b])) for a, b in np.argwhere(graph.arcs)]
