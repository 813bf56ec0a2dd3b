"""The second half of the PC algorithm: give each remaining edge a direction."""

from collections.abc import Collection

import numpy as np

from .plan import Parents
from .skeleton import REMOVED, Pair, Verdict, adjacency


class MixedGraph:
    """Undirected edges that are turned into arcs one at a time, never closing a cycle."""

    def __init__(self, adjacent: np.ndarray) -> None:
        self.adjacent = adjacent
        self.undirected = adjacent.copy()
        self.arcs = np.zeros_like(adjacent)
        self.reaches = np.eye(len(adjacent), dtype=bool)

    def orient(self, tail: int, head: int) -> bool:
        """Make an arc unless the edge has a direction or it would close a cycle."""
        if not self.undirected[tail, head] or self.reaches[head, tail]:
            return False
        self.undirected[tail, head] = self.undirected[head, tail] = False
        self.arcs[tail, head] = True
        self.reaches |= np.outer(self.reaches[:, tail], self.reaches[head])
        return True

    def propagate(self) -> None:
        """Apply Meek's three rules until nothing changes."""
        while sum(self.orient(tail, head) for tail, head in self._implied()):
            pass

    def _implied(self) -> list[list[int]]:
        apart = ~self.adjacent & ~np.eye(len(self.adjacent), dtype=bool)
        implied = self.undirected & (self.reaches | (self.arcs.T @ apart))
        for tail, head in np.argwhere(self.undirected & self.arcs.any(axis=0)):
            between = self.undirected[tail] & self.arcs[:, head]
            implied[tail, head] |= apart[between][:, between].any()
        return np.argwhere(implied).tolist()


def orient(n_nodes: int, verdicts: dict[Pair, Verdict], forced: Collection[Pair]) -> Parents:
    """Forced arcs, then colliders, then what follows; leftover edges leave the lower node."""
    graph = MixedGraph(adjacency(n_nodes, verdicts))
    for arc in forced:
        graph.orient(*arc)
    removed = [verdict.evidence for verdict in verdicts.values() if verdict.outcome == REMOVED]
    # Where colliders conflict, the clearest independence decides.
    for evidence in sorted(removed, key=lambda evidence: -round(evidence.p_value, 9)):
        for middle in np.flatnonzero(graph.adjacent[list(evidence.pair)].all(axis=0)):
            if middle not in evidence.given:
                for end in evidence.pair:
                    graph.orient(end, int(middle))
    graph.propagate()
    while graph.undirected.any():
        graph.orient(*np.argwhere(graph.undirected)[0])
        graph.propagate()
    return tuple(tuple(np.flatnonzero(column).tolist()) for column in graph.arcs.T)
