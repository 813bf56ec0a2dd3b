"""The compiled step of the search: the best rule that adds one candidate to a given base.

A list cuts the rows into cells, one for each rule and one for the default. Its fit is the sum of a
score of each cell's statistics, less penalties for cells that are too light or out of order. One
histogram for each cell gives the statistics that every candidate would take from it.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...data.compiled import entry, kernel
from .objective import MEAN, SHARES

RULED_OUT = 1e15
_TINY = 1e-300
_lowest_bit: Any = trailing_zeros


class Problem(NamedTuple):
    """The rows and the candidates. The last candidate matches every row, and pads rules."""

    bits: np.ndarray  # (candidate, word)
    bins: np.ndarray  # (row, group); the bins of all groups are numbered in one series
    runs: np.ndarray  # (run, 3): a candidate, and the start and stop of some bins that it matches
    statistics: np.ndarray  # (row, statistic)
    score: int
    least: float  # the weight that a cell must have
    stiffness: float  # a cell out of order by d pays stiffness * weight * d ** 2; 0 if none can be
    likeness: float  # what neighbours pay if a reader cannot tell their values apart
    resolution: tuple[float, float, float]  # the square of that gap, as a quadratic in the value


class Workspace(NamedTuple):
    cell_bits: np.ndarray  # (cell, word)
    cell_sums: np.ndarray  # (statistic, cell)
    cell_fits: np.ndarray  # (cell,)
    histogram: np.ndarray  # (bin + 1, statistic)
    sums: np.ndarray  # (2, statistic, candidate): in the new rule, and left in one later cell
    figures: np.ndarray  # (7, candidate)

    @classmethod
    def of(cls, problem: Problem, n_cells: int) -> "Workspace":
        (n_candidates, width), n_statistics = problem.bits.shape, problem.statistics.shape[1]
        return cls(
            np.empty((n_cells, width), np.uint64),
            np.empty((n_statistics, n_cells)),
            np.empty(n_cells),
            np.empty((int(problem.bins.max()) + 2, n_statistics)),
            np.empty((2, n_statistics, n_candidates)),
            np.empty((7, n_candidates)),
        )


@kernel
def _log(x: float) -> float:
    """The logarithm to ten digits, in a form that is compiled to vector instructions."""
    pattern = np.float64(max(x, _TINY)).view(np.int64)
    exponent = (pattern - 0x3FE6A09E667F3BCD) >> 52  # leaves a factor within sqrt(2) of 1
    factor = np.int64(pattern - (exponent << 52)).view(np.float64)
    z = (factor - 1) / (factor + 1)
    w = z * z
    series = 2 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9 + w * (2 / 11)))))
    return np.int32(exponent) * 0.6931471805599453 + z * series


@kernel
def _fits(score: int, least: float, sums: np.ndarray, n: int, fits: np.ndarray) -> None:
    """The score of the first `n` of some cells (statistic, cell)."""
    if score == MEAN:
        for c in range(n):
            fits[c] = sums[1, c] ** 2 / (2 * sums[0, c])
    else:
        for c in range(n):
            fits[c] = sums[0, c]
        for k in range(1, len(sums)):
            for c in range(n):
                fits[c] -= sums[k, c]
        implied = 1.0 if score == SHARES else 0.0  # the last class has the rest of the weight
        for c in range(n):
            fits[c] = implied * fits[c] * _log(fits[c] / sums[0, c])
        for k in range(1, len(sums)):
            for c in range(n):
                fits[c] += sums[k, c] * _log(sums[k, c] / sums[0, c])
    for c in range(n):
        fits[c] = fits[c] if sums[0, c] >= least else -RULED_OUT


@kernel
def _add(totals: np.ndarray, figures: np.ndarray, start: int) -> None:
    """Unsigned indices need no check, so the loop is compiled to vector instructions."""
    for k in range(np.uint64(start), np.uint64(len(totals))):
        totals[k] += figures[k]


@kernel
def _disorder(direction: float, value: float, lowest: float, highest: float) -> float:
    """The square of how far a rule's value is from lying above (1) or below (-1) later ones."""
    return (direction * max(highest - value if direction > 0 else value - lowest, 0.0)) ** 2


@kernel
def _alike(problem: Problem, first: float, second: float) -> bool:
    mean, (constant, linear, square) = (first + second) / 2, problem.resolution
    return (first - second) ** 2 < constant + mean * (linear + mean * square)


@entry
def list_fit(problem: Problem, work: Workspace, rules: np.ndarray) -> float:
    """The fit of `rules` (rule + 1, 1 + place): each one's direction, and then its members.

    The last is the default rule. The cells are left in `work`.
    """
    bits, statistics, sums = problem.bits, problem.statistics, work.cell_sums
    totals = work.histogram[0]
    for word in range(bits.shape[1]):
        left = bits[-1, word]
        for cell in range(len(rules)):
            taken = left
            for place in range(1, rules.shape[1]):
                taken &= bits[rules[cell, place], word]
            work.cell_bits[cell, word] = taken
            left ^= taken
    for cell in range(len(rules)):
        for k in range(len(totals)):
            totals[k] = 0.0
        for word in range(bits.shape[1]):
            rows = work.cell_bits[cell, word]
            while rows:
                _add(totals, statistics[64 * word + int(np.int64(_lowest_bit(rows)))], 0)
                rows &= rows - np.uint64(1)
        for k in range(len(totals)):
            sums[k, cell] = totals[k]
    _fits(problem.score, problem.least, sums, len(rules), work.cell_fits)
    fit, lowest, highest, below = 0.0, RULED_OUT, -RULED_OUT, RULED_OUT
    for cell in range(len(rules) - 1, -1, -1):
        value = sums[1, cell] / max(sums[0, cell], problem.least)
        disorder = _disorder(float(rules[cell, 0]), value, lowest, highest)
        fit += work.cell_fits[cell] - problem.stiffness * sums[0, cell] * disorder
        fit -= problem.likeness * _alike(problem, value, below)
        lowest, highest, below = min(lowest, value), max(highest, value), value
    return fit


