"""The Dirichlet-multinomial likelihood of a list, and of every way to insert a rule into it.

The rows that one rule (or the default) captures are its cell. A cell with n_l rows of class l adds
sum_l rise(alpha_l, n_l) - rise(sum alpha, sum n) to the log likelihood, where
rise(a, n) = log Gamma(a + n) - log Gamma(a). The cell's total is kept as one more class, the last,
whose term has the opposite sign.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from .blocks import ROWS, capture, copy_block, empty_blocks, shared_weight
from .compiled import inlined, kernel
from .rows import Rows

# Larger counts are computed: their table would no longer fit in the processor's cache.
TABULATED = 1 << 16


class Terms(NamedTuple):
    table: np.ndarray  # (class + 1, count): the signed term of each count
    alpha: np.ndarray  # (class + 1,)


class Cells(NamedTuple):
    """Working memory that holds the cells of one list, as tiles: a cell's rows in one block."""

    counts: np.ndarray  # (class + 1, position)
    overlap: np.ndarray  # (class + 1, position): the part of `counts` that a new rule matches
    score_before: np.ndarray  # (position,): log likelihood of all earlier cells
    free: np.ndarray  # (block, word)
    tiles: np.ndarray  # (tile, word)
    tile_place: np.ndarray  # (tile, 2): its block, and its flat index into `counts`


def make_terms(alpha: np.ndarray, total_weight: int) -> Terms:
    alpha = np.append(alpha, np.sum(alpha)).astype(np.float64)
    counts = np.arange(min(total_weight + 1, TABULATED))
    table = gammaln(alpha[:, None] + counts) - gammaln(alpha[:, None])
    table[-1] *= -1
    return Terms(table, alpha)


def make_cells(rows: Rows, n_classes: int, capacity: int) -> Cells:
    n_blocks = len(rows.block_class)
    most_tiles = n_blocks * min(capacity + 1, ROWS) + 1
    return Cells(
        np.zeros((n_classes + 1, capacity + 1), np.uint64),
        np.zeros((n_classes + 1, capacity + 1), np.uint64),
        np.zeros(capacity + 2),
        empty_blocks(n_blocks),
        empty_blocks(most_tiles),
        np.empty((most_tiles, 2), np.uint32),
    )


@inlined
def _term(terms: Terms, label: int, count: int) -> float:
    if count < TABULATED:
        return terms.table[label, count]
    rise = math.lgamma(terms.alpha[label] + count) - math.lgamma(terms.alpha[label])
    return -rise if label == len(terms.alpha) - 1 else rise


@inlined
def split(rows: Rows, cells: Cells, rules: np.ndarray, length: int) -> int:
    """Give each row to the first of rules[:length] that matches it. Returns the tiles used."""
    n_blocks, everything = len(rows.block_class), len(rows.matches) - 1
    for block in range(n_blocks):
        copy_block(rows.matches, everything * n_blocks + block, cells.free, block)
    n_tiles = np.uint64(0)
    for position in range(length + 1):
        first = (rules[position] if position < length else everything) * n_blocks
        for block in range(np.uint64(n_blocks)):
            cells.tile_place[n_tiles, 0] = block
            cells.tile_place[n_tiles, 1] = (
                rows.block_class[block] * cells.counts.shape[1] + position
            )
            n_tiles += capture(
                cells.free, block, rows.matches, first + np.int64(block), cells.tiles, n_tiles
            )
    return np.int64(n_tiles)


@inlined
def _count(
    rows: Rows, cells: Cells, n_tiles: int, length: int, antecedent: int, out: np.ndarray
) -> None:
    """Write to `out` how many rows of each class and cell the antecedent matches."""
    total = len(out) - 1
    for label in range(total + 1):
        for position in range(length + 1):
            out[label, position] = 0
    first = antecedent * len(rows.block_class)
    flat = out.flat
    for tile in range(n_tiles):
        block = cells.tile_place[tile, 0]
        weight = shared_weight(cells.tiles, tile, rows.matches, first + block, rows.shifts, block)
        flat[cells.tile_place[tile, 1]] += np.uint64(weight)
    for label in range(total):
        for position in range(length + 1):
            out[total, position] += out[label, position]


@kernel
def log_likelihood(
    rows: Rows, terms: Terms, cells: Cells, rules: np.ndarray, length: int
) -> tuple[float, int]:
    """log p(y | rules[:length]), and the number of tiles; `cells` then describes that list."""
    n_tiles = split(rows, cells, rules, length)
    _count(rows, cells, n_tiles, length, len(rows.matches) - 1, cells.counts)
    score = 0.0
    for position in range(length + 1):
        cells.score_before[position] = score
        for label in range(len(cells.counts)):
            score += _term(terms, label, cells.counts[label, position])
    return score, n_tiles


@inlined
def score_insertions(
    rows: Rows,
    terms: Terms,
    cells: Cells,
    n_tiles: int,
    length: int,
    antecedent: int,
    out: np.ndarray,
) -> None:
    """Set out[p] to the log likelihood of the list in `cells` with the antecedent inserted at p.

    Inserted there, it takes its overlap with each cell from p on, and leaves earlier cells alone.
    """
    _count(rows, cells, n_tiles, length, antecedent, cells.overlap)
    for position in range(length + 1):
        out[position] = cells.score_before[position]
    for label in range(len(cells.counts)):
        taken, score_after = np.uint64(0), 0.0
        for back in range(length + 1):
            position = np.uint64(length - back)
            overlap = cells.overlap[label, position]
            taken += overlap
            score_after += _term(terms, label, cells.counts[label, position] - overlap)
            out[position] += _term(terms, label, taken) + score_after
