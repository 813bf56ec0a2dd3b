"""The likelihood of a list, and of every insertion, where rows have statistics that add up.

A cell's log evidence depends on the sums of its rows' statistics alone. It is the family's: the
terms that are passed here need only `family`, `fewest`, `alpha` (the shared parameters, and last
the part of the log likelihood that no list changes) and `table` (statistics that replace the rows'
own, unless it is empty).
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from ..data.compiled import by_type, kernel, routine
from .blocks import (
    ROWS,
    WORDS,
    Lowering,
    both,
    empty_blocks,
    intrinsic,
    load,
    store,
    weigh,
    without,
)
from .codes import NOTHING, member
from .lanes import LANES, load_lanes, pointer, spread, store_lanes
from .likelihood import FORBIDDEN, log_likelihood, make_cells, score_insertions

WIDTH = 4  # of a row's statistics: its weight, two more, and padding
# Successive rows are added into different copies of a cell, so that none waits for the last.
_BANKS = 4
_ROUNDING = 1e-7  # in a sum of weights
_SET_BITS = np.array([np.resize(np.flatnonzero(n >> np.arange(8) & 1), 8) for n in range(256)])


class SumRows(NamedTuple):
    matches: np.ndarray  # (member + 1, block, word); number 0 matches every row
    statistics: np.ndarray  # (row, WIDTH)


class Sums(NamedTuple):
    """Working memory that holds the cells of one list.

    A rule's overlap with them is found from the nearest set whose overlap is known: no row, all
    rows, or the anchor, which is the first rule that was scored against this list.
    """

    of_row: np.ndarray  # (row,): the position of its rule
    sums: np.ndarray  # (3, position, WIDTH): of the cells, the anchor and the candidate
    score_before: np.ndarray  # (position + 1,): log likelihood of all earlier cells
    sets: np.ndarray  # (3, block, word): no row, the anchor and the candidate
    anchored: np.ndarray  # (1,)
    banks: np.ndarray  # (position x bank, WIDTH): all zero between calls
    listed: np.ndarray  # the numbers of some rows
    set_bits: np.ndarray  # (256, 8): the places of a byte's ones
    trial: np.ndarray  # (4, cell): three sums, and the evidence that `evaluate` finds
    prior: np.ndarray  # from `prepare`
    spare: np.ndarray  # (shared parameter + 1, position), for moves


@make_cells.register
def _make_sums(rows: SumRows, terms: Any, capacity: int) -> Sums:
    n_blocks, positions = rows.matches.shape[1], capacity + 1
    sets, trials = empty_blocks(3, n_blocks), -(-2 * positions // LANES) * LANES
    sets[:] = 0
    return Sums(
        of_row=np.zeros(n_blocks * ROWS, np.uint16),
        sums=np.zeros((3, positions, WIDTH)),
        score_before=np.zeros(positions + 1),
        sets=sets,
        anchored=np.zeros(1, np.bool_),
        banks=aligned_zeros(positions * _BANKS),
        listed=np.zeros(n_blocks * ROWS + 8, np.uint32),
        set_bits=_SET_BITS.astype(np.uint32),
        trial=np.ones((4, trials)),
        prior=np.zeros(8),
        spare=np.zeros((len(terms.alpha), positions)),
    )


def sum_rows(bits: np.ndarray, n_rows: int) -> SumRows:
    """The rows `bits` (member, word) in their own order, with statistics of zero to be filled."""
    matches = empty_blocks(len(bits) + 1, -(-n_rows // ROWS))
    words = matches.reshape(len(matches), -1)
    words[:] = 0
    words[0] = np.packbits(np.arange(64 * words.shape[1]) < n_rows, bitorder="little").view("u8")
    words[1:, : bits.shape[1]] = bits
    return SumRows(matches, aligned_zeros(n_rows))


def aligned_zeros(n_rows: int) -> np.ndarray:
    """Statistics (row, WIDTH) of which no row straddles two cache lines."""
    floats = empty_blocks(n_rows * WIDTH // WORDS + 1).view(np.float64).reshape(-1, WIDTH)[:n_rows]
    floats[:] = 0
    return floats


@by_type
def prepare(family: Any, shared: np.ndarray) -> Any:
    """`Family.prepare`."""


@by_type
def log_evidence(family: Any, prior: np.ndarray, weight: Any, first: Any, second: Any) -> Any:
    """`Family.log_evidence`."""


@intrinsic
def _add_row(_: Any, sums: Any, place: Any, statistics: Any, start: Any) -> Lowering:
    """sums.flat[place:][:WIDTH] += statistics.flat[start:][:WIDTH]"""

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = ir.VectorType(ir.DoubleType(), WIDTH)
        both = [pointer(context, builder, signature, given, at, kind) for at in (0, 2)]
        builder.store(builder.fadd(*(builder.load(one, align=8) for one in both)), both[0], align=8)
        return context.get_dummy_value()

    return types.none(sums, place, statistics, start), lower


@intrinsic
def _list_byte(_: Any, listed: Any, place: Any, table: Any, start: Any, offset: Any) -> Lowering:
    """listed[place:][:8] = table.flat[start:][:8] + offset"""

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = ir.VectorType(ir.IntType(32), 8)
        target, source = (pointer(context, builder, signature, given, at, kind) for at in (0, 2))
        offsets = spread(builder, builder.trunc(given[4], kind.element), 8)
        builder.store(builder.add(builder.load(source, align=4), offsets), target, align=4)
        return context.get_dummy_value()

    return types.none(listed, place, table, start, offset), lower


@intrinsic
def _assign(_: Any, of_row: Any, start: Any, word: Any, position: Any) -> Lowering:
    """Set those of of_row[start:][:64] that are in the word."""

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = ir.VectorType(ir.IntType(16), 64)
        target = pointer(context, builder, signature, given, 0, kind)
        chosen = builder.bitcast(given[2], ir.VectorType(ir.IntType(1), 64))
        new = spread(builder, builder.trunc(given[3], kind.element), 64)
        builder.store(builder.select(chosen, new, builder.load(target, align=2)), target, align=2)
        return context.get_dummy_value()

    return types.none(of_row, start, word, position), lower


@intrinsic
def _ones(_: Any, word: Any) -> Lowering:
    return types.int64(word), lambda _, builder, __, given: builder.ctpop(given[0])


@kernel
def _match(rows: SumRows, cells: Sums, rule: int) -> None:
    """Make the rule's rows the candidate."""
    n_blocks, matches = rows.matches.shape[1], rows.matches
    for block in range(n_blocks):
        found = load(matches, n_blocks * member(rule, 0) + block)
        for place in range(1, 4):
            found = both(found, load(matches, n_blocks * member(rule, place) + block))
        store(cells.sets, 2 * n_blocks + block, found)


