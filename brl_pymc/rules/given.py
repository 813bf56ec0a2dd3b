"""Probabilities for a list that is taken as given: Dirichlet(alpha + counts) for each rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import betaincinv

from ..data.conditions import merge
from ..data.labels import Design, Labels
from ..data.table import training_data
from ..data.weights import widened
from .antecedents import Antecedents
from .capture import captured_counts, first_match
from .levels import without_rare_levels
from .parsing import parse_antecedent
from .rule_list import INTERVAL, RuleList

_DRAWS = 4_000


def given_list(rules: Antecedents, bits: np.ndarray, labels: Labels, alpha: Any) -> RuleList:
    """The list of these antecedents, whose training rows are `bits`."""
    counts = captured_counts(bits, range(len(rules)), labels)
    own = counts + alpha
    totals = own.sum(axis=1, keepdims=True)
    intervals = betaincinv(own[..., None], (totals - own)[..., None], INTERVAL)
    probabilities, weighting = labels.to_population(own / totals), labels.weighting
    if weighting is not None:
        draws = np.random.default_rng(0).standard_gamma(own, (_DRAWS, *own.shape)) + 1e-300
        draws /= draws.sum(axis=2, keepdims=True)
        if weighting.weight_type == "sampling":
            positions = first_match(bits, range(len(rules)), len(labels))
            draws = widened(draws, positions, labels.weights)
        intervals = np.moveaxis(np.quantile(weighting.to_population(draws), INTERVAL, axis=0), 0, 2)
        counts = captured_counts(bits, range(len(rules)), labels.observed)
    figures = labels.classes, counts, probabilities, intervals
    conjunctions = tuple(map(merge, rules.conjunctions))
    return RuleList(conjunctions, labels.name, *figures, weighting=weighting)


def score_rules(
    rules: Sequence[str],
    X: Any,
    y: Any,
    *,
    alpha: float = 1.0,
    sample_weight: Any = None,
    groups: Any = None,
    weight_type: str = "auto",
    prevalence: Any = None,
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
    sample_weight, groups, weight_type, prevalence : optional
        As for a classifier.
    """
    if not np.all(np.isfinite(alpha) & (np.asarray(alpha) > 0)):
        raise ValueError(f"alpha must be a positive number, not {alpha!r}.")
    table, labels = training_data(
        X, y, sample_weight, design=Design(groups, weight_type, prevalence)
    )
    parsed = [parse_antecedent(text, table.columns) for text in np.ravel(rules)]
    pool = without_rare_levels(Antecedents(parsed), table, labels.weights)
    return given_list(pool, pool.bits(table), labels, alpha)
