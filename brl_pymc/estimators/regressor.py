"""A Bayesian rule list for numbers and counts, as a scikit-learn regressor."""

import warnings
from dataclasses import dataclass, field, replace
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
from ..families import Family
from ..families.normal import Normal
from ..families.poisson import Poisson, count_quantiles
from ..families.ranks import numbers_of
from ..families.screening import frailty_of, has_long_tails, wild_rows
from ..posterior.draws import Posterior
from ..posterior.family_draws import score_moments, variances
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
    ranks : bool or "auto"
        Whether the rules for numbers are found from their ranks. "auto" is so if the noise has
        long tails, which would otherwise earn rules. The means are of the numbers either way.
    drop_wild : bool
        Whether to leave out a few values that lie far beyond all others. The list says if it has.

    Attributes
    ----------
    rule_list_ : MeanList
        The printed list.
    convergence_, idata_, antecedents_, prior_
        As the classifier has them.
    """

    family: str = "normal"
    ranks: bool | str = field(default="auto", kw_only=True)
    drop_wild: bool = field(default=True, kw_only=True)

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
            return self.predict_quantiles(rows, INTERVAL, exposure)
        if self._uses_posterior():
            intervals = self._ensemble.predict_interval(rows)[:, 0]
        else:
            intervals = self.rule_list_.intervals[self.rule_list_.decision_rule(rows)]
        return intervals * self._exposures(rows, exposure)[:, None]

    def predict_quantiles(self, X: Any, levels: Any, exposure: Any = None) -> np.ndarray:
        """Quantiles of each row's new outcome, as (rows, levels); `levels` lie between 0 and 1.

        They are those of the normal or negative binomial distribution that has the posterior
        predictive mean and variance: of the outcome, or with `ranks` of its normal score.
        """
        levels = np.atleast_1d(np.asarray(levels, float))[:, None]
        if levels.ndim > 2 or not ((levels > 0) & (levels < 1)).all():
            raise ValueError("levels must lie between 0 and 1, such as [0.1, 0.5, 0.9].")
        rows = self._rows(X)
        if self._uses_posterior():
            moments = self._draws.moments().predict_proba(rows)
            (noise, between), scores = variances(moments), score_moments(moments)
        else:
            rules, rule = self.rule_list_, self.rule_list_.decision_rule(rows)
            noise, between = rules.noise[rule], rules.between[rule]
            scores = None if rules.scores is None else rules.scores[rule]
        means, exposures = self.predict(rows, exposure), self._exposures(rows, exposure)
        if scores is not None:
            return numbers_of(self._draws.family.knots, stats.norm.ppf(levels, *scores.T)).T
        if self.rule_list_.exposures is None:
            return stats.norm.ppf(levels, means, np.sqrt(noise + between)).T
        noise = np.maximum(exposures * noise / self._draws.family.power(exposures), means)
        return count_quantiles(levels, means, noise + exposures**2 * between).T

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
        if self.ranks not in ("auto", True, False):
            raise ValueError(f"ranks must be True, False or 'auto', not {self.ranks!r}.")
        counts, self._wild = self.family == "poisson", ""
        if self.drop_wild and (wild := wild_rows(table, response, counts=counts)).any():
            self._wild = _wild_remark(response, wild)
            warnings.warn(f"{self._wild} To keep every value, set drop_wild=False.", stacklevel=4)
            table, response = table.take(~wild), response.take(~wild)
        if counts:
            Poisson.learn(response)  # refuses a constant
            return table, response, Poisson.learn(response, frailty=frailty_of(table, response))
        family = Normal.learn(response)
        if has_long_tails(table, response) if self.ranks == "auto" else self.ranks:
            family = Normal.learn(response, ranked=True)
        return table, response, family

    def _fit_list(self, posterior: Posterior) -> None:
        super()._fit_list(posterior)
        self.rule_list_ = self._remarked(self.rule_list_)

    def _with_list(self, rules: Any, draws: np.ndarray, cost: Any = None) -> Any:
        return super()._with_list(self._remarked(rules), draws, cost)

    def _remarked(self, rules: MeanList) -> MeanList:
        return replace(rules, remarks=(self._wild, *rules.remarks)) if self._wild else rules

    def _fitted_state(self) -> dict[str, Any]:
        return super()._fitted_state() | {"wild": self._wild}

    def _restore(self, state: dict[str, Any], idata: Any) -> None:
        super()._restore(state, idata)
        self._wild = state["wild"]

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


def _wild_remark(response: Response, wild: np.ndarray) -> str:
    weights, (y, sizes) = response.weights, response.values.T
    whole, kept = (weights[rows] @ y[rows] / (weights[rows] @ sizes[rows]) for rows in (..., ~wild))
    rows = "1 row was" if wild.sum() == 1 else f"{wild.sum():,} rows were"
    return (
        f"{rows} left out, since {response.name} lies far beyond all its other values there; that "
        f"takes its overall mean from {whole:,.4g} to {kept:,.4g}."
    )
