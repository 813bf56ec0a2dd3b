"""The inner loops of the search over node orders. A set of parents is held as bits."""

from math import exp

import numpy as np
from numba import njit

_NEGLIGIBLE = -30.0

_kernel = njit(cache=True, nogil=True, error_model="numpy")


@_kernel
def without_supersets(masks: np.ndarray) -> np.ndarray:
    """The positions of the sets, as bits, that contain no earlier one."""
    kept, n_kept = np.empty(len(masks), np.int64), 0
    for index, mask in enumerate(masks):
        for earlier in kept[:n_kept]:
            if not masks[earlier] & ~mask:
                break
        else:
            kept[n_kept] = index
            n_kept += 1
    return kept[:n_kept]


@_kernel
def reorder(
    order: np.ndarray,
    masks: np.ndarray,
    scores: np.ndarray,
    index: tuple[np.ndarray, np.ndarray],
    heats: np.ndarray,
    draws: np.ndarray,
) -> np.ndarray:
    """Draw a new place in `order` for each node in turn; return each node's best parent set.

    ``masks[node]`` holds its parent sets as bits, best ``scores`` first, and ends with the empty
    set; `index` is their `member_index`. Each sweep has a temperature in `heats`, and a uniform
    number for each node in `draws`.
    """
    n_nodes = len(order)
    choices, alone, before = np.empty(n_nodes, np.int64), np.empty(n_nodes, np.int64), 0
    for node in order:
        choices[node] = _first_within(masks, node, before, 0)
        alone[node] = _first_within(masks, node, 0, 0)
        before |= 1 << node
    # For each place: the moved node's set if it goes there, and the set of the node now there if
    # the moved one comes after it, or before it.
    owns, afters, befores = np.empty((3, n_nodes), np.int64)
    totals = np.empty(n_nodes)
    for sweep, heat in enumerate(heats):
        for node in range(n_nodes):
            old = 0
            while order[old] != node:
                old += 1
            for at in range(old, 0, -1):
                order[at] = order[at - 1]
            before, own, change = 0, alone[node], 0.0
            owns[0], totals[0] = own, scores[node, own]
            for at in range(1, n_nodes):
                other = order[at]
                with_node = without = choices[other]
                if at <= old:
                    with_node = _freed(masks, index, other, node, before | 1 << node, without)
                elif masks[other, with_node] >> node & 1:
                    without = _first_within(masks, other, before, with_node)
                change += scores[other, without] - scores[other, with_node]
                before |= 1 << other
                own = _freed(masks, index, node, other, before, own)
                owns[at], befores[at], afters[at] = own, with_node, without
                totals[at] = change + scores[node, own]
            place = _draw_place(totals, heat, draws[sweep, node])
            for at in range(1, n_nodes):
                choices[order[at]] = afters[at] if at <= place else befores[at]
            for at in range(place):
                order[at] = order[at + 1]
            order[place], choices[node] = node, owns[place]
    return choices


@_kernel
def member_index(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of a node's sets that have a member, from ``starts[node, member]`` on.

    Each run ends with a position past the last.
    """
    n_nodes, n_sets = masks.shape
    starts = np.empty((n_nodes, n_nodes), np.uint32)
    positions: list[np.uint32] = []
    for node in range(n_nodes):
        for member in range(n_nodes):
            starts[node, member] = len(positions)
            for position in range(n_sets):
                if masks[node, position] >> member & 1:
                    positions.append(np.uint32(position))
            positions.append(np.uint32(n_sets))
    return starts, np.array(positions)


@_kernel
def _freed(
    masks: np.ndarray,
    index: tuple[np.ndarray, np.ndarray],
    node: int,
    member: int,
    allowed: int,
    choice: int,
) -> int:
    """A node's best set once one more member is allowed; only a set with it can beat `choice`."""
    starts, positions = index
    at = starts[node, member]
    while positions[at] < choice:
        if not masks[node, positions[at]] & ~allowed:
            return positions[at]
        at += np.uint32(1)
    return choice


@_kernel
def _draw_place(totals: np.ndarray, heat: float, uniform: float) -> int:
    """A place drawn in proportion to exp(total / heat); `totals` is overwritten."""
    best, reached, last, weight = totals[0], 0.0, np.inf, 0.0
    for total in totals:
        best = max(best, total)
    for index, total in enumerate(totals):
        if total != last:  # most moves past a node change nothing
            last, gap = total, (total - best) / heat
            weight = exp(gap) if gap > _NEGLIGIBLE else 0.0
        reached += weight
        totals[index] = reached
    place = 0
    while totals[place] <= uniform * reached:
        place += 1
    return place


@_kernel
def _first_within(masks: np.ndarray, node: int, allowed: int, start: int) -> int:
    while masks[node, start] & ~allowed:
        start += 1
    return start
