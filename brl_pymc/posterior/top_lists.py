"""The most probable distinct lists."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from hashlib import sha1
from typing import Any

import numpy as np
import pandas as pd

from ..data.parameters import check_whole
from .draws import Posterior
from .variable import any_posterior

type Rules = tuple[int, ...]


def top_lists(source: Any, n: int = 10, *, ignore_order: bool = False) -> pd.DataFrame:
    """The lists that were drawn most often, with their posterior mass.

    Two orders of the same rules count as one list if each rule decides the same training rows
    in both.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    n : int
        How many lists to return.
    ignore_order : bool
        Count all orders of the same rules as one list. This needs no training rows.

    Returns
    -------
    DataFrame
        ``rules``, a tuple of names in the order drawn most often; ``length``; ``probability``;
        ``any_order``, the probability of these rules in whatever order; and ``orders``, how many
        sampled orders were counted as this list.
    """
    posterior = any_posterior(source)
    check_whole("n", n, 0)
    if not ignore_order:
        _ = posterior.training  # refuses a model without rows, whatever lists were drawn
    lists = posterior.lists.reshape(-1, posterior.lists.shape[-1])
    drawn = Counter(tuple(rules[rules >= 0].tolist()) for rules in lists)
    orders_of = defaultdict(list)
    for rules, _ in drawn.most_common():
        orders_of[frozenset(rules)].append(rules)

    found = []
    for orders in orders_of.values():
        any_order = sum(drawn[rules] for rules in orders)
        for same in [orders] if ignore_order else _by_partition(posterior, orders):
            found.append((same[0], sum(drawn[rules] for rules in same), any_order, len(same)))
    found.sort(key=lambda entry: entry[1:3], reverse=True)

    names = posterior.antecedents.names
    table = [
        (tuple(names[i] for i in rules), len(rules), own / len(lists), total / len(lists), orders)
        for rules, own, total, orders in found[:n]
    ]
    return pd.DataFrame(table, columns=["rules", "length", "probability", "any_order", "orders"])


def _by_partition(posterior: Posterior, orders: list[Rules]) -> list[list[Rules]]:
    """Orders of one set of rules, grouped by the rows that each rule decides."""
    if len(orders) == 1:
        return [orders]
    groups: dict[Hashable, list[Rules]] = defaultdict(list)
    for rules in orders:
        decided = posterior.bits_of(rules)
        decided[1:] &= ~np.bitwise_or.accumulate(decided[:-1], axis=0)
        groups[sha1(decided[np.argsort(rules)], usedforsecurity=False).digest()].append(rules)
    return list(groups.values())
