"""The paper's pool: every conjunction that is frequent in some class."""

import warnings
from hashlib import sha1
from itertools import batched

import numpy as np

from ..data.bitsets import intersections
from ..data.conditions import Condition, Conjunction
from ..data.labels import Labels
from ..data.limits import check_pool_size
from ..data.table import Table
from .antecedents import Antecedents
from .itemsets import MINERS, bitset_levels

MIN_SUPPORT = 0.02
MOST_ANTECEDENTS = 30_000
MOST_BITS = 4_000_000_000  # rows x antecedents
MOST_TRIED = 3_000_000  # conjunctions of one cardinality whose support is counted


def frequent_pool(
    table: Table,
    labels: Labels,
    own: list[Conjunction],
    conditions: list[Condition],
    min_support: float,
    max_cardinality: int,
    miner: str,
) -> Antecedents:
    """The user's `own` antecedents, and then the first frequent one for each other set of rows.

    Shorter ones come first, so this also drops every one that has a needless condition.
    """
    check_pool_size(len(own) + len(conditions), table.n_rows)
    basis = Antecedents([*own, *((condition,) for condition in conditions)])
    bits = basis.bits(table)
    singles = np.flatnonzero(_first_of_their_rows(bits[len(own) :], _alone(len(conditions))))
    levels = _levels_that_fit(bits[len(own) + singles], labels, min_support, max_cardinality)
    if miner != "bitset" and len(levels) > 1:
        levels = MINERS[miner](bits[len(own) + singles], labels, min_support, len(levels))
    parts = [_alone(len(own)), *(len(own) + singles[level] for level in levels)]
    members = np.vstack(
        [np.pad(p, [(0, 0), (0, len(levels) - p.shape[1])], constant_values=-1) for p in parts]
    )
    kept = _first_of_their_rows(bits, members)
    kept[: len(own)] = True
    return basis.joined(members[kept])


def _alone(count: int) -> np.ndarray:
    return np.arange(count)[:, None]


def _levels_that_fit(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> list[np.ndarray]:
    """The frequent itemsets of each cardinality, up to the greatest that keeps within the caps."""
    mined = bitset_levels(bits, labels, min_support)
    levels, most = [next(mined)], min(MOST_ANTECEDENTS, MOST_BITS // len(labels))
    while len(levels) < max_cardinality and len(levels[-1]):
        tried = (len(levels[0]) - np.searchsorted(levels[0][:, 0], levels[-1][:, -1])).sum()
        if tried > MOST_TRIED or len(deeper := next(mined)) + sum(map(len, levels)) > most:
            warnings.warn(
                "Too many antecedents are frequent, so the pool is capped at cardinality "
                f"{len(levels)}. Raise min_support, or use pool='all', which needs no cap.",
                stacklevel=4,
            )
            break
        levels.append(deeper)
    return levels


def _first_of_their_rows(bits: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Whether each intersection of the sets `bits` differs from all those before it."""
    # A few words tell most sets apart; only those that they do not are compared in full.
    sample = intersections(bits[:, :: max(bits.shape[1] // 16, 1)].copy(), members)
    sums = sample @ np.arange(1, 2 * sample.shape[1], 2, dtype=np.uint64)
    _, groups, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    first, seen = sizes[groups] == 1, set()
    for suspects in batched(np.flatnonzero(~first).tolist(), 64):
        for index, rows in zip(suspects, intersections(bits, members[[*suspects]]), strict=True):
            digest = sha1(rows.data, usedforsecurity=False).digest()
            first[index] = digest not in seen
            seen.add(digest)
    return first
