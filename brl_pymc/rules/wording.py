"""A list's rules in their fewest words."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ..data.conditions import Condition, Conjunction, OneOf, merge
from .antecedents import Antecedents


def plainest_rules(
    pool: Antecedents, bits: np.ndarray, rules: Iterable[int]
) -> tuple[Conjunction, ...]:
    """The rules, less each condition and level that no training row reaching them needs.

    `bits` is the pool on the training rows. A condition's own rows are known only if it is in the
    pool alone, as every mined one is; a rule with any other is left as it is.
    """
    singles = np.flatnonzero(pool.sizes == 1).tolist()
    alone = {pool.conditions[pool.members[single, 0]]: bits[single] for single in singles}
    reaching = ~np.zeros(bits.shape[1], np.uint64)
    plain = []
    for rule in rules:
        conditions, captured = pool[rule], reaching & bits[rule]
        if alone.keys() >= set(conditions):
            conditions = _plainest(conditions, reaching, captured, alone)
        plain.append(merge(conditions))
        reaching ^= captured
    return tuple(plain)


def _plainest(
    rule: Conjunction,
    reaching: np.ndarray,
    captured: np.ndarray,
    alone: Mapping[Condition, np.ndarray],
) -> Conjunction:
    for plainer in _plainer(rule, alone):
        rows = np.bitwise_and.reduce([reaching, *(alone[condition] for condition in plainer)])
        if np.array_equal(rows, captured):
            return _plainest(plainer, reaching, captured, alone)
    return rule


def _plainer(rule: Conjunction, known: Iterable[Condition]) -> Iterator[Conjunction]:
    """The rule without one condition, or with a shorter set of levels in its place."""
    for place in reversed(range(len(rule)) if len(rule) > 1 else ()):
        yield rule[:place] + rule[place + 1 :]
    for place, condition in enumerate(rule):
        if _wordiness(condition) > 1:
            for other in known:
                same_column = other.column.name == condition.column.name
                if same_column and 0 < _wordiness(other) < _wordiness(condition):
                    yield (*rule[:place], other, *rule[place + 1 :])


def extra_words(pool: Antecedents) -> np.ndarray:
    """How much more there is to read in each antecedent than one plain condition, in conditions."""
    extras = np.clip([*map(_wordiness, pool.conditions), 0], 1, 2) - 1
    return pool.sizes - 1 + extras[pool.members].sum(axis=1) / 2


def _wordiness(condition: Condition) -> float:
    return len(condition.values) + condition.negated / 2 if isinstance(condition, OneOf) else 0
