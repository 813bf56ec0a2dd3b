"""For each length, the list whose predictions come nearest to given class probabilities.

Nearness is cross-entropy. The search is greedy insertion, with each rule in turn taken out and
the best one put in; it runs up from the empty list and down from a long one.
"""

from collections.abc import Sequence

import numpy as np

from ..rules.capture import log_fit

type Rules = tuple[int, ...]

_TINY = 1e-6


class _Draft:
    """A list under revision, and how much of each of its cells each candidate matches."""

    def __init__(self, matches: np.ndarray, mass: np.ndarray) -> None:
        # A last column that matches every row stands for the default rule.
        self._matches = np.column_stack([matches, np.ones(len(matches), bool)])
        self._by_candidate = self._matches.T.copy()
        self._mass = mass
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
        """Minus the cross-entropy, in nats over all rows."""
        return float(log_fit(np.array([cell[:, -1] for cell in self._shared.values()]).T).sum())

    def best_insertion(self) -> tuple[float, Rules]:
        """The most that one more rule can gain, and the list with it."""
        cells = self._cells()
        shared, whole = cells[..., :-1], cells[..., -1:]
        losses = log_fit(whole - shared) - log_fit(whole)
        gains = log_fit(shared[:, ::-1].cumsum(axis=1)) + losses[::-1].cumsum(axis=0)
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

    def drop_weakest(self) -> None:
        """Take out the rule that is missed least."""
        n_rules, n_classes = len(self.rules), self._mass.shape[1]
        matched = self._by_candidate[[*self.rules, self._default]]
        first = matched.argmax(axis=0)
        matched[first, np.arange(len(first))] = False
        routes = first * (n_rules + 1) + matched.argmax(axis=0)
        flows = np.array([np.bincount(routes, mass, (n_rules + 1) ** 2) for mass in self._mass.T])
        flows = flows.reshape(n_classes, n_rules + 1, n_rules + 1)
        cells = flows.sum(axis=2)
        fits = log_fit(cells[:, None] + flows[:, :-1]).sum(axis=1) - log_fit(cells[:, :-1])
        weakest = int(np.argmax(fits >= fits.max() - _TINY))
        self.become(self.rules[:weakest] + self.rules[weakest + 1 :])


def nearest_lists(
    matches: np.ndarray, mass: np.ndarray, start: Rules, longest: int, least_gain: float
) -> list[Rules]:
    """The best list found of 0, 1, 2, ... rules, for as long as each fits better than the last.

    Parameters
    ----------
    matches : booleans (row, candidate)
    mass : (row, class)
        Each row's weight times the probabilities to imitate.
    start : tuple of int
        A good list, from which to search as well.
    longest, least_gain
        A list grows no further at this many rules, or when a rule would gain fewer nats.
    """
    draft = _Draft(matches, mass)
    best: dict[int, tuple[float, Rules]] = {}

    def record(revise: bool) -> None:
        length = len(draft.rules)
        if revise and (length <= 10 or length % (length // 5) == 0):
            draft.revise()
        if length not in best or draft.fit > best[length][0] + _TINY:
            best[length] = draft.fit, draft.rules

    record(revise=False)
    for rules in (start, ()):
        draft.become(rules)
        record(revise=True)
        while len(draft.rules) < min(longest if rules == start else 8, matches.shape[1]):
            gain, longer = draft.best_insertion()
            if gain < least_gain:
                break
            draft.become(longer)
            record(revise=True)
    draft.become(best[max(best)][1])
    while draft.rules:
        draft.drop_weakest()
        record(revise=True)
        if len(draft.rules) > 8:
            draft.become(best[len(draft.rules)][1])
    fits = np.array([best[length][0] for length in range(len(best))])
    worthless = np.flatnonzero(np.diff(fits) < 1e3 * _TINY)
    return [best[length][1] for length in range(worthless.min(initial=len(fits) - 1) + 1)]
