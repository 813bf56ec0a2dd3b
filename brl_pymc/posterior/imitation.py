"""For each length, the list whose predictions come nearest to given class probabilities.

Nearness is cross-entropy. The search is greedy insertion, with each rule in turn taken out and
the best one put in; it runs up from the empty list and down from a long one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..data.bitsets import pack, transpose, unpack
from ..rules.capture import Rules, first_match
from ..rules.insertions import Worth, best_positions
from ..rules.kernels import add_masses

LEAST_GAIN = 0.2  # nats over all rows
FEWEST_ROWS = 3  # that a rule must decide
_TINY = 1e-6
_QUANTA_PER_ROW = 64
_FEWEST_QUANTA, _MOST_QUANTA = 1 << 16, 1 << 20


class _Goal:
    """The probabilities to imitate, in whole quanta, so that sums are exact and logs are looked up.

    Each row's rounding error is carried on to the next.
    """

    def __init__(self, bits: np.ndarray, mass: np.ndarray, costs: np.ndarray) -> None:
        self.costs = costs
        # The charge for a rule with too few rows; no fit makes up for half of it.
        self.ruled_out = 2 * (mass.sum() * np.log(mass.shape[1]) + costs.sum()) + 1
        # A last set of every row gives each cell's whole mass.
        self._bits = np.vstack([bits, pack(np.ones(len(mass), bool))])
        self._matches = unpack(transpose(self._bits)[: len(mass)], len(self._bits))
        per_row = np.clip(_QUANTA_PER_ROW * mass.sum(), _FEWEST_QUANTA, _MOST_QUANTA) / mass.sum()
        running = np.rint(per_row * mass.cumsum(axis=0))
        self._mass = np.diff(running, axis=0, prepend=0).astype(np.int32, order="C")
        n = np.arange(running[-1].sum() + 1) / per_row
        self._of_class = n * np.log(np.maximum(n, 1e-300))
        self._of_total = self._of_class + self.ruled_out * (n < FEWEST_ROWS - 0.5)
        self.worth = Worth(self._of_class, self._of_total)

    def cells(self, rule: int, earlier: Rules, later: Rules) -> np.ndarray:
        """The mass that `rule` takes from each `later` rule and the default, after `earlier`.

        The result is (cell, class, candidate): the part of it that each candidate matches.
        """
        decided = self._bits[rule] & ~np.bitwise_or.reduce(self._bits.take(earlier, axis=0))
        rows = unpack(decided, len(self._mass)).nonzero()[0]
        sums = np.zeros((len(later) + 1, self._mass.shape[1], len(self._bits)), np.int32)
        add_masses(rows, np.array(later, np.intp), self._mass, self._matches, sums)
        return sums

    def fit(self, rules: Rules, whole: np.ndarray) -> float:
        """Minus the cross-entropy of a list with these cells (cell, class), less its costs."""
        return float(self._worths(whole).sum() - self.costs.take(rules).sum())

    def fits_without_each(self, rules: Rules) -> np.ndarray:
        """The `fit` of a list without each rule in turn."""
        n_cells, positions = len(rules) + 1, range(len(rules))
        matched = self._bits.take(rules, axis=0)
        first = first_match(matched, positions, len(self._mass))
        matched[1:] &= np.bitwise_or.accumulate(matched[:-1])
        matched[0] = 0
        routes = first * n_cells + first_match(matched, positions, len(self._mass))
        flows = np.column_stack([np.bincount(routes, mass, n_cells**2) for mass in self._mass.T])
        flows = flows.astype(np.intp).reshape(n_cells, n_cells, -1)  # (first match, second, class)
        whole = flows.sum(axis=1)
        worths = self._worths(whole + flows[:-1]).sum(axis=1) - self._worths(whole[:-1])
        return worths + self.costs.take(rules)

    def _worths(self, cells: np.ndarray) -> np.ndarray:
        return self._of_class[cells].sum(axis=-1) - self._of_total[cells.sum(axis=-1)]


class _Draft(NamedTuple):
    """A list, and how much of each of its cells each candidate matches."""

    goal: _Goal
    rules: Rules
    cells: np.ndarray  # (rule + 1, class, candidate + 1)

    @classmethod
    def of(cls, goal: _Goal, rules: Rules) -> _Draft:
        return cls(goal, rules, goal.cells(-1, (), rules))

    @property
    def fit(self) -> float:
        """In nats over all rows."""
        return self.goal.fit(self.rules, self.cells[..., -1])

    def without(self, position: int) -> _Draft:
        earlier, later = self.rules[:position], self.rules[position + 1 :]
        freed = self.goal.cells(self.rules[position], earlier, later)
        cells = np.concatenate([self.cells[:position], self.cells[position + 1 :] + freed])
        return _Draft(self.goal, earlier + later, cells)

    def with_rule(self, rule: int, position: int) -> _Draft:
        earlier, later = self.rules[:position], self.rules[position:]
        taken = self.goal.cells(rule, earlier, later)
        own = taken.sum(axis=0, keepdims=True, dtype=taken.dtype)
        cells = np.concatenate([self.cells[:position], own, self.cells[position:] - taken])
        return _Draft(self.goal, (*earlier, rule, *later), cells)

    def best_insertion(self) -> tuple[int, int]:
        """The rule that gains most, and where; of equals, the first, as late as it can stand."""
        taken, whole = self.cells[None, ..., :-1], self.cells[..., -1]
        (gains,), (positions,) = best_positions(taken, whole, self.goal.worth, _TINY)
        gains -= self.goal.costs
        gains[list(self.rules)] = -np.inf
        rule = int((gains >= gains.max() - _TINY).argmax())
        return rule, int(positions[rule])

    def revised(self) -> _Draft:
        """The list after each rule in turn is taken out, and the best put in."""
        draft = self
        for rule in self.rules:
            shorter = draft.without(position := draft.rules.index(rule))
            if (best := shorter.best_insertion()) != (rule, position):
                draft = shorter.with_rule(*best)
        return draft

    def without_weakest(self) -> _Draft:
        """The list less the rule that is missed least."""
        fits = self.goal.fits_without_each(self.rules)
        return self.without(int((fits >= fits.max() - _TINY).argmax()))


class _Records:
    """The best list met so far of each length, with its fit."""

    def __init__(self) -> None:
        self.best: dict[int, tuple[float, Rules]] = {}
        self._offered: set[Rules] = set()

    def offer(self, draft: _Draft) -> _Draft:
        """Improve a list and note it. Revising is slow, so of long lists only some get it."""
        length = len(draft.rules)
        if draft.rules not in self._offered and (length <= 10 or length % (length // 5) == 0):
            self._offered.add(draft.rules)
            draft = draft.revised()
        if length not in self.best or draft.fit > self.best[length][0] + _TINY:
            self.best[length] = draft.fit, draft.rules
        return draft


def nearest_lists(
    bits: np.ndarray, mass: np.ndarray, costs: np.ndarray, start: Rules, longest: int
) -> list[Rules]:
    """The best list found of 0, 1, 2, ... rules, for as long as each clearly beats the last.

    Parameters
    ----------
    bits : uint64 (candidate, word)
    mass : (row, class)
        Each row's weight times the probabilities to imitate.
    costs : (candidate,)
        Nats charged for using each.
    start : tuple of int
        A good list, from which to search as well.
    longest : int
    """
    goal, records = _Goal(bits, mass, costs), _Records()
    draft = records.offer(_Draft.of(goal, start))
    while draft.rules:
        draft = records.offer(draft.without_weakest())
    path: list[Rules] = [()]
    while len(path) <= min(longest, len(bits)):
        fit, rules = records.best[len(path) - 1]
        if draft.rules != rules:
            draft = _Draft.of(goal, rules)
        draft = records.offer(draft.with_rule(*draft.best_insertion()))
        longer_fit, longer = records.best[len(path)]
        # A length that gains nothing is passed through only on the way to one that does.
        better_ahead = max(records.best.values())[0] > fit + 5 * LEAST_GAIN
        if longer_fit < fit + (-goal.ruled_out / 2 if better_ahead else LEAST_GAIN):
            break
        path.append(longer)
    return path
