"""A Bayesian rule list for numbers and counts, as a scikit-learn regressor."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import stats
from scipy.special import kl_div
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from ..data.parameters import check_choice
from ..data.responses import Response, read_exposure, read_response
from ..data.table import Table
from ..families import FAMILIES, Family
from ..posterior.family_draws import variances
from ..posterior.printed.cells import Rows
from ..posterior.printed.values import MeanListFinder
from ..rules.rule_list import INTERVAL
from ..rules.value_lists import MeanList
from ..validation.kinds import family_outcome
from ..validation.outcome import Outcome
from .family_list import FamilyListModel


@dataclass(eq=False, repr=False)
class BayesianRuleListRegressor(RegressorMixin, FamilyListModel):
    """An if / else-if / else list of means or rates for a raw table, from a posterior over lists.

    It takes the parameters of `BayesianRuleListClassifier`, but for `alpha`, `pos_label` and
    `prevalence`; `falling` and `monotonic_cst` refer to the mean.

    Parameters
    ----------
    family : {"normal", "poisson"}
        Numbers, where each rule has its own mean and spread; or counts, which may have an exposure
        and may vary more than Poisson counts do.

    Attributes
    ----------
    rule_list_ : MeanList
        The printed list.
    convergence_, idata_, antecedents_, prior_
        As the classifier has them.
    """

    family: str = "normal"

    _finder_type, _list_type = MeanListFinder, MeanList

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        """Sample the posterior and fit the printed list.

        Parameters
        ----------
        X : DataFrame or array
            Numbers, text, categories, dates and missing values, with no preparation.
        y : array-like
        sample_weight : array-like, optional
            Counts of equal rows, or sampling weights; see `weight_type`.
        groups : array-like, optional
            Who each row belongs to, where one person has several.
        exposure : array-like, optional
            For counts, what each was gathered over, such as years or people at risk.
        """
        self._fit(X, y, sample_weight, groups, exposure=exposure)
        return self

    def predict(self, X: Any, exposure: Any = None) -> np.ndarray:
        """Each row's mean. Of a count, that is its rate times its `exposure`, by default 1."""
        rows = self._rows(X)
        if self._uses_posterior():
            return self._ensemble.predict_proba(rows)[:, 0] * self._exposures(rows, exposure)
        return self.rule_list_.predict(rows) * self._exposures(rows, exposure)

    def predict_interval(self, X: Any, exposure: Any = None, *, of: str = "mean") -> np.ndarray:
        """95% intervals, as (rows, 2).

        Parameters
        ----------
        X : DataFrame or array
        exposure : array-like, optional
        of : {"mean", "outcome"}
            The credible interval of `predict`, or the predictive interval of a new outcome.
        """
        check_choice("of", of, ("mean", "outcome"))
        rows = self._rows(X)
        if of == "outcome":
            return self.predict_distribution(rows, exposure).ppf(np.array(INTERVAL)[:, None]).T
        if self._uses_posterior():
            intervals = self._ensemble.predict_interval(rows)[:, 0]
        else:
            intervals = self.rule_list_.intervals[self.rule_list_.decision_rule(rows)]
        return intervals * self._exposures(rows, exposure)[:, None]

    def predict_distribution(self, X: Any, exposure: Any = None) -> Any:
        """Each row's new outcome, as one frozen SciPy distribution: ``norm`` or ``nbinom``.

        It has the mean and the variance of the posterior predictive distribution.
        """
        rows = self._rows(X)
        means, exposures = self.predict(rows, exposure), self._exposures(rows, exposure)
        if self._uses_posterior():
            noise, between = variances(self._draws.moments().predict_proba(rows))
        else:
            rule = self.rule_list_.decision_rule(rows)
            noise, between = self.rule_list_.noise[rule], self.rule_list_.between[rule]
        variance = exposures * noise + exposures**2 * between
        if self.rule_list_.exposures is None:
            return stats.norm(means, np.sqrt(variance))
        share = np.minimum(means / variance, 1 - 1e-6)
        return stats.nbinom(means * share / (1 - share), share)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """The share of the variance of `y` that `predict` explains (R squared)."""
        return float(r2_score(y, self.predict(X, exposure), sample_weight=sample_weight))

    def outcome(self, y: Any, exposure: Any = None, **options: Any) -> Outcome:
        """A raw target, ready to score this model's predictions; `evaluate` lists the options."""
        response = self._response(y, None, exposure)
        lacks_exposure = exposure is None and (response.values[:, 1] == 1).all()
        if lacks_exposure and self.__sklearn_is_fitted__() and self.rule_list_.has_exposure:
            raise ValueError(
                "The fit had an exposure, so give that of these rows too, in exposure= or "
                "--exposure. If it is 1 for all of them, pass exposure=1."
            )
        return family_outcome(self.family, response, **options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family == "poisson"
        return tags

    def _response(self, y: Any, sample_weight: Any = None, exposure: Any = None) -> Response:
        check_choice("family", self.family, ("normal", "poisson"))
        return read_response(self.family, y, exposure, sample_weight)

    def _learn(self, table: Table, response: Response) -> tuple[Table, Response, Family]:
        return table, response, FAMILIES[self.family].learn(response)

    def _exposures(self, rows: Table, exposure: Any) -> np.ndarray:
        if exposure is not None and self.rule_list_.exposures is None:
            raise ValueError("Only counts have an exposure; fit with family='poisson'.")
        return np.ones(rows.n_rows) if exposure is None else read_exposure(exposure, rows.n_rows)

    def _scores(self, rules: MeanList, positions: np.ndarray, rows: Rows) -> dict[str, float]:
        y, means = rows.outcomes[:, 0], rules.values[positions] * rows.outcomes[:, 1]
        scores = {"rmse": float(np.average((y - means) ** 2, weights=rows.weights) ** 0.5)}
        if rules.exposures is None:
            return scores | {"r_squared": float(r2_score(y, means, sample_weight=rows.weights))}
        return scores | {"deviance": float(2 * np.average(kl_div(y, means), weights=rows.weights))}

    def _outputs(self) -> dict[str, np.ndarray]:
        lower, upper = self.rule_list_.intervals.T
        return {"prediction": self.rule_list_.values, "lower": lower, "upper": upper}
