"""A Bayesian rule list for right-censored times, as a scikit-learn estimator."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..data.responses import Response, read_times
from ..data.table import Table
from ..families import Family
from ..families.survival import Survival
from ..posterior.printed.cells import Rows
from ..posterior.printed.values import SurvivalListFinder
from ..rules.value_lists import SurvivalList, cumulative_hazard
from ..validation.concordance import concordance
from ..validation.kinds import family_outcome
from ..validation.outcome import Outcome
from .family_list import FamilyListModel


@dataclass(frozen=True, eq=False)
class Curve:
    """One row's survival or cumulative hazard, as a function of time.

    Attributes
    ----------
    x, y : ndarray
        Some times, and its values there. Between them, the cumulative hazard is linear.
    """

    x: np.ndarray
    hazard: np.ndarray
    is_survival: bool

    @property
    def y(self) -> np.ndarray:
        return self(self.x)

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, float(self.x[-1])

    def __call__(self, times: Any) -> Any:
        hazard = np.interp(_read_horizon(times, self.x[-1]), self.x, self.hazard)
        return np.exp(-hazard) if self.is_survival else hazard


@dataclass(eq=False, repr=False)
class BayesianRuleListSurvival(FamilyListModel):
    """An if / else-if / else list of risks for right-censored times, from a posterior over lists.

    Each rule multiplies a shared baseline hazard by its own ratio. It takes the parameters of
    `BayesianRuleListClassifier`, but for `alpha` and `prevalence`.

    Parameters
    ----------
    horizon : float, optional
        The time by which risks are printed. By default it is a round time by which 60% to 90% of
        the events have happened. It changes neither the posterior nor the fitted rules' hazards.
    pos_label : optional
        The value that marks an event, such as "dead" or 2, where that is not 1, True or "yes".

    Attributes
    ----------
    rule_list_ : SurvivalList
        The printed list.
    horizon_ : float
    convergence_, idata_, antecedents_, prior_
        As the classifier has them.
    """

    horizon: float | None = None
    pos_label: Any = None

    family = "survival"
    _list_type = SurvivalList

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Sample the posterior and fit the printed list.

        Parameters
        ----------
        X : DataFrame or array
            Numbers, text, categories, dates and missing values, with no preparation.
        y : DataFrame or structured array
            The columns ``time`` and ``event``, which is 1 or True unless the row was censored; or
            scikit-survival's ``y``.
        sample_weight : array-like, optional
            Counts of equal rows, or sampling weights; see `weight_type`.
        groups : array-like, optional
            Who each row belongs to, where one person has several.
        """
        self._fit(X, y, sample_weight, groups)
        return self

    @property
    def horizon_(self) -> float:
        """The time by which risks are printed."""
        check_is_fitted(self)
        return self.rule_list_.horizon

    @property
    def unique_times_(self) -> np.ndarray:
        """The times at which curves are given as arrays."""
        check_is_fitted(self)
        return self.rule_list_.times

    def predict(self, X: Any) -> np.ndarray:
        """Each row's hazard ratio against all training rows; it is higher for a higher risk."""
        return cumulative_hazard(self.predict_risk(X)) / cumulative_hazard(self.rule_list_.overall)

    def predict_risk(self, X: Any, horizon: Any = None) -> np.ndarray:
        """The chance of the event by a time, by default `horizon_`; for several, (rows, times)."""
        rows, times = self._rows(X), self._times(horizon)
        if self._uses_posterior():
            risks = self._draws.risks(times.ravel()).predict_proba(rows)
        else:
            risks = self.rule_list_.risk_at(times.ravel())[self.rule_list_.decision_rule(rows)]
        return risks.reshape(len(risks), *times.shape)

    def predict_interval(self, X: Any, horizon: Any = None) -> np.ndarray:
        """The 95% intervals of `predict_risk`, with their two ends on a last axis."""
        rows, times = self._rows(X), self._times(horizon)
        if self._uses_posterior():
            bands = self._draws.risks(times.ravel()).predict_interval(rows)
        else:
            bands = self.rule_list_.interval_at(times.ravel())[self.rule_list_.decision_rule(rows)]
        return bands.reshape(len(bands), *times.shape, 2)

    def predict_survival_function(self, X: Any, return_array: bool = False) -> np.ndarray:
        """Each row's survival as a function of time, or as an array at `unique_times_`."""
        return self._curves(X, return_array, is_survival=True)

    def predict_cumulative_hazard_function(self, X: Any, return_array: bool = False) -> np.ndarray:
        """Each row's cumulative hazard as a function of time, or as an array at `unique_times_`."""
        return self._curves(X, return_array, is_survival=False)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance of `predict` with the times."""
        risks = self.predict(X)
        outcomes, weights, _ = self._outcomes(len(risks), y, sample_weight)
        return concordance(outcomes[:, 0], outcomes[:, 1], risks, weights).value

    def outcome(self, y: Any, **options: Any) -> Outcome:
        """Raw times, ready to score this model's predictions; `evaluate` lists the options."""
        horizon = self.horizon_ if self.__sklearn_is_fitted__() else self.horizon
        response = read_times(y, pos_label=options.pop("pos_label", self.pos_label))
        return family_outcome("survival", response, **{"horizon": horizon} | options)

    def _curves(self, X: Any, as_array: bool, is_survival: bool) -> np.ndarray:
        times = self.unique_times_
        risks = self.predict_risk(X, times)
        if as_array:
            return 1 - risks if is_survival else cumulative_hazard(risks)
        return np.array([Curve(times, hazard, is_survival) for hazard in cumulative_hazard(risks)])

    def _times(self, horizon: Any) -> np.ndarray:
        return _read_horizon(self.horizon_ if horizon is None else horizon, self.unique_times_[-1])

    @property
    def _finder_type(self) -> Any:  # type: ignore[override]
        fitted = vars(self).get("rule_list_")
        return partial(
            SurvivalListFinder, horizon=self.horizon if fitted is None else fitted.horizon
        )

    def _response(self, y: Any, sample_weight: Any = None) -> Response:
        return read_times(y, sample_weight, self.pos_label)

    def _learn(self, table: Table, response: Response) -> tuple[Table, Response, Family]:
        family = Survival.learn(response)
        if self.horizon is not None:
            horizon = _read_horizon(self.horizon, family.knots[-1])
            if horizon.ndim or not horizon:
                raise ValueError(f"horizon must be one time after 0, not {self.horizon!r}.")
        return table, response, family

    def _scores(self, rules: SurvivalList, positions: np.ndarray, rows: Rows) -> dict[str, float]:
        times, events = rows.outcomes.T
        risks = rules.values[positions]
        return {"concordance": concordance(times, events, risks, rows.weights).value}

    def _outputs(self) -> dict[str, np.ndarray]:
        return {"prediction": self.rule_list_.hazard_ratios, **self.rule_list_.outputs()}


def _read_horizon(horizon: Any, longest: float) -> np.ndarray:
    times = np.asarray(horizon)
    if times.dtype.kind not in "iuf" or not (times >= 0).all():
        raise ValueError(f"A horizon is a number from 0 up, in the units of time; not {horizon!r}.")
    if (times > longest).any():
        raise ValueError(
            f"The horizon {times.max():g} is beyond the longest follow-up, {longest:g}, so the "
            "training rows say nothing of it."
        )
    return times.astype(float)
