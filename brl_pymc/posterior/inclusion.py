"""How often the sampled lists hold each antecedent, group, condition or column."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..data.bitsets import count, intersections
from ..data.conditions import Condition
from ..data.parameters import check_choice
from .draws import Posterior
from .subsample import plain_rows, take_rows
from .variable import any_posterior

NEAR_IDENTICAL = 0.9  # the rows that both match, as a share of those that either matches
_COMPARED_ROWS = 20_000


def inclusion_probabilities(source: Any, by: str = "antecedent") -> pd.DataFrame:
    """The posterior probability that the list holds each antecedent, most probable first.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    by : {"antecedent", "group", "condition", "column"}
        What is counted. Near-identical antecedents split their probability; a group joins those
        that share 90% of their training rows with its most probable member, which names it.

    Returns
    -------
    DataFrame
        The name, under the heading `by`; ``probability``; its Monte Carlo standard ``error``; its
        lowest and highest value in any chain, ``chain_min`` and ``chain_max``; and where it
        first stands in the lists that hold it: the median ``position``, from 1, with the 10% and
        90% points ``early`` and ``late``. Antecedents and groups are indexed by their place in
        the pool, and a group lists its ``members`` by name.
    """
    kinds = {
        "antecedent": _by_antecedent,
        "group": _by_group,
        "condition": _by_condition,
        "column": _by_column,
    }
    check_choice("by", by, kinds)
    frame = kinds[by](any_posterior(source)).rename(columns={"name": by})
    return frame.sort_values("probability", ascending=False, kind="stable")


def visits(posterior: Posterior) -> np.ndarray:
    """How many draws hold each antecedent of the pool."""
    lists = posterior.lists
    return np.bincount(lists[lists >= 0], minlength=len(posterior.antecedents))


def _by_antecedent(posterior: Posterior) -> pd.DataFrame:
    names = posterior.antecedents.names
    return _summarise(posterior, np.arange(len(names))[:, None], names)


def _by_condition(posterior: Posterior) -> pd.DataFrame:
    return _summarise(posterior, *_parts(posterior, str))


def _by_column(posterior: Posterior) -> pd.DataFrame:
    return _summarise(posterior, *column_members(posterior))


def column_members(posterior: Posterior) -> tuple[np.ndarray, list[str]]:
    """The columns (antecedent, place) that each antecedent reads, by number; and their names."""
    return _parts(posterior, lambda condition: condition.column.name)


def _parts(posterior: Posterior, name: Callable[[Condition], str]) -> tuple[np.ndarray, list[str]]:
    basis, numbers = posterior.basis, dict[str, int]()
    part = [numbers.setdefault(name(condition), len(numbers)) for condition in basis.conditions]
    conditions = _filled(_filled(basis.members)[_filled(posterior.members)])
    return np.array(part, np.int64)[conditions], list(numbers)


def _filled(padded: np.ndarray) -> np.ndarray:
    """One line for each along the first axis, with its first entry in place of padding."""
    lines = padded.reshape(len(padded), math.prod(padded.shape[1:]))
    return np.where(lines < 0, lines[:, :1], lines)


def _by_group(posterior: Posterior) -> pd.DataFrame:
    names, counts = posterior.antecedents.names, visits(posterior)
    visited = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    bits, _, weights = posterior.training
    rows = plain_rows(weights, _COMPARED_ROWS, np.random.default_rng(0))
    some, leader = take_rows(bits, np.arange(len(bits)), rows), np.arange(len(names))
    leader[visited] = visited[_leaders(intersections(some, posterior.members[visited]))]
    members: dict[int, list[str]] = {}
    for antecedent in visited:
        members.setdefault(leader[antecedent], []).append(names[antecedent])
    frame = _summarise(posterior, leader[:, None], names).loc[list(members)]
    return frame.assign(members=pd.Series(members, dtype=object))


def _leaders(bits: np.ndarray) -> np.ndarray:
    """For each set, the first leader that it is near-identical to; itself, if it is one."""
    sizes, leaders = count(bits), np.full(len(bits), -1)
    for first, size in enumerate(sizes):
        if leaders[first] >= 0:
            continue
        alike = np.minimum(sizes, size) >= NEAR_IDENTICAL * np.maximum(sizes, size)
        others = np.flatnonzero(alike & (leaders < 0))
        both = count(bits[others] & bits[first])
        leaders[others[both >= NEAR_IDENTICAL * np.maximum(sizes[others] + size - both, 1)]] = first
        leaders[first] = first
    return leaders


def _summarise(posterior: Posterior, items: np.ndarray, names: list[Any]) -> pd.DataFrame:
    """The table for items, of which antecedent i holds `items[i]`."""
    n_chains, n_draws, n_slots = posterior.lists.shape
    lists = posterior.lists.reshape(-1, n_slots)
    draw, slot = np.nonzero(lists >= 0)
    keys = items[lists[draw, slot]] * len(lists) + draw[:, None]
    keys, first = np.unique(keys, return_index=True)  # an item counts once in a list
    item, draw = np.divmod(keys, len(lists))
    seen, item = np.unique(item, return_inverse=True)

    n_batches = int(np.sqrt(n_draws))
    batch_of = np.arange(n_draws) * n_batches // n_draws
    cells = (item * n_chains + draw // n_draws) * n_batches + batch_of[draw % n_draws]
    shape = len(seen), n_chains, n_batches
    held = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    by_chain = held.sum(axis=2) / n_draws
    by_batch = (held / np.bincount(batch_of)).reshape(len(seen), n_chains * n_batches)
    figures = {
        "probability": held.sum(axis=(1, 2)) / len(lists),
        # Batches alone would hide chains that are stuck in different places.
        "error": np.maximum(_error_of_mean(by_batch), _error_of_mean(by_chain)),
        "chain_min": by_chain.min(axis=1),
        "chain_max": by_chain.max(axis=1),
    }
    frame = pd.DataFrame(figures, seen).reindex(range(len(names)), fill_value=0.0)
    frame.insert(0, "name", pd.Series(names, dtype=str))

    positions = slot[first // items.shape[1]] + 1
    ordered, sizes = positions[np.lexsort((positions, item))], held.sum(axis=(1, 2))
    for heading, level in {"position": 0.5, "early": 0.1, "late": 0.9}.items():
        ranks = np.cumsum(sizes) - sizes + np.rint(level * (sizes - 1)).astype(np.intp)
        frame[heading] = pd.Series(ordered[ranks], seen, dtype=float)
    return frame


def _error_of_mean(means: np.ndarray) -> np.ndarray:
    n = means.shape[1]
    return means.std(axis=1) / np.sqrt(max(n - 1, 1))
