"""A prior that suits the data, read from one greedy list (empirical Bayes)."""

from typing import Any

import numpy as np

from ..data.labels import Labels
from ..data.table import Table
from .antecedents import Antecedents
from .counting import Strata
from .search import Search


def choose_prior(pool: Antecedents, table: Table, labels: Labels) -> dict[str, Any]:
    """Values for `expected_length`, `expected_cardinality` and `alpha`."""
    counts = greedy_counts(pool.bits(table), labels)
    return {"expected_length": len(counts) + 2.0, "expected_cardinality": 2.0, "alpha": 1.0}


def greedy_counts(bits: np.ndarray, labels: Labels) -> np.ndarray:
    """The class counts (rule + 1, class) of a list grown greedily from the pool `bits`."""
    strata = Strata.of(labels)
    if not len(bits):
        return strata.totals[None]
    search = Search(bits, strata, min_support=0, max_cardinality=1)
    return search.insertions(search.grow([])).counts.T
