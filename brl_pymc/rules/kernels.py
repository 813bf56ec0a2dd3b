"""The compiled loops of the searches for antecedents and for the printed list.

None allocates. Each new set of argument types would add to the wait for the first fit.
"""

from math import lgamma
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True}
_INLINED: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}


@intrinsic
def _popcount(_: Any, word: Any) -> tuple[Any, Any]:
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@numba.njit(cache=True, **_OPTIONS)
def add_overlaps(
    sets: np.ndarray,
    by_word: np.ndarray,
    first: int,
    groups: np.ndarray,
    weights: np.ndarray,
    shared: np.ndarray,
) -> None:
    """Add to `shared` (set, group, j) what `sets` (set, word) share with set `first` + j.

    Those sets are `by_word` (word, set), and each word has a group and a weight.
    """
    for word in range(len(by_word)):
        others, weight = by_word[word, first:], weights[word]
        for i in range(len(sets)):
            rows = sets[i, word]
            if rows:
                sums = shared[i, groups[word]]
                for j in range(len(sums)):
                    sums[j] += weight * _popcount(rows & others[j])  # type: ignore[call-arg]


@numba.njit(cache=True, **_OPTIONS)
def add_masses(
    rows: np.ndarray, rules: np.ndarray, mass: np.ndarray, matches: np.ndarray, sums: np.ndarray
) -> None:
    """Add the `mass` (row, class) of `rows` to `sums` (cell, class, j) wherever they match j.

    `matches` is (row, j), and a row's cell is the first of `rules` that it matches.
    """
    for i in range(len(rows)):
        matched, cell = matches[rows[i]], 0
        while cell < len(rules) and not matched[rules[cell]]:
            cell += 1
        for code in range(mass.shape[1]):
            amount = mass[rows[i], code]
            if amount:
                line = sums[cell, code]
                for j in range(len(line)):
                    line[j] += amount * matched[j]


@numba.njit(**_INLINED)
def _look_up(table: np.ndarray | None, n: int, alpha: int) -> float:
    return lgamma(n + alpha) if table is None else table[np.uint64(n)]


@numba.njit(cache=True, **_OPTIONS)
def find_positions(
    taken: np.ndarray,
    whole: np.ndarray,
    of_class: np.ndarray | None,
    of_total: np.ndarray | None,
    margin: float,
    gains: np.ndarray,
    positions: np.ndarray,
    worths: np.ndarray,
    own: np.ndarray,
) -> None:
    """Fill in `gains` and `positions` for `insertions.best_positions`; the last two are scratch."""
    n_cells, n_classes = whole.shape
    for rule in range(n_cells):
        worth, total = 0.0, 0
        for code in range(n_classes):
            worth += _look_up(of_class, whole[rule, code], 1)
            total += whole[rule, code]
        worths[rule] = worth - _look_up(of_total, total, n_classes)
    for i in range(taken.shape[0]):
        for j in range(taken.shape[3]):
            for code in range(n_classes):
                own[code] = 0
            best, position, change, own_total = -np.inf, 0, 0.0, 0
            for back in range(n_cells):  # a rule takes its rows from every later cell
                cell = np.uint64(n_cells - 1 - back)
                own_worth, left_worth, left_total = 0.0, 0.0, 0
                for code in range(n_classes):
                    n = taken[i, cell, code, j]
                    left, now = whole[cell, code] - n, own[code] + n
                    own[code], own_total, left_total = now, own_total + n, left_total + left
                    own_worth += _look_up(of_class, now, 1)
                    left_worth += _look_up(of_class, left, 1)
                change += left_worth - _look_up(of_total, left_total, n_classes) - worths[cell]
                gain = own_worth - _look_up(of_total, own_total, n_classes) + change
                if gain > best + margin:
                    best, position = gain, n_cells - 1 - back
            gains[i, j], positions[i, j] = best, position
