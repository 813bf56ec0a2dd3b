"""The inner loops that count rows and score parent sets."""

from math import lgamma, log, sqrt

import numpy as np
from numba import njit

from .counts import Packing

_CAUTION = 4.0  # standard errors; many parent sets are tried, so luck must seldom pass

_kernel = njit(cache=True, nogil=True, error_model="numpy")


@_kernel
def family_gains(
    states: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    packing: Packing,
    child: int,
    child_rows: float,
    base: np.ndarray,
    extras: np.ndarray,
    prior_rows: float,
) -> np.ndarray:
    """The `_gain` of the parents `base` with each of `extras` in turn.

    One count of a pack gives the tables of all the extras in it.
    """
    n_states, n_rows = sizes[child], len(weights)
    cell = np.empty(n_rows, np.uint32)
    for row in range(n_rows):
        cell[row] = states[child, row]
    n_cells = n_states
    for parent in base:
        column, size, gap = states[parent], np.uint32(sizes[parent]), np.uint32(n_cells)
        for row in range(n_rows):
            known = (cell[row] < gap) & (column[row] < size)
            cell[row] = column[row] * gap + cell[row] if known else gap * size
        n_cells *= sizes[parent]
    packs, n_packs = np.empty(len(extras), np.int64), 0
    place = np.full(len(packing.spans), -1)
    for node in extras:
        if place[packing.pack_of[node]] < 0:
            packs[n_packs], place[packing.pack_of[node]] = packing.pack_of[node], n_packs
            n_packs += 1
    gains = np.zeros(len(extras))
    for start in range(0, n_packs, 4):
        four = packs[start : min(start + 4, n_packs)]
        counts = _count_four(packing.codes, four, cell, weights, n_cells, packing.spans)
        for index, node in enumerate(extras):
            at = place[packing.pack_of[node]] - start
            if at >= 0 and at < 4:
                table = _unpacked(counts[at], packing, node, sizes[node], n_cells)
                gains[index] = _gain(table.reshape(-1, n_states), child_rows, prior_rows)
    return gains


@_kernel
def _unpacked(
    counts: np.ndarray, packing: Packing, node: int, size: int, n_cells: int
) -> np.ndarray:
    """A node's counts (state, cell) from those of its pack, without the gaps."""
    table, stride = np.zeros((size, n_cells)), packing.strides[node]
    for first in range(0, packing.spans[packing.pack_of[node]], stride * packing.radices[node]):
        for state in range(size):
            for code in range(first + state * stride, first + (state + 1) * stride):
                for cell in range(n_cells):
                    table[state, cell] += counts[code, cell]
    return table


@_kernel
def _count_four(
    codes: np.ndarray,
    packs: np.ndarray,
    cell: np.ndarray,
    weights: np.ndarray,
    n_cells: int,
    spans: np.ndarray,
) -> np.ndarray:
    """Counts (pack, code, cell) of up to four packs; the last cell takes the gaps.

    Each count must wait for the last one of its cell, so four tables take little longer than one.
    """
    last = len(packs) - 1
    a, b, c, d = packs[0], packs[min(1, last)], packs[min(2, last)], packs[min(3, last)]
    counts = np.zeros((4, max(spans[a], spans[b], spans[c], spans[d]), n_cells + 1))
    for row in range(len(weights)):
        at, weight = cell[row], weights[row]
        counts[0, codes[a, row], at] += weight
        counts[1, codes[b, row], at] += weight
        counts[2, codes[c, row], at] += weight
        counts[3, codes[d, row], at] += weight
    return counts


@_kernel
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


@_kernel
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


@_kernel
def extension_gains(
    states: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    packing: Packing,
    child: int,
    child_rows: float,
    bases: np.ndarray,
    wanted: np.ndarray,
    prior_rows: float,
) -> np.ndarray:
    """`family_gains` of several bases: ``bases`` and ``wanted`` are masks (base, node)."""
    gains = np.zeros(wanted.shape)
    for index in range(len(bases)):
        base, extras = np.nonzero(bases[index])[0], np.nonzero(wanted[index])[0]
        if len(extras):
            found = family_gains(
                states, sizes, weights, packing, child, child_rows, base, extras, prior_rows
            )
            for at, extra in enumerate(extras):
                gains[index, extra] = found[at]
    return gains


@_kernel
def left_out_shares(
    counts: np.ndarray,
    label: np.ndarray,
    given: np.ndarray,
    state: np.ndarray,
    weights: np.ndarray,
    prior_rows: float,
) -> np.ndarray:
    """Each row's P(state | class, given) as (class, row), from the counts less that row.

    The counts have the axes (class, given, state). A row with a gap gets 1.
    """
    n_classes, n_given, n_states = counts.shape
    prior, totals = prior_rows / counts.size, counts.sum(axis=2)
    shares = np.ones((n_classes, len(weights)))
    for code in range(n_classes):
        for row in range(len(weights)):
            if given[row] < n_given and state[row] < n_states:
                own = min(weights[row], 1.0) * (label[row] == code)
                count, total = counts[code, given[row], state[row]], totals[code, given[row]]
                shares[code, row] = (count - own + prior) / (total - own + prior * n_states)
    return shares
