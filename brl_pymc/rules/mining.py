"""From a raw table to a pool of antecedents."""

import warnings
from collections.abc import Iterable, Mapping
from hashlib import sha1
from itertools import batched
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..data.bitsets import as_members, intersections, n_words, pack
from ..data.conditions import Condition
from ..data.labels import Labels
from ..data.table import Table, quoted, training_data
from .antecedents import Antecedents
from .candidates import column_conditions, is_identifier
from .counting import Strata
from .itemsets import MINERS
from .levels import without_rare_levels
from .parsing import parse_antecedent, read_cut_points
from .search import Search

MIN_SUPPORT = 0.02
MOST_CONDITIONS = 4_000
MOST_ANTECEDENTS = 30_000
MOST_BITS = 8_000_000_000  # rows x antecedents: 1 GB
MOST_TRIED = 3_000_000  # conjunctions of one cardinality whose support is counted
MOST_SEARCHED = 3_000
LONGEST_RULE = 4


def mine_antecedents(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    min_support: float | None = None,
    max_cardinality: int | None = None,
    miner: str = "bitset",
    n_bins: int | None = None,
    cut_points: Mapping[str, Iterable[Any]] | None = None,
    extra_antecedents: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
) -> Antecedents:
    """Make the pool of antecedents for a raw table.

    By default the pool holds every single condition, and the longer conjunctions that pay for
    their length. Give `min_support` or `max_cardinality`, and it is the paper's pool instead:
    every frequent conjunction. No two antecedents match the same training rows.

    Parameters
    ----------
    X : DataFrame or array
    y : array-like
    sample_weight : array-like of int, optional
        How many rows each row stands for.
    min_support : float, optional
        An antecedent must match at least this share of the rows of some class; 0.02 by default.
    max_cardinality : int, optional
        The most conditions in an antecedent; 2 if only `min_support` is given.
    miner : {"bitset", "fpgrowth"}
        What finds the frequent conjunctions. The pool is the same.
    n_bins : int, optional
        Numbers are cut into about this many equal parts, and also in their tails and where the
        labels change. By default it grows with the rows.
    cut_points : dict, optional
        For the columns named, the only cuts to use: ``{"age": [18, 65]}``.
    extra_antecedents : list of str, optional
        Antecedents to add whatever their support: ``["age >= 75 and stroke = yes"]``.
    exclude : list of str, optional
        Columns to leave out.

    Returns
    -------
    Antecedents
    """
    _check_settings(min_support, max_cardinality, miner, n_bins)
    table, labels = training_data(X, y, sample_weight, exclude=() if exclude is None else exclude)
    texts = [extra_antecedents] if isinstance(extra_antecedents, str) else extra_antecedents
    own = [parse_antecedent(text, table.columns) for text in (() if texts is None else texts)]
    support = MIN_SUPPORT if min_support is None else min_support

    cuts = read_cut_points(cut_points or {}, table.columns)
    conditions, bits = _conditions(table, labels, support, n_bins, cuts)
    if not conditions and not own:
        warnings.warn(
            f"No condition tells rows apart and holds for min_support={support:g} of a class, so "
            "the list has only its default rule; lower min_support, or add columns that vary.",
            stacklevel=2,
        )
    itemsets = [np.arange(len(conditions))[:, None]]
    longest, complete = LONGEST_RULE, not conditions
    if min_support is not None or max_cardinality is not None:
        longest = max_cardinality or 2
        itemsets, complete = _frequent(bits, labels, support, longest, miner)
    if not complete:
        itemsets.append(_paying(bits, labels, support, longest))
    pool = _distinct(Antecedents(dict.fromkeys(own)), table, conditions, bits, itemsets)
    return without_rare_levels(pool, table, labels.weights)


def _check_settings(min_support: Any, max_cardinality: Any, miner: Any, n_bins: Any) -> None:
    if min_support is not None and not (
        isinstance(min_support, Real) and 0 <= float(min_support) <= 1
    ):
        raise ValueError(f"min_support must be a share from 0 to 1, not {min_support!r}.")
    for name, value, least in (("max_cardinality", max_cardinality, 1), ("n_bins", n_bins, 2)):
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
    if miner not in MINERS:
        raise ValueError(f"miner must be one of {quoted(MINERS)}, not {miner!r}.")


