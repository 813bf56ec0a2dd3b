"""The Dirichlet-multinomial likelihood of a list, and of every way to insert a rule into it.

The rows that one rule (or the default) captures are its cell. A cell with n_l rows of class l adds
sum_l rise(alpha_l, n_l) - rise(sum alpha, sum n) to the log likelihood, where
rise(a, n) = log Gamma(a + n) - log Gamma(a).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from .blocks import ROWS, both, empty_blocks, has_rows, load, store, weigh, without
from .compiled import kernel
from .rows import Rows

# Larger counts are computed: their table would no longer fit in the processor's cache.
TABULATED = 1 << 16


class Terms(NamedTuple):
    table: np.ndarray  # (class + 1, count): rise(alpha, count)
    alpha: np.ndarray  # (class + 1,): the last is their sum


class Cells(NamedTuple):
    """Working memory that holds the cells of one list, as tiles: a cell's rows in one block."""

    counts: np.ndarray  # (position, class)
    sizes: np.ndarray  # (position,)
    score_before: np.ndarray  # (position,): log likelihood of all earlier cells
    overlap: np.ndarray  # (position, class): all zero between calls
    taken: np.ndarray  # (class,)
    tiles: np.ndarray  # (tile, word)
    tile_place: np.ndarray  # (tile,): its flat index into `counts` << 32 | its block


def make_terms(alpha: np.ndarray, total_weight: int) -> Terms:
    alpha = np.append(alpha, np.sum(alpha)).astype(np.float64)
    counts = np.arange(min(total_weight + 1, TABULATED))
    table = gammaln(alpha[:, None] + counts) - gammaln(alpha[:, None])
    return Terms(table, alpha)


def make_cells(rows: Rows, n_classes: int, capacity: int) -> Cells:
    n_blocks = len(rows.block_class)
    most_tiles = n_blocks * min(capacity + 1, ROWS) + 1
    return Cells(
        counts=np.zeros((capacity + 1, n_classes), np.uint64),
        sizes=np.zeros(capacity + 1, np.uint64),
        score_before=np.zeros(capacity + 1),
        overlap=np.zeros((capacity + 1, n_classes), np.uint64),
        taken=np.zeros(n_classes, np.uint64),
        tiles=empty_blocks(most_tiles),
        tile_place=np.empty(most_tiles, np.int64),
    )


@kernel
def _rise(terms: Terms, label: int, count: Any) -> float:
    if count < TABULATED:
        return terms.table[label, count]
    return math.lgamma(terms.alpha[label] + count) - math.lgamma(terms.alpha[label])


@kernel
def _split(rows: Rows, cells: Cells, rules: np.ndarray, length: int) -> int:
    """Give each row to the first of rules[:length] that matches it. Returns the tiles used."""
    n_blocks, everything = len(rows.block_class), len(rows.matches) - 1
    n_tiles, n_classes = np.uint64(0), len(cells.taken)
    for block in range(n_blocks):
        free, label = load(rows.matches, everything * n_blocks + block), rows.block_class[block]
        for position in range(length + 1):
            rule = rules[position] if position < length else everything
            matched = load(rows.matches, rule * n_blocks + block)
            tile, free = both(free, matched), without(free, matched)
            # Written always, and kept only if it has rows: a branch would cost more.
            store(cells.tiles, n_tiles, tile)
            cells.tile_place[n_tiles] = (position * n_classes + label) << 32 | block
            n_tiles += np.uint64(has_rows(tile))
            if not has_rows(free):
                break
    return np.int64(n_tiles).item()


@kernel
def _add_overlap(rows: Rows, cells: Cells, n_tiles: int, antecedent: int) -> None:
    """Count the rows of each cell and class that the antecedent matches."""
    first, overlap = antecedent * len(rows.block_class), cells.overlap.flat
    for tile in range(n_tiles):
        cell, block = cells.tile_place[tile] >> 32, cells.tile_place[tile] & 0xFFFFFFFF
        shared = both(load(cells.tiles, tile), load(rows.matches, first + block))
        overlap[cell] += weigh(shared, load(rows.shifts, block))


@kernel
def log_likelihood(
    rows: Rows, terms: Terms, cells: Cells, rules: np.ndarray, length: int
) -> tuple[float, int]:
    """log p(y | rules[:length]), and the number of tiles; `cells` then describes that list."""
    n_tiles = _split(rows, cells, rules, length)
    _add_overlap(rows, cells, n_tiles, len(rows.matches) - 1)
    n_classes, score = len(cells.taken), 0.0
    for position in range(length + 1):
        size, own = np.uint64(0), 0.0
        for label in range(n_classes):
            count = cells.counts[position, label] = cells.overlap[position, label]
            cells.overlap[position, label] = 0
            size += count
            own += _rise(terms, label, count)
        cells.sizes[position], cells.score_before[position] = size, score
        score += own - _rise(terms, n_classes, size)
    return score, n_tiles


@kernel
def score_insertions(
    rows: Rows,
    terms: Terms,
    cells: Cells,
    n_tiles: int,
    length: int,
    antecedent: int,
    out: np.ndarray,
) -> float:
    """Set out[p] to the log likelihood of the list in `cells` with the antecedent inserted at p.

    Inserted there, it takes its overlap with each cell from p on, and leaves earlier cells alone.
    Returns the largest.
    """
    _add_overlap(rows, cells, n_tiles, antecedent)
    n_classes, best = len(cells.taken), -np.inf
    for label in range(n_classes):
        cells.taken[label] = 0
    all_taken, score_after = np.uint64(0), 0.0
    for back in range(length + 1):
        position = np.uint64(length - back)
        lost, own, left = np.uint64(0), 0.0, 0.0
        for label in range(n_classes):
            overlap = cells.overlap[position, label]
            cells.overlap[position, label] = 0
            taken = cells.taken[label] = cells.taken[label] + overlap
            lost += overlap
            own += _rise(terms, label, taken)
            left += _rise(terms, label, cells.counts[position, label] - overlap)
        all_taken += lost
        score_after += left - _rise(terms, n_classes, cells.sizes[position] - lost)
        score = (
            cells.score_before[position] + own - _rise(terms, n_classes, all_taken) + score_after
        )
        out[position], best = score, max(best, score)
    return best
