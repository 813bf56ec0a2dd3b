"""A list's rules in their fewest words."""

from collections.abc import Iterable

import numpy as np

from ..data.conditions import Conjunction, merge
from .antecedents import Antecedents


def plainest_rules(
    pool: Antecedents, bits: np.ndarray, rules: Iterable[int]
) -> tuple[Conjunction, ...]:
    """The rules, less each condition that no training row reaching its rule needs.

    `bits` is the pool on the training rows. A condition's own rows are known only if it is in the
    pool alone, as every mined one is; a rule with any other is left as it is.
    """
    alone = {
        conjunction[0]: i
        for i, conjunction in enumerate(pool.conjunctions)
        if len(conjunction) == 1
    }
    reaching = ~np.zeros(bits.shape[1], np.uint64)
    plain = []
    for rule in rules:
        conditions, captured = list(pool[rule]), reaching & bits[rule]
        for condition in reversed(pool[rule] if alone.keys() >= set(conditions) else ()):
            others = [alone[other] for other in conditions if other != condition]
            if others and np.array_equal(reaching & np.bitwise_and.reduce(bits[others]), captured):
                conditions.remove(condition)
        plain.append(merge(conditions))
        reaching ^= captured
    return tuple(plain)