def _conditions(
    table: Table,
    labels: Labels,
    min_support: float,
    n_bins: int | None,
    cuts: Mapping[str, np.ndarray],
) -> tuple[list[Condition], np.ndarray]:
    """The frequent, distinct conditions, and their bits."""
    strata = Strata(labels)
    least, total = strata.least_counts(min_support), int(strata.totals.sum())
    if n_bins is None:
        n_bins = int(np.clip(min(total ** (1 / 3), 400 / len(table.columns)), 4, 12))
    if identifiers := [c.name for c in table.columns if is_identifier(c, total)]:
        warnings.warn(
            f"Nearly every row has a value of its own in {quoted(identifiers)}, so only values "
            "that recur can be in a rule; exclude a column that is an identifier.",
            stacklevel=3,
        )
    found: dict[bytes, tuple[Condition, np.ndarray]] = {}
    for column, values in zip(table.columns, table.values, strict=True):
        for condition in column_conditions(
            column, values, labels, least, n_bins, cuts.get(column.name)
        ):
            rows = pack(condition.holds(values))
            found.setdefault(_digest(rows), (condition, rows))
    conditions = [condition for condition, _ in found.values()]
    bits = np.array([rows for _, rows in found.values()], np.uint64).reshape(
        -1, n_words(len(labels))
    )
    counts = strata.count(bits)
    kept = np.flatnonzero((counts >= least).any(axis=1) & (counts.sum(axis=1) < total))
    if len(kept) > (most := min(MOST_CONDITIONS, MOST_BITS // 2 // len(labels))):
        warnings.warn(
            f"The {len(kept):,} conditions are capped at the {most:,} most related to the "
            "target; exclude columns, or raise min_support, to choose for yourself.",
            stacklevel=3,
        )
        kept = np.sort(kept[strata.best_splits(bits[kept], most)])
    return [conditions[index] for index in kept], bits[kept]


def _frequent(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int, miner: str
) -> tuple[list[np.ndarray], bool]:
    """All frequent itemsets, or all up to the greatest cardinality that fits; and which it is."""
    levels = [np.arange(len(bits))[:, None]]
    most = min(MOST_ANTECEDENTS, MOST_BITS // 2 // len(labels))
    while len(levels) < max_cardinality and len(levels[-1]):
        if (len(bits) - 1 - levels[-1][:, -1]).sum() > MOST_TRIED:
            break
        deeper = MINERS[miner](bits, labels, min_support, len(levels) + 1)
        if sum(map(len, deeper)) > most:
            break
        levels = deeper
    complete = len(levels) == max_cardinality or not len(levels[-1])
    if not complete:
        warnings.warn(
            "Too many antecedents are frequent, so the pool is capped: past cardinality "
            f"{len(levels)} it keeps only those that predict well. Raise min_support or lower "
            "max_cardinality to keep them all.",
            stacklevel=3,
        )
    return levels, complete


def _paying(
    bits: np.ndarray, labels: Labels, min_support: float, max_cardinality: int
) -> np.ndarray:
    search = Search(bits, labels, min_support, min(max_cardinality, len(bits)))
    found = search.run()[:MOST_SEARCHED]
    found = [*found, *search.crowd(found)][: MOST_BITS // 2 // len(labels)]
    return as_members(sorted(sorted(found), key=len))


def _digest(rows: np.ndarray) -> bytes:
    return sha1(rows.data, usedforsecurity=False).digest()


def _distinct(
    own: Antecedents,
    table: Table,
    conditions: list[Condition],
    bits: np.ndarray,
    itemsets: list[np.ndarray],
) -> Antecedents:
    """The user's `own` antecedents, and then the first itemset for each other set of rows.

    Shorter itemsets come first, so this also drops every one that has a needless condition.
    """
    parts = [np.where(own.members < 0, -1, own.members + len(conditions)), *itemsets]
    width = max(part.shape[1] for part in parts)
    members = np.vstack(
        [np.pad(p, [(0, 0), (0, width - p.shape[1])], constant_values=-1) for p in parts]
    )
    if len(own):
        bits = np.vstack([bits, own.condition_bits(table)[0]])
    kept = _first_of_their_rows(bits, members)
    kept[: len(own)] = True
    return Antecedents.from_members([*conditions, *own.conditions], members[kept])


def _first_of_their_rows(bits: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Whether each intersection of the sets `bits` differs from all those before it."""
    # A few words tell most sets apart; only those that they do not are compared in full.
    sample = intersections(bits[:, :: max(bits.shape[1] // 16, 1)].copy(), members)
    sums = sample @ np.arange(1, 2 * sample.shape[1], 2, dtype=np.uint64)
    _, groups, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    first, seen = sizes[groups] == 1, set()
    for suspects in batched(np.flatnonzero(~first).tolist(), 64):
        digests = map(_digest, intersections(bits, members.take(suspects, axis=0)))
        for index, digest in zip(suspects, digests, strict=True):
            first[index] = digest not in seen
            seen.add(digest)
    return first