@kernel
def _count_outside(cells: Sums, some: np.ndarray, others: np.ndarray) -> int:
    total = np.uint64(0)
    for block in range(len(some)):
        total += weigh(without(load(some, block), load(others, block)), load(cells.sets, 0))
    return np.int64(total).item()


@kernel
def _bank(cells: Sums, statistics: np.ndarray, row: Any, turn: int) -> None:
    place = _BANKS * np.int64(cells.of_row[np.uint64(row)]) + (turn & (_BANKS - 1))
    _add_row(cells.banks, WIDTH * place, statistics, WIDTH * np.int64(row))


@kernel
def _bank_outside(cells: Sums, statistics: np.ndarray, some: Any, others: Any) -> None:
    """Listing the rows first leaves no branch that the processor could mispredict."""
    count = 0
    for word in range(some.size):
        bits = some.flat[word] & ~others.flat[word]
        if bits:
            for shift in range(0, 64, 8):
                byte = np.int64(bits >> np.uint64(shift)) & 255
                _list_byte(cells.listed, count, cells.set_bits, 8 * byte, 64 * word + shift)
                count += _ones(byte)
    for turn in range(count):
        _bank(cells, statistics, cells.listed[turn], turn)


@routine
def _collect(cells: Sums, sums: np.ndarray, length: int, sign: float) -> None:
    """Add the banks to `sums`, or take them away; and clear them."""
    banks = cells.banks.flat
    for position in range(length + 1):
        first = WIDTH * _BANKS * position
        for bank in range(1, _BANKS):
            _add_row(cells.banks, first, cells.banks, first + WIDTH * bank)
        for which in range(3):
            sums[position, which] += sign * banks[first + which]
        for place in range(WIDTH * _BANKS):
            banks[first + place] = 0.0


@routine
def set_prior(terms: Any, cells: Sums) -> None:
    for place, value in enumerate(prepare(terms.family, terms.alpha)):
        cells.prior[place] = value


