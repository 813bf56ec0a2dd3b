"""The two inner loops of the structure search."""

from math import lgamma, log, sqrt

import numpy as np
from numba import njit

_CAUTION = 4.0  # standard errors; many parent sets are tried, so luck must seldom pass


@njit(cache=True, nogil=True)
def family_gains(
    states: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    child: int,
    child_rows: float,
    base: np.ndarray,
    extras: np.ndarray,
    prior_rows: float,
) -> np.ndarray:
    """The `_gain` of the parents `base` with each of `extras` in turn."""
    n_states, n_rows = sizes[child], len(weights)
    cell = np.empty(n_rows, np.uint32)
    for row in range(n_rows):
        cell[row] = states[child, row]
    n_cells = n_states
    for parent in base:
        column, size = states[parent], sizes[parent]
        for row in range(n_rows):
            known = (cell[row] < n_cells) & (column[row] < size)
            cell[row] = column[row] * n_cells + cell[row] if known else n_cells * size
        n_cells *= size
    gains = np.zeros(len(extras))
    for start in range(0, len(extras), 4):
        counts = _count_four(states, extras[start:], cell, weights, n_cells, sizes)
        for index in range(start, min(start + 4, len(extras))):
            table = counts[index - start, : sizes[extras[index]], :n_cells].copy()
            gains[index] = _gain(table.reshape(-1, n_states), child_rows, prior_rows)
    return gains


@njit(cache=True, nogil=True)
def _count_four(
    states: np.ndarray,
    nodes: np.ndarray,
    cell: np.ndarray,
    weights: np.ndarray,
    n_cells: int,
    sizes: np.ndarray,
) -> np.ndarray:
    """Counts (node, state, cell) of the first four nodes; the last of an axis takes the gaps.

    Each count must wait for the last one of its cell, so four tables take little longer than one.
    """
    last = len(nodes) - 1
    a, b, c, d = nodes[0], nodes[min(1, last)], nodes[min(2, last)], nodes[min(3, last)]
    counts = np.zeros((4, max(sizes[a], sizes[b], sizes[c], sizes[d]) + 1, n_cells + 1))
    for row in range(len(weights)):
        at, weight = cell[row], weights[row]
        counts[0, states[a, row], at] += weight
        counts[1, states[b, row], at] += weight
        counts[2, states[c, row], at] += weight
        counts[3, states[d, row], at] += weight
    return counts


@njit(cache=True, nogil=True)
def _gain(table: np.ndarray, child_rows: float, prior_rows: float) -> float:
    """The log Bayes factor (BDeu) of a table (parents, child), against having no parents.

    Rows that lack a parent are not in the table. They are credited with a lower bound on the gain
    of the others; with no credit, each further parent would cost a share of the whole gain.
    """
    n_states = table.shape[1]
    margin = np.zeros((1, n_states))
    for line in table:
        for state in range(n_states):
            margin[0, state] += line[state]
    gain = _evidence(table, prior_rows) - _evidence(margin, prior_rows)
    rows = margin.sum()
    lost = child_rows - rows
    if rows == 0 or lost <= 0:
        return gain
    mean = square = 0.0
    for line in table:
        total = line.sum()
        for state in range(n_states):
            if line[state] > 0:
                log_ratio = log(line[state] / total * rows / margin[0, state])
                mean += line[state] / rows * log_ratio
                square += line[state] / rows * log_ratio**2
    error = sqrt(max(square - mean**2, 0.0) * lost * child_rows / rows)
    return gain + max((gain - _CAUTION**2) * lost / rows - _CAUTION * error, 0.0)


@njit(cache=True, nogil=True)
def _evidence(table: np.ndarray, prior_rows: float) -> float:
    """The log Dirichlet-multinomial probability of one sequence with each line's counts."""
    in_cell, in_line = prior_rows / table.size, prior_rows / len(table)
    empty_cell, empty_line, evidence = lgamma(in_cell), lgamma(in_line), 0.0
    for line in table:
        total = 0.0
        for count in line:
            if count > 0:
                total += count
                evidence += lgamma(in_cell + count) - empty_cell
        if total > 0:
            evidence += empty_line - lgamma(in_line + total)
    return evidence


@njit(cache=True, nogil=True)
def reorder(
    order: np.ndarray, masks: np.ndarray, scores: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Move each node in turn to its best place in `order`; return each node's best parent set.

    ``masks[node]`` holds its parent sets as bits, best ``scores`` first, and ends with the empty
    set. ``noise[sweep, node, place]`` is added to the score of each place.
    """
    n_nodes = len(order)
    for sweep in range(len(noise)):
        for node in range(n_nodes):
            place = 0
            while order[place] != node:
                place += 1
            for index in range(place, 0, -1):
                order[index] = order[index - 1]
            before, own = 0, _first_within(masks[node], 0)
            place, best, change = 0, scores[node, own] + noise[sweep, node, 0], 0.0
            for index in range(1, n_nodes):
                other = order[index]
                choice = _first_within(masks[other], before | 1 << node)
                if masks[other, choice] >> node & 1:
                    change += scores[other, _first_within(masks[other], before)]
                    change -= scores[other, choice]
                before |= 1 << other
                own = _first_within(masks[node], before)
                score = change + scores[node, own] + noise[sweep, node, index]
                if score > best:
                    place, best = index, score
            for index in range(place):
                order[index] = order[index + 1]
            order[place] = node
    choices, before = np.empty(n_nodes, np.int64), 0
    for node in order:
        choices[node] = _first_within(masks[node], before)
        before |= 1 << node
    return choices


@njit(cache=True, nogil=True)
def _first_within(masks: np.ndarray, allowed: int) -> int:
    index = 0
    while masks[index] & ~allowed:
        index += 1
    return index
