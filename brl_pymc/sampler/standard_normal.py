"""Lists whose rules have standard normal values, where each row's log likelihood is a parabola.

A row of value u adds b u - w u ** 2 / 2. With its value summed out, a cell whose rows' w and b add
up to W and B has the log likelihood (B ** 2 / (1 + W) - log(1 + W)) / 2. The rows stay in their
own order, so that w and b can be replaced at every draw.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..data.compiled import entry, kernel
from .codes import NOTHING, member, size_of
from .likelihood import FORBIDDEN, log_likelihood, score_insertions
from .moves.proposals import Proposals, note_rule
from .moves.slot import update_slot
from .prior import log_prior
from .problem import Problem, Workspace


class Parabolas(NamedTuple):
    matches: np.ndarray  # (member + 1, word); number 0 matches every row
    statistics: np.ndarray  # (row, 2): w and b


class Sums(NamedTuple):
    """Working memory that holds the cells of one list."""

    of_row: np.ndarray  # (row,): the position of its rule
    sums: np.ndarray  # (position, 3): W, B, and the number of rows
    overlap: np.ndarray  # (position, 3)
    scores: np.ndarray  # (position,)
    candidate: np.ndarray  # (word,)


def make_sums(rows: Parabolas, capacity: int) -> Sums:
    return Sums(
        np.zeros(len(rows.statistics), np.uint32),
        np.zeros((capacity + 1, 3)),
        np.zeros((capacity + 1, 3)),
        np.zeros(capacity + 1),
        np.zeros(rows.matches.shape[1], np.uint64),
    )


@entry
def update_list(
    problem: Problem,
    proposals: Proposals,
    work: Workspace,
    rules: np.ndarray,
    length: int,
    updates: int,
    beta: float,
    bonus: float,
    visits: np.ndarray,
) -> tuple[int, float]:
    """Make so many slot updates, which together are reversible, as each is.

    Returns the list's length and log prior, and leaves its cells in the workspace.
    """
    for _ in range(updates):
        length = update_slot(problem, proposals, work, rules, length, beta, bonus)[0]
        for position in range(length):
            for place in range(size_of(rules[position])):
                visits[member(rules[position], place)] += 1
            if size_of(rules[position]) > 1:
                note_rule(work.history, rules[position])
    log_likelihood(problem.rows, problem.terms, work.cells, rules, length)
    return length, log_prior(problem.prior, rules, length, work.drawn[0])


@kernel
def _score(fewest: float, precision: float, pull: float, count: float) -> float:
    if count < fewest:
        return -FORBIDDEN
    return (pull * pull / (1 + precision) - math.log(1 + precision)) / 2


@kernel
def _matched(rows: Parabolas, rule: int, word: int) -> np.uint64:
    bits = rows.matches
    return (
        bits[member(rule, 0), word]
        & bits[member(rule, 1), word]
        & bits[member(rule, 2), word]
        & bits[member(rule, 3), word]
    )


@log_likelihood.register(Parabolas)
def _log_likelihood(
    rows: Parabolas, fewest: float, cells: Sums, rules: np.ndarray, length: int
) -> tuple[float, int]:
    free, total = cells.candidate, 0.0
    for word in range(len(free)):
        free[word] = rows.matches[0, word]
    for position in range(length + 1):
        rule, precision, pull, count = NOTHING, 0.0, 0.0, 0
        if position < length:
            rule = rules[position]
        for word in range(len(free)):
            taken = free[word] & _matched(rows, rule, word)
            free[word] ^= taken
            while taken:
                row = np.uint64(64 * word) + trailing_zeros(taken)
                cells.of_row[row] = position
                precision, pull = (
                    precision + rows.statistics[row, 0],
                    pull + rows.statistics[row, 1],
                )
                count, taken = count + 1, taken & (taken - np.uint64(1))
        line = cells.sums[position]
        line[0], line[1], line[2] = precision, pull, count
        cells.scores[position] = _score(fewest, precision, pull, count)
        total += cells.scores[position]
    return total, 0


@kernel
def _add_overlap(rows: Parabolas, cells: Sums, length: int, rule: int) -> None:
    """Sum the rule's rows by cell; or, if they seem the fewer, the others, and take those away."""
    overlap, balance = cells.overlap, 0
    for word in range(len(cells.candidate)):
        bits = cells.candidate[word] = _matched(rows, rule, word)
        balance += 2 * np.int64(bits & np.uint64(1)) - 1
    flip, sign = (~np.uint64(0), -1.0) if balance > 0 else (np.uint64(0), 1.0)
    for position in range(length + 1):
        for which in range(3):
            overlap[position, which] = cells.sums[position, which] if balance > 0 else 0.0
    for word in range(len(cells.candidate)):
        bits = (cells.candidate[word] ^ flip) & rows.matches[0, word]
        while bits:
            row = np.uint64(64 * word) + trailing_zeros(bits)
            cell = cells.of_row[row]
            overlap[cell, 0] += sign * rows.statistics[row, 0]
            overlap[cell, 1] += sign * rows.statistics[row, 1]
            overlap[cell, 2] += sign
            bits &= bits - np.uint64(1)


@score_insertions.register(Parabolas)
def _score_insertions(
    rows: Parabolas, fewest: float, cells: Sums, _: int, length: int, rule: int, out: np.ndarray
) -> float:
    _add_overlap(rows, cells, length, rule)
    before = 0.0
    for position in range(length + 1):
        out[position], before = before, before + cells.scores[position]
    precision, pull, count, own, after, best = 0.0, 0.0, 0.0, -FORBIDDEN, 0.0, -np.inf
    for position in range(length, -1, -1):
        lost, held = cells.overlap[position], cells.sums[position]
        if lost[2]:
            precision, pull, count = precision + lost[0], pull + lost[1], count + lost[2]
            own = _score(fewest, precision, pull, count)
            after += _score(fewest, held[0] - lost[0], held[1] - lost[1], held[2] - lost[2])
        else:
            after += cells.scores[position]
        out[position] += own + after
        best = max(best, out[position])
    return best
