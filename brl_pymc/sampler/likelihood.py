"""The Dirichlet-multinomial likelihood of a list, and of every way to insert a rule into it.

The rows that one rule (or the default) captures are its cell. A cell with n_l rows of class l adds
sum_l rise(alpha_l, n_l) - rise(sum alpha, sum n) to the log likelihood, where
rise(a, n) = log Gamma(a + n) - log Gamma(a). The last term is treated as one more class, which
holds every row and has the opposite sign.
"""

import math
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from ..data.compiled import by_type, entry, kernel
from .blocks import ROWS, both, empty_blocks, has_rows, load, store, weigh, without
from .codes import NOTHING
from .rows import Rows, first_blocks, matched

# Larger counts are computed: their table would no longer fit in the processor's cache.
TABULATED = 1 << 16
# In nats, for a cell with too few rows. It is finite so that a search can start from such a list.
FORBIDDEN = 1e6


class Terms(NamedTuple):
    alpha: np.ndarray  # (class + 1,): the last is their sum
    table: np.ndarray  # (class + 1, count): plus or minus rise(alpha, unit * count)
    totals: np.ndarray  # (class + 1,): the largest count that can occur
    unit: float  # the weight of one count; 1 / unit is whole
    fewest: int  # counts that a cell must hold


class Cells(NamedTuple):
    """Working memory that holds the cells of one list, as tiles: a cell's rows in one block."""

    counts: np.ndarray  # (class + 1, position)
    overlap: np.ndarray  # (class + 1, position): all zero between calls
    score_before: np.ndarray  # (position + 1,): log likelihood of all earlier cells
    firsts: np.ndarray  # (position, 4): the `first_blocks` of its rule
    tiles: np.ndarray  # (tile, word)
    tile_place: np.ndarray  # (tile, 2): its block, and its flat index into `counts`
    candidate: np.ndarray  # (block, word): the rows of the rule that is being scored


def make_terms(alpha: np.ndarray, totals: np.ndarray, unit: float, fewest: int) -> Terms:
    """For classes with so many counts in all."""
    totals = np.append(totals, totals.sum())
    table = np.zeros((len(totals), min(totals[-1] + 1, TABULATED)))
    terms = Terms(np.append(alpha, np.sum(alpha)).astype(float), table, totals, unit, fewest)
    tabulate(terms)
    return terms


@singledispatch
def make_cells(rows: Any, terms: Any, capacity: int) -> Any:
    """Working memory for lists of up to `capacity` rules. Other kinds of rows register theirs."""
    n_blocks, n_classes = len(rows.block_class), len(terms.alpha) - 1
    most_tiles = n_blocks * min(capacity + 1, ROWS) + 1
    return Cells(
        counts=np.zeros((n_classes + 1, capacity + 1), np.uint64),
        overlap=np.zeros((n_classes + 1, capacity + 1), np.uint64),
        score_before=np.zeros(capacity + 2),
        firsts=np.zeros((capacity + 1, 4), np.int64),
        tiles=empty_blocks(most_tiles),
        tile_place=np.empty((most_tiles, 2), np.uint32),
        candidate=empty_blocks(n_blocks),
    )


@kernel
def rise(alpha: float, weight: float) -> float:
    return math.lgamma(alpha + weight) - math.lgamma(alpha)


@entry
def tabulate(terms: Terms) -> None:
    """Fill the table for the present alpha."""
    whole, last = int(1 / terms.unit), len(terms.alpha) - 1
    for label in range(last + 1):
        alpha, line, sign = terms.alpha[label], terms.table[label], 1 - 2 * (label == last)
        for count in range(min(terms.totals[label] + 1, len(line))):
            if count < whole:
                line[count] = sign * rise(alpha, terms.unit * count)
            else:
                line[count] = line[count - whole] + sign * math.log(
                    alpha + (terms.unit * count - 1)
                )
    for count in range(terms.fewest):
        terms.table[last, count] = -FORBIDDEN


@kernel
def _term(terms: Terms, label: int, count: Any) -> float:
    # The first test is the same throughout a loop, so the compiler makes a copy without lgamma.
    if terms.table.shape[1] < TABULATED or count < TABULATED:
        return terms.table[label, count]
    sign = 1 - 2 * (label == len(terms.alpha) - 1)
    return sign * rise(terms.alpha[label], terms.unit * count)