@routine
def evaluate(terms: Any, cells: Sums, count: int) -> None:
    """Find the log evidence of the first so many of `cells.trial`."""
    trial, step = cells.trial, cells.trial.shape[1]
    for at in range(0, count, LANES):
        weight, first = load_lanes(trial, at), load_lanes(trial, step + at)
        second = load_lanes(trial, 2 * step + at)
        evidence = log_evidence(terms.family, cells.prior, weight, first, second)
        store_lanes(trial, 3 * step + at, evidence)


@kernel
def _score(terms: Any, cells: Sums, cell: int) -> float:
    too_few = cells.trial[0, np.uint64(cell)] < terms.fewest - _ROUNDING
    return cells.trial[3, np.uint64(cell)] - FORBIDDEN * too_few


@routine
def _split(rows: SumRows, statistics: np.ndarray, cells: Sums, rules: Any, length: int) -> None:
    """Give each row to the first of rules[:length] that matches it, and sum the cells."""
    sums, candidate = cells.sums[0], cells.sets[2]
    for position in range(length, -1, -1):  # so that an earlier rule overwrites a later one
        _match(rows, cells, rules[position] if position < length else NOTHING)
        for word in range(candidate.size):
            _assign(cells.of_row, 64 * word, candidate.flat[word], position)
        for which in range(3):
            sums[position, which] = 0.0
    for row in range(len(statistics)):
        _bank(cells, statistics, row, row)
    _collect(cells, sums, length, 1.0)
    cells.anchored[0] = False
    for position in range(length + 1):
        for which in range(3):
            cells.trial[which, position] = sums[position, which]


@log_likelihood.register(SumRows)
def _log_likelihood(
    rows: SumRows, terms: Any, cells: Sums, rules: np.ndarray, length: int
) -> tuple[float, int]:
    _split(rows, terms.table if len(terms.table) else rows.statistics, cells, rules, length)
    set_prior(terms, cells)
    evaluate(terms, cells, length + 1)
    before = cells.score_before
    before[0] = terms.alpha[len(terms.alpha) - 1]
    for position in range(length + 1):
        before[position + 1] = before[position] + _score(terms, cells, position)
    return before[length + 1], 0


@routine
def _overlap(rows: SumRows, statistics: np.ndarray, cells: Sums, rule: int, length: int) -> None:
    """Sum the rule's rows by cell."""
    _match(rows, cells, rule)
    candidate, overlap, known = cells.sets[2], cells.sums[2], cells.sets[0]
    extra, lacking, source = _count_outside(cells, candidate, known), 0, -1
    if 2 * extra > len(statistics):
        known, extra, lacking, source = rows.matches[0], 0, len(statistics) - extra, 0
    if cells.anchored[0]:
        more = _count_outside(cells, candidate, cells.sets[1])
        fewer = _count_outside(cells, cells.sets[1], candidate)
        if more + fewer < extra + lacking:
            known, extra, lacking, source = cells.sets[1], more, fewer, 1
    for position in range(length + 1):
        for which in range(WIDTH):
            overlap[position, which] = cells.sums[source, position, which] if source >= 0 else 0.0
    for side in range(2):
        if lacking if side else extra:
            some, others = (known, candidate) if side else (candidate, known)
            _bank_outside(cells, statistics, some, others)
            _collect(cells, overlap, length, 1.0 - 2 * side)
    if not cells.anchored[0]:
        cells.anchored[0] = True
        for block in range(len(candidate)):
            store(cells.sets, len(candidate) + block, load(candidate, block))
        for position in range(length + 1):
            for which in range(WIDTH):
                cells.sums[1, position, which] = overlap[position, which]


@score_insertions.register(SumRows)
def _score_insertions(
    rows: SumRows, terms: Any, cells: Sums, _: int, length: int, rule: int, out: np.ndarray
) -> float:
    _overlap(rows, terms.table if len(terms.table) else rows.statistics, cells, rule, length)
    for which in range(3):
        taken = 0.0
        for back in range(length + 1):
            at = np.uint64(length - back)
            taken += cells.sums[2, at, which]
            cells.trial[which, 2 * back] = taken
            cells.trial[which, 2 * back + 1] = cells.sums[0, at, which] - cells.sums[2, at, which]
    evaluate(terms, cells, 2 * length + 2)
    after, best = 0.0, -np.inf
    for back in range(length + 1):
        at = np.uint64(length - back)
        after += _score(terms, cells, 2 * back + 1)
        out[at] = cells.score_before[at] + _score(terms, cells, 2 * back) + after
        best = max(best, out[at])
    return best