@kernel
def _take(problem: Problem, work: Workspace, cell: int, base: np.ndarray) -> bool:
    """Move each candidate's part of a cell to the new rule; false if the base matches none."""
    histogram, taken, left = work.histogram, work.sums[0], work.sums[1]
    bins, statistics, runs = problem.bins, problem.statistics, problem.runs
    for k in range(len(left)):
        for c in range(left.shape[1]):
            left[k, c] = work.cell_sums[k, cell]
    touched = False
    for word in range(problem.bits.shape[1]):
        rows = work.cell_bits[cell, word]
        for place in range(len(base)):
            rows &= problem.bits[base[place], word]
        if rows and not touched:
            touched = True
            for b in range(len(histogram)):
                for k in range(len(left)):
                    histogram[b, k] = 0.0
        while rows:
            row = 64 * word + int(np.int64(_lowest_bit(rows)))
            rows &= rows - np.uint64(1)
            weight, first = statistics[row, 0], statistics[row, 1]
            for group in range(bins.shape[1]):
                histogram[bins[row, group], 0] += weight
                histogram[bins[row, group], 1] += first
            for group in range(bins.shape[1] if len(left) > 2 else 0):
                _add(histogram[bins[row, group]], statistics[row], 2)
    if touched:
        for k in range(len(left)):
            below = 0.0
            for b in range(len(histogram)):
                histogram[b, k], below = below, below + histogram[b, k]
            for run in range(len(runs)):
                part = histogram[runs[run, 2], k] - histogram[runs[run, 1], k]
                taken[k, runs[run, 0]] += part
                left[k, runs[run, 0]] -= part
    return touched


@entry
def best_insertion(
    problem: Problem,
    work: Workspace,
    rules: np.ndarray,
    base: np.ndarray,
    costs: np.ndarray,
    directions: np.ndarray,
) -> tuple[float, int, int]:
    """The highest fit less cost of `rules` with a new rule; its added candidate; its position.

    `list_fit` must have just been called for `rules`. The new rule is `base` and one candidate,
    which sets its direction. Of equal positions, the last is taken.
    """
    n, stiffness, least, cell_sums = len(costs), problem.stiffness, problem.least, work.cell_sums
    taken, left, figures = work.sums[0], work.sums[1], work.figures
    own, kept, later, total = figures[0], figures[1], figures[2], figures[3]
    lowest, highest, values = figures[4], figures[5], figures[6]
    for c in range(n):
        own[c], later[c], lowest[c], highest[c] = -RULED_OUT, -costs[c], RULED_OUT, -RULED_OUT
    for k in range(len(taken)):
        for c in range(n):
            taken[k, c] = 0.0
    best, best_candidate, best_position = -np.inf, 0, 0
    for position in range(len(rules) - 1, -1, -1):
        if _take(problem, work, position, base):
            _fits(problem.score, problem.least, taken, n, own)
            _fits(problem.score, problem.least, left, n, kept)
            for c in range(n):
                later[c] += kept[c]
        else:
            for c in range(n):
                later[c] += work.cell_fits[position]
        earlier = 0.0
        for cell in range(position):
            earlier += work.cell_fits[cell]
        for c in range(n):
            total[c] = earlier + own[c] + later[c]
        if stiffness:
            direction = float(rules[position, 0])
            for c in range(n):
                value = left[1, c] / max(left[0, c], least)
                penalty = (
                    stiffness * left[0, c] * _disorder(direction, value, lowest[c], highest[c])
                )
                later[c] -= penalty
                lowest[c], highest[c] = min(lowest[c], value), max(highest[c], value)
                values[c] = taken[1, c] / max(taken[0, c], least)
                disorder = _disorder(directions[c], values[c], lowest[c], highest[c])
                total[c] -= penalty + stiffness * taken[0, c] * disorder
        for c in range(n):
            if total[c] > best + 1e-6:
                fit = total[c]
                if stiffness:  # the cells above keep their values, but have new ones below them
                    low, high = min(lowest[c], values[c]), max(highest[c], values[c])
                    for cell in range(position - 1, -1, -1):
                        value = cell_sums[1, cell] / max(cell_sums[0, cell], least)
                        disorder = _disorder(float(rules[cell, 0]), value, low, high)
                        fit -= stiffness * cell_sums[0, cell] * disorder
                        low, high = min(low, value), max(high, value)
                if fit > best + 1e-6:
                    best, best_candidate, best_position = fit, c, position
    return best, best_candidate, best_position
