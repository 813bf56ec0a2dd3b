"""From a posterior to its printed list, for any kind of outcome."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...data.bitsets import as_members, intersections
from ...data.conditions import Condition, Conjunction
from ...data.grouped import merge_rows
from ...rules.capture import first_match
from ...rules.decision_list import DecisionList
from ...rules.wording import plainest_rules, single_bits
from ..draws import Posterior
from ..predictions import Ensemble
from ..subsample import take_rows
from .candidates import Candidates
from .cells import CellSummary, Rows, at_most, cells_of, joint_support, patterns_of
from .objective import Objective
from .order import direction
from .settings import ListSettings

if TYPE_CHECKING:
    from .search import ListSearch, Rules

MOST_ROWS = 20_000  # that the search looks at
LEAST_PRICE = 0.1  # nats for a condition, for each free figure of a rule
PRICE_SHARE = 0.002  # of what there is to gain
FALLING_ALLOWANCE = 0.7  # what order may cost, in prices for each condition of the free list
LEAST_SUPPORT = 0.5  # of each rule
LEAST_JOINT_SUPPORT = 0.8  # of the list as a whole, or else no rule is printed
LEAST_GAIN = 0.2  # nats, for a list to be longer than it need be
_BRIEF = 3.0  # the effort, in all, for a list that differs by one rule from a good one
_LONG = 5.0  # the effort for each condition, where they are held to few
_MOST_FIGURES = 3  # a rule tells few classes apart, however many there are
_STARTS, _DRAWN = 2, 50  # the search starts from the best few of so many drawn lists
_HINTS = 2_000


class _Sample(NamedTuple):
    """The training rows that a list is fitted to."""

    rows: np.ndarray
    weights: np.ndarray  # that each stands for
    patterns: np.ndarray
    objective: Objective


class ListFinder[L: DecisionList]:
    """Finds the printed list of one posterior. A subclass knows the kind of outcome."""

    def __init__(
        self, posterior: Posterior, settings: ListSettings, ensemble: Ensemble | None = None
    ) -> None:
        self.posterior, self.settings = posterior, settings
        self.ensemble = ensemble or Ensemble.of(posterior)

    def objective(
        self, patterns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> Objective:
        """What to predict for these training rows; `patterns` are as `Ensemble.mean` takes them."""
        raise NotImplementedError

    def described(self, rules: Sequence[Conjunction], rows: Rows, cells: CellSummary) -> L:
        """The list of these rules with its figures, whose values have been through `in_order`."""
        raise NotImplementedError

    def restated(self, rows: Rows, cells: CellSummary) -> CellSummary:
        """The cells for the population, where weights or a prevalence set it apart from `rows`."""
        return cells

    def printed(self, n_rules: int | None = None) -> tuple[L, np.ndarray]:
        """The best list within the settings, or of `n_rules`; and its `CellSummary.draws`."""
        worded, matched = self.rules(n_rules)
        return self.given(worded, self.training_rows(matched), self.falling)

    @property
    def falling(self) -> bool:
        """Whether the list that was chosen is a falling one."""
        return self._chosen[0].falling

    def rules(self, n_rules: int | None = None) -> tuple[tuple[Conjunction, ...], np.ndarray]:
        """The rules of the `printed` list, and the training rows that each one matches."""
        rules, most = self._chosen[1], self.settings.max_rules
        if n_rules is None and most is not None and most < len(rules):
            n_rules = most
        return self._worded(rules if n_rules is None else self._of_length(n_rules))

    def of_each_length(self) -> Iterator[tuple[L, np.ndarray]]:
        """The best list of 0, 1, 2, ... rules, to somewhat past the printed one's length.

        With each come its cells' sums of the objective's statistics. The lists have no true
        intervals or support, which would take far longer.
        """
        sample, (bits, outcomes, _) = self._sample, self.posterior.training
        means = sample.weights[:, None] * self.ensemble.mean(sample.patterns, self.ensemble.theta)
        members = take_rows(bits, self.ensemble.used, sample.rows)
        longest = len(self._of_length(max(12, round(1.25 * len(self._chosen[1])))))
        for length in range(longest + 1):
            rules, matched = self._worded(self._of_length(length))
            matched = take_rows(matched, np.arange(length), sample.rows)
            positions = first_match(matched, range(length), len(sample.rows))
            weights = np.bincount(positions, sample.weights)
            directions = self._directions(rules, self.falling)
            mean = _sums(positions, means) / weights[:, None]
            cells = CellSummary(positions, weights, directions, mean, mean[None], np.ones(length))
            rows = Rows(matched, members, outcomes[sample.rows], sample.weights)
            cells = self.restated(rows, cells)
            yield self.described(rules, rows, cells), _sums(positions, sample.objective.statistics)

    def given(
        self, rules: Sequence[Conjunction], rows: Rows, falling: bool
    ) -> tuple[L, np.ndarray]:
        """The list of any rules that each decide some of `rows`, and its cells' draws."""
        cells = self.restated(rows, cells_of(self.ensemble, rows, self._directions(rules, falling)))
        described = replace(self.described(rules, rows, cells), weighting=self.posterior.weighting)
        return described, cells.draws.astype(np.float32)

    def training_rows(self, bits: np.ndarray) -> Rows:
        """The training rows, for a list whose rules match `bits` of them."""
        everything, outcomes, weights = self.posterior.training
        counts = self.posterior.row_counts
        return Rows(bits, everything[self.ensemble.used], outcomes, weights, counts)

    def _directions(self, rules: Sequence[Conjunction], falling: bool) -> list[int]:
        return [direction(rule, self.settings.signs, falling) for rule in rules]

    @cached_property
    def known(self) -> dict[Condition, np.ndarray]:
        """The training rows of each single condition of the basis."""
        return single_bits(self.posterior.basis, self.posterior.training.bits)

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates.of(self.posterior.basis, self.ensemble, self.settings.signs)

    @cached_property
    def _sample(self) -> _Sample:
        bits, outcomes, weights = self.posterior.training
        sets = np.union1d(self._candidates.members, self.ensemble.used)
        axis = 0 if outcomes.ndim > 1 else None
        rows, of_row = merge_rows(
            bits[sets], np.unique(outcomes, return_inverse=True, axis=axis)[1]
        )
        totals = np.bincount(of_row, weights)
        rows, totals = at_most(MOST_ROWS, rows[totals > 0], totals[totals > 0])
        patterns = patterns_of(bits, self.ensemble.used, rows)
        return _Sample(rows, totals, patterns, self.objective(patterns, outcomes[rows], totals))

    @cached_property
    def _to_fit(self) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], Objective]:
        """The rows of the sample that the candidates tell apart, binned, and their objective."""
        rows, _, _, objective = self._sample
        bits = take_rows(self.posterior.training.bits, self._candidates.members, rows)
        kept, of_row = merge_rows(bits, np.zeros(len(rows)))
        bits = take_rows(bits, np.arange(len(bits)), kept)
        objective = objective._replace(statistics=_sums(of_row, objective.statistics))
        return self._candidates.binned(bits, len(kept)), objective

    def _as_candidates(self, rules: np.ndarray) -> Rules:
        """Rules of the ensemble, padded with -1, less the members that are no candidates."""
        numbers = np.full(len(self.posterior.basis) + 1, -1)
        numbers[self._candidates.members] = range(len(self._candidates.members))
        members = np.append(self.ensemble.used, -1)[self.ensemble.members[rules[rules >= 0]]]
        return tuple(tuple(n for n in line if n >= 0) for line in numbers[members].tolist())

    @cached_property
    def _chosen(self) -> tuple[ListSearch, Rules]:
        """The list of its own best length, and the search that found it."""
        from .search import Limits, ListSearch

        lists, falling = self.ensemble.lists, self.settings.falling
        drawn = lists[lists >= 0]
        hints = self._as_candidates(drawn[:: len(drawn) // _HINTS + 1])
        starts = [*map(self._as_candidates, lists[:: len(lists) // _DRAWN + 1])]
        shared = self._candidates, *self._to_fit, _price(self._sample.objective)
        found = []
        for must_fall in [False, True] if falling is None else [falling]:
            search = ListSearch(*shared, self.posterior.most_members, hints, must_fall)
            rules = search.best([(), *search.likeliest(starts, _STARTS)], Limits(), effort=0)
            if search.conditions(rules) > self._most_conditions:
                rules = search.best([rules, ()], Limits(math.inf, self._most_conditions), _LONG)
            found.append((search, rules))
            starts = [rules]
        (search, rules), (ordered, falls) = found[0], found[-1]
        allowance = FALLING_ALLOWANCE * search.price * (search.conditions(rules) + 2)
        if ordered.value(falls) + allowance >= search.value(rules):
            search, rules = ordered, falls
        rules = search.best([rules], Limits(math.inf, self._most_conditions))
        return search, self._supported(search, rules)

    def _supported(self, search: ListSearch, rules: Rules) -> Rules:
        """The list less the rules that the posterior doubts, and refitted without them."""
        from .search import Limits

        while rules:
            cells = cells_of(self.ensemble, self.training_rows(self._worded(rules)[1]), [])
            if joint_support(cells) < LEAST_JOINT_SUPPORT:
                return ()  # the best that can be made of noise
            n_doubted = np.count_nonzero(cells.support < LEAST_SUPPORT)
            if not n_doubted:
                break
            # A rule may be in doubt only because the next one is like it, so half go at a time.
            kept = np.sort(np.argsort(cells.support)[math.ceil(n_doubted / 2) :])
            start = tuple(rules[position] for position in kept)
            rules = search.best([start], Limits(len(start), self._most_conditions), effort=0)
        return rules

    @property
    def _most_conditions(self) -> float:
        return math.inf if self.settings.max_conditions is None else self.settings.max_conditions

    @cached_property
    def _by_length(self) -> dict[int, Rules]:
        return {len(self._chosen[1]): self._chosen[1]}

    def _of_length(self, n_rules: int) -> Rules:
        """Each length is found from its neighbour on the side of the chosen one."""
        from .search import Limits

        search, rules = self._chosen
        step = 1 if n_rules > len(rules) else -1
        for length in range(len(rules) + step, n_rules + step, step):
            if length not in self._by_length:
                limits = Limits(length, self._most_conditions, length)
                effort = _BRIEF / (search.conditions(rules) + 4)
                self._by_length[length] = search.best([rules], limits, effort)
            other = self._by_length[length]
            if step > 0 and (
                len(other) < length or search.fit(other) < search.fit(rules) + LEAST_GAIN
            ):
                break
            rules = other
        return rules

    def _worded(self, rules: Rules) -> tuple[tuple[Conjunction, ...], np.ndarray]:
        """The rules as they are printed, and the training rows that each one then matches."""
        members = np.append(self._candidates.members, -1)[as_members(rules)]
        matched = intersections(self.posterior.training.bits, members)
        joined = [
            tuple(sorted(rule, key=lambda c: -self._strengths.get(c.column.name, 0)))
            for rule in self.posterior.basis.joined(members).conjunctions
        ]
        return plainest_rules(joined, matched, self.known, self.settings.signs)

    @cached_property
    def _strengths(self) -> dict[str, float]:
        """The nats that each column gains by itself. A rule names its strongest column first."""
        (_, bins, _), objective = self._to_fit
        candidates, strengths = self._candidates, {}
        whole = objective.scores(objective.statistics.sum(axis=0))
        firsts = np.unique(candidates.groups, return_index=True)[1]
        for member, of_row in zip(candidates.members[firsts], bins.T, strict=False):
            if len(rule := self.posterior.basis.conjunctions[member]) == 1:
                sums = _sums(of_row - of_row.min(), objective.statistics)
                strengths[rule[0].column.name] = float(objective.scores(sums).sum() - whole)
        return strengths


def _sums(groups: np.ndarray, figures: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(groups, figure) for figure in figures.T])


def _price(objective: Objective) -> float:
    """The nats that a condition must gain.

    It is lower where little loss would be left, so that exact logic stays exact.
    """
    least = LEAST_PRICE * min(objective.statistics.shape[1] - 1, _MOST_FIGURES)
    return least + PRICE_SHARE * objective.signal * objective.uncertainty
