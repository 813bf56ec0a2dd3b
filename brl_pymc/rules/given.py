"""Probabilities for a list that is taken as given: Dirichlet(alpha + counts) for each rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import betaincinv

from ..data.conditions import merge
from ..data.labels import Labels
from ..data.table import training_data
from .antecedents import Antecedents
from .capture import captured_counts
from .levels import without_rare_levels
from .parsing import parse_antecedent
from .rule_list import INTERVAL, RuleList


def given_list(rules: Antecedents, bits: np.ndarray, labels: Labels, alpha: Any) -> RuleList:
    """The list of these antecedents, whose training rows are `bits`."""
    counts = captured_counts(bits, range(len(rules)), labels)
    own = counts + alpha
    totals = own.sum(axis=1, keepdims=True)
    intervals = betaincinv(own[..., None], (totals - own)[..., None], INTERVAL)
    conjunctions = tuple(map(merge, rules.conjunctions))
    return RuleList(conjunctions, labels.name, labels.classes, counts, own / totals, intervals)


def score_rules(
    rules: Sequence[str], X: Any, y: Any, *, alpha: float = 1.0, sample_weight: Any = None
) -> RuleList:
    """Counts, probabilities and 95% intervals for a list that you wrote, with no sampling.

    Parameters
    ----------
    rules : list of str
        The antecedents in order, such as ``["sex = male and age >= 18", "class = 3rd"]``.
    X : DataFrame or array
    y : array-like
    alpha : float
        The Dirichlet prior of each rule's class probabilities.
    sample_weight : array-like, optional
    """
    if not np.all(np.isfinite(alpha) & (np.asarray(alpha) > 0)):
        raise ValueError(f"alpha must be a positive number, not {alpha!r}.")
    table, labels = training_data(X, y, sample_weight)
    parsed = [parse_antecedent(text, table.columns) for text in np.ravel(rules)]
    pool = without_rare_levels(Antecedents(parsed), table, labels.weights)
    return given_list(pool, pool.bits(table), labels, alpha)