@kernel
def _collect(cells: Cells, label: int, position: Any) -> Any:
    """Read and clear one overlap. Classes come in order, so the last finds the others' sum."""
    count = cells.overlap[label, position]
    cells.overlap[np.uint64(len(cells.overlap) - 1), position] += count
    cells.overlap[label, position] = 0
    return count


@kernel
def _split(rows: Rows, cells: Cells, rules: np.ndarray, length: int) -> int:
    """Give each row to the first of rules[:length] that matches it. Returns the tiles used."""
    n_tiles, positions = np.uint64(0), cells.counts.shape[1]
    for position in range(length + 1):
        firsts = first_blocks(rows, rules[position] if position < length else NOTHING)
        for place in range(4):
            cells.firsts[position, place] = firsts[place]
    for block in range(len(rows.block_class)):
        free, at = load(rows.matches, block), np.uint64(0)
        first_cell = np.uint64(rows.block_class[block] * positions)
        while True:
            taken = matched(rows, cells.firsts[at], block)
            tile, free = both(free, taken), without(free, taken)
            # Written always, and kept only if it has rows: a branch would cost more.
            store(cells.tiles, n_tiles, tile)
            cells.tile_place[n_tiles, 0] = block
            cells.tile_place[n_tiles, 1] = first_cell + at
            n_tiles += np.uint64(has_rows(tile))
            at += np.uint64(1)
            if not has_rows(free):
                break
    return np.int64(n_tiles).item()


@kernel
def _add_overlap(rows: Rows, cells: Cells, n_tiles: int, rule: int) -> None:
    """Count the rows of each cell and class that the rule matches."""
    firsts, overlap = first_blocks(rows, rule), cells.overlap.flat
    for block in range(len(rows.block_class)):
        store(cells.candidate, block, matched(rows, firsts, block))
    for tile in range(n_tiles):
        block, cell = cells.tile_place[tile, 0], cells.tile_place[tile, 1]
        shared = both(load(cells.tiles, tile), load(cells.candidate, block))
        overlap[cell] += weigh(shared, load(rows.shifts, block))


@by_type
def log_likelihood(rows: Any, terms: Any, cells: Any, rules: np.ndarray, length: int) -> Any:
    """log p(y | rules[:length]), and the number of tiles; `cells` then describes that list."""


@by_type
def score_insertions(
    rows: Any, terms: Any, cells: Any, n_tiles: int, length: int, rule: int, out: np.ndarray
) -> Any:
    """Set out[p] to the log likelihood of the list in `cells` with the rule inserted at p.

    Inserted there, it takes its overlap with each cell from p on, and leaves earlier cells alone.
    Returns the largest.
    """


@log_likelihood.register(Rows)
def _log_likelihood(
    rows: Rows, terms: Terms, cells: Cells, rules: np.ndarray, length: int
) -> tuple[float, int]:
    n_tiles = _split(rows, cells, rules, length)
    _add_overlap(rows, cells, n_tiles, NOTHING)
    before = cells.score_before
    for position in range(length + 2):
        before[position] = 0.0
    for label in range(len(terms.alpha)):
        score = 0.0
        for position in range(length + 1):
            count = cells.counts[label, position] = _collect(cells, label, position)
            score += _term(terms, label, count)
            before[position + 1] += score
    return before[length + 1], n_tiles


@score_insertions.register(Rows)
def _score_insertions(
    rows: Rows, terms: Terms, cells: Cells, n_tiles: int, length: int, rule: int, out: np.ndarray
) -> float:
    _add_overlap(rows, cells, n_tiles, rule)
    for position in range(length + 1):
        out[position] = cells.score_before[position]
    best = -np.inf
    for label in range(len(terms.alpha)):
        taken, score_after, best = np.uint64(0), 0.0, -np.inf
        for back in range(length + 1):
            at = np.uint64(length - back)
            lost = _collect(cells, label, at)
            taken += lost
            score_after += _term(terms, label, cells.counts[label, at] - lost)
            score = out[at] = out[at] + _term(terms, label, taken) + score_after
            best = max(best, score)
    return best
