"""The list that fits an objective best when each condition has a price.

The search is simulated annealing. A step takes a rule or a condition out, or puts one in, or both;
whatever is put in is the best of all candidates, at the best position. It ends with steps that
only improve, so no condition is left that is not worth its price.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from .candidates import Candidates
from .objective import Objective
from .scan import RULED_OUT, Problem, Workspace, best_insertion, list_fit

type Rule = tuple[int, ...]  # candidates, in rising order
type Rules = tuple[Rule, ...]

FEWEST_ROWS = 10  # that a rule must decide; half as many where outcomes are all but certain
CERTAIN = 0.05  # the `Objective.uncertainty` below which they are
STIFFNESS = 10.0  # times the loss from moving a cell's value into order
LEAST_GAP = 0.1  # between neighbours' values, in standard deviations of one row's outcome
LIKENESS = 3.0  # the prices of a condition that neighbours pay if they are closer
STEPS = 8  # for each condition of the list
HOT, COLD = 1.0, 0.1  # the first and last temperature, in prices
_REMOVE, _SHORTEN = 0.25, 0.15  # the chances that a step takes out a rule, or a condition
_ADD, _EXTEND = 0.4, 0.2  # and that it puts one in
_REVISIONS = 2  # of rules chosen at random, after each step
_CLOSE = 1e-5


class Limits(NamedTuple):
    most_rules: float = math.inf
    most_conditions: float = math.inf
    fewest_rules: int = 0


class ListSearch:
    """Searches for one objective.

    Parameters
    ----------
    candidates : Candidates
    binned : tuple of ndarray
        From `Candidates.binned`, for the objective's rows.
    objective : Objective
    price : float
        The nats that a plain condition costs.
    most_members : int
        How many candidates one rule may join.
    hints : sequence of rules
        Parts of these are tried as the bases of new rules.
    falling : bool
    """

    def __init__(
        self,
        candidates: Candidates,
        binned: tuple[np.ndarray, np.ndarray, np.ndarray],
        objective: Objective,
        price: float,
        most_members: int,
        hints: Sequence[Rule] = (),
        falling: bool = False,
    ) -> None:
        self.price, self.falling, self._most_members = price, falling, most_members
        self._directions = np.append(candidates.directions, 0)
        self._sizes = np.append(candidates.sizes, 0)
        self._costs = price * np.append(candidates.costs, 0)
        self._usable = ~(falling & (self._directions < 0))
        self._hints = [self._usable_part(rule) for rule in hints] or [()]
        ordered = bool(falling or self._directions.any())
        self._problem = _problem(binned, objective, price, ordered)
        self._work = Workspace.of(self._problem, 32)
        self._at_work: tuple[Rules, np.ndarray, float] | None = None
        self._line, self._terms = cache(self._line_of), cache(self._terms_of)
        self.value, self._scan = cache(self._value), cache(self._scanned)
        self._size = cache(lambda rule: int(self._sizes[list(rule)].sum()))
        self._cost = cache(lambda rule: float(self._costs[list(rule)].sum()))
        self._limits, self._random = Limits(), Random(0)

    def best(self, starts: Iterable[Rules], limits: Limits, effort: float = 1.0) -> Rules:
        """The best list found within the limits, beginning with the best of `starts`."""
        self._limits, self._random = limits, Random(0)
        trimmed = [self._trimmed(self._usable_rules(start)) for start in starts]
        best = current = max(map(self._improved, trimmed), key=self._worth)
        n_steps = round(effort * STEPS * (self.conditions(best) + 4))
        for step in range(n_steps):
            temperature = self.price * HOT * (COLD / HOT) ** (step / n_steps)
            trial = self._step(current)
            slack = temperature * self._random.expovariate(1)
            if self._worth(trial) > self._worth(current) - slack:
                current = trial
                best = self._better(best, trial)
        best = self._improved(best) if n_steps else best
        self._scan.cache_clear()
        self.value.cache_clear()
        return best

    def likeliest(self, lists: Iterable[Rules], n: int) -> list[Rules]:
        """The `n` of some lists that fit best, once they are made usable."""
        self._limits = Limits()
        usable = dict.fromkeys(self._trimmed(self._usable_rules(rules)) for rules in lists)
        return sorted(usable, key=self.value, reverse=True)[:n]

    def conditions(self, rules: Rules) -> int:
        return sum(map(self._size, rules))

    def fit(self, rules: Rules) -> float:
        """A list's `value` before it pays for its conditions."""
        return self.value(rules) + sum(map(self._cost, rules))

    def _step(self, rules: Rules) -> Rules:
        """A random change, which may well be for the worse."""
        random = self._random
        if rules:
            chance, position = random.random(), random.randrange(len(rules))
            if chance < _REMOVE:
                rules = _without(rules, position)
            elif chance < _REMOVE + _SHORTEN:
                rules = self._shortened(rules, position, random.choice(rules[position]))
        chance = random.random()
        if chance < _ADD or not rules:
            longer = self._inserted(rules, self._random_base(rules), must_add=True) or rules
            for position in [p for p, rule in enumerate(longer) if rule not in rules][:1]:
                rules = self._revised(longer, position, random.choice(longer[position]))
        elif chance < _ADD + _EXTEND:
            position = random.randrange(len(rules))
            rest = _without(rules, position)
            rules = self._inserted(rest, rules[position], must_add=True) or rules
        for _ in range(_REVISIONS * bool(rules)):
            position = random.randrange(len(rules))
            rules = self._revised(rules, position, random.choice([*rules[position], -1]))
        return rules

    def _random_base(self, rules: Rules) -> Rule:
        random = self._random
        rule = random.choice(rules if rules and random.random() < 0.4 else self._hints)
        size = random.randint(0, min(len(rule), self._most_members - 1))
        return tuple(sorted(random.sample(rule, size)))

    def _improved(self, rules: Rules) -> Rules:
        """The list after changes to one rule, for as long as any of them gains."""
        while True:
            # Pruning comes first, or a long list that is out of order would grow to mend that.
            rules = before = self._pruned(rules)
            for rule in before:
                for member in (*rule, -1):
                    if rule in rules:
                        rules = self._revised(rules, rules.index(rule), member)
            for base in dict.fromkeys([(), *((member,) for rule in rules for member in rule)]):
                rules = self._better(rules, self._inserted(rules, base, must_add=True))
            if rules == before:
                return rules

    def _pruned(self, rules: Rules) -> Rules:
        """The list less each rule, and then each condition, that it is better without."""
        for shorter in _fewer_rules, self._smaller:
            while rules:
                best = self._better(rules, max(shorter(rules), key=self.value))
                if best == rules:
                    break
                rules = best
        return rules

    def _trimmed(self, rules: Rules) -> Rules:
        """The list less what is missed least, until it is within the limits."""
        while len(rules) > self._limits.most_rules:
            rules = max(_fewer_rules(rules), key=self.value)
        while self.conditions(rules) > self._limits.most_conditions:
            rules = max(self._smaller(rules), key=self.value)
        while self.value(rules) < -RULED_OUT / 2:
            rules = max(_fewer_rules(rules), key=self.value)
        return rules

    def _smaller(self, rules: Rules) -> Iterator[Rules]:
        for position, rule in enumerate(rules):
            yield _without(rules, position)
            if len(rule) > 1:
                yield from (self._shortened(rules, position, member) for member in rule)

    def _shortened(self, rules: Rules, position: int, member: int) -> Rules:
        rule = tuple(other for other in rules[position] if other != member)
        return (*rules[:position], *[rule] * bool(rule), *rules[position + 1 :])

    def _revised(self, rules: Rules, position: int, member: int) -> Rules:
        """The list with a rule's `member` (-1 for none) swapped and the rule moved, if it gains."""
        base = tuple(other for other in rules[position] if other != member)
        return self._better(rules, self._inserted(_without(rules, position), base))

    def _inserted(self, rules: Rules, base: Rule, must_add: bool = False) -> Rules | None:
        """The list with the best rule that adds one candidate, or none, to `base`."""
        room = self._limits.most_conditions - self.conditions(rules) - self._size(base)
        if base:
            room = min(room, max(self._most_members - self._size(base), 0))
        if room < must_add or len(rules) >= self._limits.most_rules:
            return None
        return self._scan(rules, base, min(room, self._sizes.max()), must_add)

    def _scanned(self, rules: Rules, base: Rule, room: int, must_add: bool) -> Rules | None:
        lines, _ = self._cells(rules)
        way, *members = self._line(base)
        fit, candidate, position = best_insertion(
            self._problem, self._work, lines, np.array(members), *self._terms(way, room, must_add)
        )
        if fit < -RULED_OUT / 2:
            return None
        rule = base if candidate == len(self._costs) - 1 else tuple(sorted({*base, candidate}))
        return (*rules[:position], rule, *rules[position:])

    def _terms_of(self, way: int, room: int, must_add: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's cost, and the direction of the rule that it makes with a base."""
        allowed = self._usable & (way * self._directions >= 0)
        allowed &= (must_add <= self._sizes) & (self._sizes <= room)
        directions = np.sign(self._directions + way).astype(float)
        return np.where(allowed, self._costs, RULED_OUT), directions

    def _line_of(self, rule: Rule) -> list[int]:
        """A rule as the kernels take it."""
        way = 1 if self.falling else int(np.sign(self._directions[list(rule)].sum()))
        return [way, *rule, *[len(self._costs) - 1] * (self._most_members - len(rule))]

    def _cells(self, rules: Rules) -> tuple[np.ndarray, float]:
        """Put a list's cells in the workspace; gives its lines and its fit."""
        if self._at_work is None or self._at_work[0] != rules:
            if len(rules) >= len(self._work.cell_fits):
                self._work = Workspace.of(self._problem, 2 * len(rules))
            lines = np.array([*map(self._line, rules), self._line(())])
            self._at_work = rules, lines, list_fit(self._problem, self._work, lines)
        return self._at_work[1:]

    def _value(self, rules: Rules) -> float:
        """A list's fit less the cost of its conditions; `value` remembers it."""
        return self._cells(rules)[1] - sum(map(self._cost, rules))

    def _worth(self, rules: Rules) -> float:
        """`value`, where having the rules that are asked for comes first."""
        return self.value(rules) - max(self._limits.fewest_rules - len(rules), 0) * RULED_OUT / 1e3

    def _better(self, rules: Rules, other: Rules | None) -> Rules:
        gains = other is not None and self._worth(other) > self._worth(rules) + _CLOSE
        return other if other is not None and gains else rules

    def _usable_part(self, rule: Rule) -> Rule:
        """A rule less the members that it may not have."""
        usable = [member for member in rule if self._usable[member]]
        way = next((self._directions[m] for m in usable if self._directions[m]), 0)
        return tuple(sorted({m for m in usable if way * self._directions[m] >= 0}))

    def _usable_rules(self, rules: Rules) -> Rules:
        return tuple(filter(None, map(self._usable_part, rules)))


def _problem(
    binned: tuple[np.ndarray, np.ndarray, np.ndarray],
    objective: Objective,
    price: float,
    ordered: bool,
) -> Problem:
    statistics = np.ascontiguousarray(objective.statistics, float)
    fewest = FEWEST_ROWS / 2 if objective.uncertainty < CERTAIN else FEWEST_ROWS
    least = statistics[:, 0].sum() * min(fewest / objective.rows, 0.1) * (1 - 1e-9)
    # Where outcomes are certain, neighbours that agree are an "or", which readers understand.
    # Of several classes, the value is that of one only.
    likeness = LIKENESS * price * objective.uncertainty * (statistics.shape[1] == 2)
    constant, linear, square = (LEAST_GAP**2 * part for part in objective.variance)
    return Problem(
        *(*binned, statistics, objective.score, float(least)),
        stiffness=float(STIFFNESS * objective.curvature * ordered),
        likeness=float(likeness),
        resolution=(constant, linear, square),
    )


def _fewer_rules(rules: Rules) -> Iterator[Rules]:
    return (_without(rules, position) for position in range(len(rules)))


def _without(rules: Rules, position: int) -> Rules:
    return rules[:position] + rules[position + 1 :]
