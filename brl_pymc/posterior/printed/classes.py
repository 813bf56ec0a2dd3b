"""The printed list of a classifier."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import entr

from ...data.columns import Column
from ...data.conditions import Conjunction
from ...data.labels import Labels, known_labels
from ...data.parameters import check_whole
from ...data.table import encode_table
from ...data.weights import widened
from ...rules.capture import class_counts
from ...rules.rule_list import RuleList
from ..draws import Posterior, as_posterior
from ..predictions import Ensemble, central_interval
from ..variable import VariablePosterior, any_posterior
from .cells import CellSummary, Rows
from .finder import ListFinder
from .objective import SHARES, Objective
from .order import POOLED, in_order
from .scores import score_counts
from .settings import read_settings
from .values import family_finder
from .variable import VariableListFinder

LEAST_LIKELIHOOD = 0.01  # caps a draw's importance weight
SEEN = 0.5
_NOTICEABLE = 0.005


class ClassListFinder(ListFinder[RuleList]):
    """Finds a list of class probabilities. The value that constraints order is one class's."""

    @property
    def _code(self) -> int:
        return 1 if self.settings.positive is None else self.settings.positive

    def objective(
        self, patterns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> Objective:
        shares = left_out_probabilities(self.ensemble, patterns, outcomes)
        shares += SEEN * (self.ensemble.mean(patterns, self.ensemble.theta) - shares)
        first = np.roll(shares, -self._code, axis=1)[:, :-1]
        statistics = weights[:, None] * np.column_stack([np.ones(len(shares)), first])
        return Objective(statistics, SHARES, weights @ entr(shares).sum(axis=1), weights.sum())

    def restated(self, rows: Rows, cells: CellSummary) -> CellSummary:
        if (weighting := self.posterior.weighting) is None:
            return cells
        draws = cells.draws
        if weighting.weight_type == "sampling":
            draws = widened(draws, cells.positions, rows.weights)
        return cells._replace(
            means=weighting.to_population(cells.means), draws=weighting.to_population(draws)
        )

    def described(self, rules: Sequence[Conjunction], rows: Rows, cells: CellSummary) -> RuleList:
        target, classes = self.posterior.target, self.posterior.classes
        labels = Labels(
            target, classes, rows.outcomes, rows.weights, row_counts=rows.counts
        ).observed
        probabilities, intervals = cells.means.copy(), central_interval(cells.draws)
        risks = in_order(probabilities[:, self._code], cells.weights, cells.directions)
        shifts = np.abs(risks - probabilities[:, self._code])
        if (moved := shifts > 0).any():
            others = probabilities[moved].clip(1e-300)
            others[:, self._code] = 0
            probabilities[moved] = others / others.sum(1, keepdims=True) * (1 - risks[moved, None])
            probabilities[:, self._code] = risks
        intervals[..., 0] = np.minimum(intervals[..., 0], probabilities)
        intervals[..., 1] = np.maximum(intervals[..., 1], probabilities)
        counts = class_counts(cells.positions, len(rules) + 1, labels)
        return RuleList(
            *(tuple(rules), target, classes, counts, probabilities, intervals),
            support=cells.support,
            remarks=(POOLED,) if shifts.max() > _NOTICEABLE else (),
            positive=self.settings.positive,
        )

    def length_curve(self, X: Any = None, y: Any = None) -> pd.DataFrame:
        """AUC, accuracy and log loss by number of rules: on these rows, or else as expected."""
        if (X is None) != (y is None):
            raise ValueError("Give both X and y to score on held-out rows, or neither.")
        if X is not None:
            X = encode_table(X, self.columns_of_curve)
            labels = known_labels("y", self.posterior.classes, X.n_rows, y)
        scores = []
        for rules, sums in self._curve:
            if X is None:
                shares = np.column_stack([sums[:, 1:], sums[:, 0] - sums[:, 1:].sum(axis=1)])
                counts = np.roll(shares.clip(0), self._code, axis=1)
                if (weighting := self.posterior.weighting) and weighting.class_factors:
                    counts = counts * weighting.class_factors
            else:
                counts = class_counts(rules.decision_rule(X), len(rules) + 1, labels)
            scores.append(score_counts(counts, rules.probabilities))
        return pd.DataFrame(scores).rename_axis("rules")

    @property
    def columns_of_curve(self) -> set[Column]:
        return {column for rules, _ in self._curve for column in rules.columns}

    @cached_property
    def _curve(self) -> list[tuple[RuleList, np.ndarray]]:
        return list(self.of_each_length())


def fitted_list(source: Any, n_rules: int | None = None, **settings: Any) -> Any:
    """The short list whose predictions on the training rows come nearest to the posterior's.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    n_rules : int, optional
        Its length, unless no list that long does better than a shorter one. By default it has
        every condition that is worth its price.
    **settings
        Any of `BayesianRuleListClassifier`'s ``max_conditions``, ``pos_label``, ``falling`` and
        ``monotonic_cst``. If none is given, a classifier's own apply.
    """
    if n_rules is not None:
        check_whole("n_rules", n_rules, 0)
    if isinstance(posterior := any_posterior(source), VariablePosterior):
        wanted = read_settings(
            None,
            posterior.description.names,
            posterior.basis.columns,
            **{"falling": False} | settings,
        )
        return VariableListFinder(posterior, wanted).printed(n_rules)[0]
    return _finder(source, settings).printed(n_rules)[0]


def length_curve(source: Any, X: Any = None, y: Any = None, **settings: Any) -> pd.DataFrame:
    """AUC, accuracy and log loss of `fitted_list` at each length.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    X, y : optional
        Held-out rows to score on. Without them the scores are those that the posterior expects
        for new labels of the training rows, which is on the hopeful side.
    **settings
        As for `fitted_list`.
    """
    if as_posterior(source).family:
        if settings or not hasattr(source, "length_curve"):
            raise ValueError("For numbers, counts or times, use the estimator's own length_curve.")
        return source.length_curve(X, y)
    return _finder(source, settings).length_curve(X, y)


def _finder(source: Any, given: dict[str, Any]) -> Any:
    posterior = as_posterior(source)
    classes, columns = None if posterior.family else posterior.classes, posterior.basis.columns
    if given or isinstance(source, Posterior | xr.DataTree):
        settings = read_settings(classes, [column.name for column in columns], columns, **given)
    else:
        settings = source.list_settings_
    if posterior.family:
        return family_finder(posterior, settings, getattr(source, "horizon_", None))
    return ClassListFinder(posterior, settings)


def left_out_probabilities(
    ensemble: Ensemble, patterns: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """The posterior mean probabilities of training rows, had each been left out.

    The posterior has seen a row's label, and a list fitted to that would learn its noise. So each
    draw is weighted by one over the probability that it gave the label (importance sampling).
    """
    sums = np.empty((len(codes), ensemble.theta.shape[2]))
    for code in np.unique(codes).tolist():
        weighted = ensemble.theta / np.maximum(ensemble.theta[..., [code]], LEAST_LIKELIHOOD)
        sums[codes == code] = ensemble.mean(patterns[codes == code], weighted)
    return sums / sums.sum(axis=1, keepdims=True)
