"""For each length, the list whose predictions come nearest to given class probabilities.

Nearness is cross-entropy. The search is greedy insertion, with each rule in turn taken out and
the best one put in; it runs up from the empty list and down from a long one.
"""

from collections.abc import Sequence

import numpy as np

from ..rules.capture import log_fit

type Rules = tuple[int, ...]

LEAST_GAIN = 0.2  # nats over all rows
FEWEST_ROWS = 3  # that a rule must decide
_RULED_OUT = 1e3
_TINY = 1e-6


def _worth(cells: np.ndarray) -> np.ndarray:
    """Minus the cross-entropy of cells (class, ...); one with next to no rows is ruled out."""
    return log_fit(cells) - _RULED_OUT * (cells.sum(axis=0) < FEWEST_ROWS - 0.5)


class _Draft:
    """A list under revision, and how much of each of its cells each candidate matches."""

    def __init__(self, matches: np.ndarray, mass: np.ndarray, costs: np.ndarray) -> None:
        # A last column that matches every row stands for the default rule.
        self._matches = np.column_stack([matches, np.ones(len(matches), bool)])
        self._by_candidate = self._matches.T.copy()
        self._mass, self._costs = mass, costs
        self._default = matches.shape[1]
        self._owner = np.full(len(mass), self._default)
        self._shared = {self._default: self._mass_in(np.arange(len(mass)))}
        self.rules: Rules = ()

    def _mass_in(self, rows: np.ndarray) -> np.ndarray:
        """The mass of these rows that each candidate matches, as (class, candidate)."""
        parts = (rows[start : start + 256] for start in range(0, len(rows), 256))
        return sum(
            (self._mass[part].T @ self._matches[part].astype(float) for part in parts), np.zeros(())
        )

    def become(self, rules: Sequence[int]) -> None:
        """Change the list, moving only the rows whose rule changes."""
        order = np.array([*rules, self._default])
        owner = np.empty_like(self._owner)
        for rule in order[::-1]:
            np.putmask(owner, self._by_candidate[rule], rule)
        moved = np.flatnonzero(owner != self._owner)
        routes = self._owner[moved] * (self._default + 1) + owner[moved]
        empty = np.zeros_like(self._shared[self._default])
        for route in np.unique(routes).tolist():
            source, target = divmod(route, self._default + 1)
            mass = self._mass_in(moved[routes == route])
            self._shared[source] = self._shared[source] - mass
            self._shared[target] = self._shared.get(target, empty) + mass
        self._shared = {rule: self._shared.get(rule, empty) for rule in order.tolist()}
        self._owner, self.rules = owner, tuple(rules)

    def _cells(self) -> np.ndarray:
        return np.stack(list(self._shared.values()), axis=1)

    @property
    def fit(self) -> float:
        """Minus the cross-entropy, in nats over all rows, less the rules' costs."""
        cells = np.array([cell[:, -1] for cell in self._shared.values()])
        return float(_worth(cells.T).sum() - self._costs[list(self.rules)].sum())

    def best_insertion(self) -> tuple[float, Rules]:
        """The most that one more rule can gain, and the list with it."""
        cells = self._cells()
        shared, whole = cells[..., :-1], cells[..., -1:]
        losses = _worth(whole - shared) - _worth(whole)
        gains = _worth(shared[:, ::-1].cumsum(axis=1)) + losses[::-1].cumsum(axis=0)
        gains -= self._costs
        gains[:, list(self.rules)] = -np.inf
        # Of equal gains, that of the first candidate, as late in the list as it can stand.
        candidate, from_end = divmod(int(np.argmax(gains.max() - _TINY <= gains.T)), len(gains))
        position = len(self.rules) - from_end
        longer = (*self.rules[:position], candidate, *self.rules[position:])
        return float(gains[from_end, candidate]), longer

    def revise(self) -> None:
        """Take out each rule in turn, and put in the best."""
        for rule in self.rules:
            self.become([other for other in self.rules if other != rule])
            self.become(self.best_insertion()[1])

    def without_weakest(self) -> Rules:
        """The list less the rule that is missed least."""
        n_rules, n_classes = len(self.rules), self._mass.shape[1]
        matched = self._by_candidate[[*self.rules, self._default]]
        first = matched.argmax(axis=0)
        matched[first, np.arange(len(first))] = False
        routes = first * (n_rules + 1) + matched.argmax(axis=0)
        flows = np.array([np.bincount(routes, mass, (n_rules + 1) ** 2) for mass in self._mass.T])
        flows = flows.reshape(n_classes, n_rules + 1, n_rules + 1)
        cells = flows.sum(axis=2)
        fits = _worth(cells[:, None] + flows[:, :-1]).sum(axis=1) - _worth(cells[:, :-1])
        weakest = int(np.argmax(fits >= fits.max() - _TINY))
        return self.rules[:weakest] + self.rules[weakest + 1 :]


class _Records:
    """The best list met so far of each length."""

    def __init__(self, matches: np.ndarray, mass: np.ndarray, costs: np.ndarray) -> None:
        self._draft = _Draft(matches, mass, costs)
        self.best: dict[int, tuple[float, Rules]] = {0: (self._draft.fit, ())}

    def offer(self, rules: Rules) -> Rules:
        """Improve a list and note it. Revising is slow, so of long lists only some get it."""
        draft, length = self._draft, len(rules)
        draft.become(rules)
        if length <= 10 or length % (length // 5) == 0:
            draft.revise()
        if length not in self.best or draft.fit > self.best[length][0] + _TINY:
            self.best[length] = draft.fit, draft.rules
        return draft.rules

    def shorter(self, rules: Rules) -> Rules:
        self._draft.become(rules)
        return self._draft.without_weakest()

    def longer(self, rules: Rules) -> tuple[float, Rules]:
        self._draft.become(rules)
        return self._draft.best_insertion()


def nearest_lists(
    matches: np.ndarray, mass: np.ndarray, costs: np.ndarray, start: Rules, longest: int
) -> list[Rules]:
    """The best list found of 0, 1, 2, ... rules, for as long as each clearly beats the last.

    Parameters
    ----------
    matches : booleans (row, candidate)
    mass : (row, class)
        Each row's weight times the probabilities to imitate.
    costs : (candidate,)
        Nats charged for using each.
    start : tuple of int
        A good list, from which to search as well.
    longest : int
    """
    records = _Records(matches, mass, costs)
    rules = start
    while rules:
        rules = records.shorter(records.offer(rules))
    path: list[Rules] = [()]
    while len(path) <= min(longest, matches.shape[1]):
        fit, rules = records.best[len(path) - 1]
        records.offer(records.longer(rules)[1])
        longer_fit, longer = records.best[len(path)]
        # A length that gains nothing is passed through only on the way to one that does.
        better_ahead = max(records.best.values())[0] > fit + 5 * LEAST_GAIN
        if longer_fit < fit + (-_RULED_OUT / 2 if better_ahead else LEAST_GAIN):
            break
        path.append(longer)
    return path
