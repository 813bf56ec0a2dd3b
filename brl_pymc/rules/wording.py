"""A list's rules in their fewest and plainest words."""

from collections.abc import Container, Iterable, Iterator, Mapping

import numpy as np

from ..data.conditions import Condition, Conjunction, OneOf, Range, merge
from .antecedents import Antecedents


def single_bits(pool: Antecedents, bits: np.ndarray) -> dict[Condition, np.ndarray]:
    """The rows of each condition that is in a pool by itself, given the pool's `bits`."""
    singles = np.flatnonzero(pool.sizes == 1).tolist()
    return {pool.conditions[pool.members[single, 0]]: bits[single] for single in singles}


def plainest_rules(
    rules: Iterable[Conjunction],
    bits: np.ndarray,
    known: Mapping[Condition, np.ndarray],
    constrained: Container[str] = (),
) -> tuple[tuple[Conjunction, ...], np.ndarray]:
    """The rules, less each condition and level that no training row reaching them needs.

    Parameters
    ----------
    rules : iterable of tuple of conditions
    bits : uint64 (rule, word)
        The training rows that each matches.
    known : mapping
        From `single_bits`. A rule with a condition that is not here keeps all its conditions.
    constrained : container of str
        Columns whose conditions must be bounds.

    Returns
    -------
    The plainer rules, and their `bits`.
    """
    reaching, plain, bits = ~np.zeros(bits.shape[1], np.uint64), [], bits.copy()
    for position, rule in enumerate(rules):
        captured = reaching & bits[position]
        if known.keys() >= set(rule):
            rule = _plainest(rule, reaching, captured, known)
            bits[position] = np.bitwise_and.reduce([known[condition] for condition in rule])
        plain.append(
            tuple((as_bound if c.column.name in constrained else reworded)(c) for c in merge(rule))
        )
        reaching ^= captured
    return tuple(plain), bits


def as_bound(condition: Condition) -> Condition:
    """``x = 1`` as ``x > 0`` and ``x = 0`` as ``x <= 0``, if training held no other number."""
    column, summary = condition.column, condition.column.summary
    if isinstance(condition, OneOf) and summary and summary.binary and not column.boolean:
        match condition.holds(np.arange(2.0)).tolist():
            case [False, True]:
                return Range(column, low=0.0)
            case [True, False]:
                return Range(column, high=0.0)
    return condition


def reworded(condition: Condition) -> Condition:
    """The condition as a person would put it, which is the same on every training row."""
    column, summary = condition.column, condition.column.summary
    match condition:
        case Range(low=None, high=0) if column.kind == "number" and summary and summary.unsigned:
            return OneOf(column, (0.0,))
        case OneOf(values=values, negated=True) if column.levels and summary:
            others = tuple(float(n) for n in range(len(column.levels)) if n not in values)
            if 0 < len(others) <= len(values) and sum(summary.shares) > 1 - 1e-12:
                return OneOf(column, others)
    return condition


def _plainest(
    rule: Conjunction,
    reaching: np.ndarray,
    captured: np.ndarray,
    known: Mapping[Condition, np.ndarray],
) -> Conjunction:
    for plainer in _plainer(rule, known):
        rows = np.bitwise_and.reduce([reaching, *(known[condition] for condition in plainer)])
        if np.array_equal(rows, captured):
            return _plainest(plainer, reaching, captured, known)
    return rule


def _plainer(rule: Conjunction, known: Iterable[Condition]) -> Iterator[Conjunction]:
    """The rule without one condition, or with a shorter set of levels in its place."""
    for place in reversed(range(len(rule)) if len(rule) > 1 else ()):
        yield rule[:place] + rule[place + 1 :]
    for place, condition in enumerate(rule):
        if wordiness(condition) > 1:
            for other in known:
                same_column = other.column.name == condition.column.name
                if same_column and 0 < wordiness(other) < wordiness(condition):
                    yield (*rule[:place], other, *rule[place + 1 :])


def wordiness(condition: Condition) -> float:
    """The levels that a condition names. A negation is harder to read than one more level."""
    return len(condition.values) + 1.25 * condition.negated if isinstance(condition, OneOf) else 0
