"""The two inner loops of the structure search."""

from math import lgamma

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def family_gains(
    states: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    child: int,
    base: np.ndarray,
    extras: np.ndarray,
    prior_rows: float,
) -> np.ndarray:
    """Log Bayes factors (BDeu) of the parents `base` plus each of `extras`, against no parents.

    Both sides of a factor use the same rows: those that have the child and all the parents.
    """
    n_states, n_rows = sizes[child], len(weights)
    cell = np.empty(n_rows, np.uint32)
    for row in range(n_rows):
        cell[row] = states[child, row]
    n_cells = n_states
    for parent in base:
        for row in range(n_rows):
            known = (cell[row] < n_cells) & (states[parent, row] < sizes[parent])
            cell[row] = (
                states[parent, row] * n_cells + cell[row] if known else n_cells * sizes[parent]
            )
        n_cells *= sizes[parent]
    gains = np.zeros(len(extras))
    for index, extra in enumerate(extras):
        counts = np.zeros((sizes[extra] + 1, n_cells + 1))  # the last of each axis takes the gaps
        column = states[extra]
        for row in range(n_rows):
            counts[column[row], cell[row]] += weights[row]
        prior = prior_rows / (n_cells * sizes[extra])
        margin = np.zeros(n_states)
        for value in range(sizes[extra]):
            for start in range(0, n_cells, n_states):
                gains[index] += _evidence(counts[value, start : start + n_states], prior)
                for state in range(n_states):
                    margin[state] += counts[value, start + state]
        gains[index] -= _evidence(margin, prior_rows / n_states)
    return gains


@njit(cache=True, nogil=True)
def _evidence(counts: np.ndarray, prior: float) -> float:
    """The log Dirichlet-multinomial probability of one sequence with these counts."""
    total = evidence = 0.0
    for count in counts:
        if count > 0:
            total += count
            evidence += lgamma(prior + count) - lgamma(prior)
    if total == 0:
        return 0.0
    return evidence + lgamma(prior * len(counts)) - lgamma(prior * len(counts) + total)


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
