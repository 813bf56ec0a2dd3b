"""From a raw table to the antecedents that lists may use."""

import warnings
from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from ..data.conditions import Condition
from ..data.limits import MAX_CONDITIONS, check_condition_count
from ..data.parameters import check_choice, check_whole
from ..data.responses import Response
from ..data.table import Table, as_grid, training_data
from .antecedents import Antecedents
from .candidates import column_conditions
from .conjunctions import MOST_MEMBERS, Conjunctions
from .frequent import MIN_SUPPORT, frequent_pool
from .itemsets import MINERS
from .levels import without_rare_levels
from .parsing import parse_antecedent, read_cut_points

_FEWEST_SPLITS, _MOST_SPLITS = 8, 100  # of one column
_ALL_SPLITS, _ALL_BITS = 3_000, 1e9  # of all columns; and those times the rows


def mine_antecedents(
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    pool: str | None = None,
    min_support: float | None = None,
    max_cardinality: int | None = None,
    miner: str = "bitset",
    n_bins: int | None = None,
    cut_points: Mapping[str, Iterable[Any]] | None = None,
    extra_antecedents: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
) -> Antecedents:
    """Make the antecedents for a raw table. No condition is chosen with the labels.

    Parameters
    ----------
    X : DataFrame or array
    y : array-like, optional
        Class labels. They matter only to a frequent pool, whose support is counted by class.
    sample_weight : array-like, optional
    pool : {"all", "frequent"}, optional
        "all" gives `Conjunctions`: the single conditions, which the model joins in every way.
        "frequent" gives the paper's fixed pool, in which no two antecedents match the same rows.
        It is "frequent" if `min_support` or `max_cardinality` is given, and otherwise "all".
    min_support : float, optional
        A frequent antecedent matches this share of the rows of some class; 0.02 by default.
    max_cardinality : int, optional
        The most conditions in an antecedent: by default 4 for "all", and 2 for "frequent".
    miner : {"bitset", "fpgrowth"}
        What finds the frequent conjunctions. The pool is the same.
    n_bins : int, optional
        Numbers are cut into about this many equal parts, and also in their tails. By default
        "all" has up to about 100 cuts a column, and "frequent" has 4 to 12 parts.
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
    if pool is None:
        pool = "all" if (min_support, max_cardinality) == (None, None) else "frequent"
    _check_settings(pool, min_support, max_cardinality, miner, n_bins)
    if y is None:
        y = Response.of("y", np.ones((X.n_rows if isinstance(X, Table) else len(as_grid(X)), 2)))
    table, labels = training_data(X, y, sample_weight, exclude=() if exclude is None else exclude)
    texts = [extra_antecedents] if isinstance(extra_antecedents, str) else extra_antecedents
    parsed = [parse_antecedent(text, table.columns) for text in (() if texts is None else texts)]
    own, cuts = list(dict.fromkeys(parsed)), read_cut_points(cut_points or {}, table.columns)

    if pool == "all":
        conditions = _conditions(table, labels.weights, n_bins, cuts)
        check_condition_count(len(own) + len(conditions))
        found = Antecedents([*own, *((condition,) for condition in conditions)])
    else:
        parts = np.clip(min(labels.weights.sum() ** (1 / 3), 400 / len(table.columns)), 4, 12)
        conditions = _conditions(table, labels.weights, n_bins or int(parts), cuts)
        support = MIN_SUPPORT if min_support is None else min_support
        found = frequent_pool(
            table, labels, own, [*conditions], support, max_cardinality or 2, miner
        )
    if not len(found):
        remedy = "lower min_support, or " * (pool == "frequent")
        warnings.warn(
            "No condition tells enough rows apart, so the list has only its default rule; "
            f"{remedy}add columns that vary.",
            stacklevel=2,
        )
    found = without_rare_levels(found, table, labels.weights)
    if pool == "frequent" or not len(found):
        return found
    weights = [*[1.0] * len(own), *conditions.values()]
    return Conjunctions.of(found, weights, len(own), max_cardinality or MOST_MEMBERS)


def _check_settings(pool: Any, support: Any, max_cardinality: Any, miner: Any, n_bins: Any) -> None:
    check_choice("pool", pool, ("all", "frequent"))
    check_choice("miner", miner, [*MINERS])
    if support is not None and not (isinstance(support, Real) and 0 <= float(support) <= 1):
        raise ValueError(f"min_support must be a share from 0 to 1, not {support!r}.")
    if support is not None and pool == "all":
        raise ValueError("min_support is for pool='frequent'; pool='all' has no least support.")
    if max_cardinality is not None:
        check_whole(
            "max_cardinality", max_cardinality, 1, MOST_MEMBERS if pool == "all" else np.inf
        )
    if n_bins is not None:
        check_whole("n_bins", n_bins, 2)


def _conditions(
    table: Table, weights: np.ndarray, n_bins: int | None, cuts: Mapping[str, np.ndarray]
) -> dict[Condition, float]:
    """More rows can tell more cuts apart, but each cut costs time, and a bit for every row."""
    total, n_columns = weights.sum(), len(table.columns)
    wanted = min(2 * total**0.5, min(_ALL_SPLITS, _ALL_BITS / total) / n_columns, _MOST_SPLITS)
    splits = n_bins or max(int(min(max(wanted, _FEWEST_SPLITS), MAX_CONDITIONS / 3 / n_columns)), 1)
    return dict(
        chain.from_iterable(
            column_conditions(
                column, values, weights, splits, cuts.get(column.name), even=n_bins is not None
            ).items()
            for column, values in zip(table.columns, table.values, strict=True)
        )
    )
