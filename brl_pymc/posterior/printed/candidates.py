"""The members of the basis that a printed list may be made of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import batched
from typing import NamedTuple

import numpy as np

from ...data.bitsets import pack, unpack
from ...data.conditions import Conjunction, Range
from ...data.grouped import merge_rows
from ...rules.antecedents import Antecedents
from ...rules.conjunctions import Conjunctions
from ...rules.wording import wordiness
from ..predictions import Ensemble
from .order import EITHER_WAY, direction

MOST_COLUMNS = 40
LEAST_INCLUSION = 0.1  # of a column in the posterior
MOST_COMPOUNDS = 300  # members with several conditions, as a fixed pool has them
_COMPOUNDS_IN_GROUP = 4
# What a condition costs beyond its price, in prices: for each nat by which the prior favours a
# rounder cut, for each further level that it names, and for each nat of doubt about its column.
UNROUND, WORDY, DOUBT = 0.1, 0.2, 0.7


class Candidates(NamedTuple):
    """Some members of the basis, with what the search must know of each."""

    members: np.ndarray  # indices into the basis
    sizes: np.ndarray  # conditions
    costs: np.ndarray  # in prices of a plain condition
    directions: np.ndarray  # as `order.direction` gives them
    groups: np.ndarray  # those of a group are counted in one histogram
    slopes: np.ndarray  # 1 for a lower bound, -1 for an upper bound, else 0

    @classmethod
    def of(cls, basis: Antecedents, ensemble: Ensemble, signs: Mapping[str, int]) -> Candidates:
        """Every condition on the columns that the draws use, and the commonest other members."""
        inclusion, groups = _column_inclusion(ensemble), defaultdict(list)
        ranked = sorted(inclusion, key=inclusion.__getitem__, reverse=True)[:MOST_COLUMNS]
        columns = {name for name in ranked if inclusion[name] >= LEAST_INCLUSION}
        rules = basis.conjunctions
        for member in np.flatnonzero(basis.sizes == 1).tolist():
            if (name := rules[member][0].column.name) in columns:
                groups[name].append(member)
        drawn = ensemble.members[ensemble.lists[ensemble.lists >= 0]]
        visits = np.bincount(drawn[drawn >= 0], minlength=len(ensemble.used))
        common = ensemble.used[np.argsort(-visits, kind="stable")]
        compounds = common[basis.sizes[common] > 1][:MOST_COMPOUNDS].tolist()
        parts = [*groups.values(), *batched(compounds, _COMPOUNDS_IN_GROUP)]
        members = np.array([member for part in parts for member in part], np.intp)
        chosen = [rules[member] for member in members]
        costs = np.array([*map(_reading_cost, chosen)], float)
        costs += [-DOUBT * np.log(min(inclusion[c.column.name] for c in rule)) for rule in chosen]
        numbers = np.repeat(np.arange(len(parts)), [*map(len, parts)]).astype(np.intp)
        if isinstance(basis, Conjunctions):
            weights, plainest = basis.log_weights, np.full(len(basis), -np.inf)
            np.maximum.at(plainest, basis.groups, weights)
            costs += UNROUND * (plainest[basis.groups] - weights)[members]
        directions = np.array([direction(rule, signs) for rule in chosen], np.int64)
        slopes = np.array([*map(_slope, chosen)], np.int64)
        whole = cls(members, basis.sizes[members], costs, directions, numbers, slopes)
        return cls(*(figures[directions != EITHER_WAY] for figures in whole))

    def binned(self, bits: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The `bits`, `bins` and `runs` of a `scan.Problem`, from the candidates' bits.

        A group's bins are the sets of rows that its candidates do not tell apart, in an order in
        which a bound matches one run of them.
        """
        bits = np.vstack([bits, pack(np.ones(n_rows, bool))])
        parts = [np.flatnonzero(self.groups == group) for group in np.unique(self.groups)]
        bins, runs, first = np.zeros((n_rows, max(len(parts), 1)), np.uint32), [], 0
        for group, part in enumerate(parts):
            examples, of_row = merge_rows(bits[part], np.zeros(n_rows))
            matches = unpack(bits[part], n_rows)[:, examples]
            slopes = self.slopes[part]
            order = np.lexsort([slopes @ matches, matches[slopes != 0].any(axis=0)])
            bins[:, group] = first + np.argsort(order)[of_row]
            candidates, edges = np.diff(matches[:, order], prepend=False, append=False).nonzero()
            runs.append(np.column_stack([part[candidates[::2]], first + edges.reshape(-1, 2)]))
            first += len(examples)
        runs.append(np.array([[len(bits) - 1, 0, bins[:, 0].max() + 1]]))
        return bits, bins, np.concatenate(runs).astype(np.uint32)


def _column_inclusion(ensemble: Ensemble) -> dict[str, float]:
    """The share of the draws that read each column."""
    pool = ensemble.antecedents
    numbers = {column.name: number for number, column in enumerate(pool.columns)}
    of_condition = np.array([*(numbers[c.column.name] for c in pool.conditions), -1])
    of_rule = np.vstack([of_condition[pool.members], np.full(pool.members.shape[1], -1)])
    padded = np.vstack([ensemble.members, np.full(ensemble.members.shape[1], -1)])
    read = of_rule[padded[ensemble.lists]].reshape(len(ensemble.lists), -1)
    included = np.zeros((len(read), len(numbers) + 1), bool)
    np.put_along_axis(included, read, True, axis=1)
    return dict(zip(numbers, included.mean(axis=0)[:-1].tolist(), strict=True))


def _reading_cost(rule: Conjunction) -> float:
    extras = (max(wordiness(condition) - 1, 0) for condition in rule)
    return len(rule) + WORDY * sum(extras)


def _slope(rule: Conjunction) -> int:
    match rule:
        case (Range(low=None),):
            return -1
        case (Range(high=None),):
            return 1
    return 0
