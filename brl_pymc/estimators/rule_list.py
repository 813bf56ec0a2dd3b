"""The Bayesian Rule List as a scikit-learn classifier."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.utils.validation import check_is_fitted

from ..data.labels import Labels
from ..data.limits import check_pool_size
from ..data.table import Table
from ..posterior.convergence import Convergence
from ..posterior.draws import PRIOR_PARAMETERS, Posterior
from ..posterior.predictions import Ensemble
from ..posterior.printed import ListPath, check_length
from ..posterior.scores import LengthCurve
from ..rules.antecedents import Antecedents
from ..rules.rule_list import RuleList
from ..validation.decisions import read_payoffs
from .base import TableClassifier

if TYPE_CHECKING:
    import pymc as pm

_BRIEF_RUN = 500_000  # proposals a chain
_MINING = ("min_support", "max_cardinality", "miner", "n_bins", "cut_points", "extra_antecedents")
_SAMPLING = (
    "moves",
    "chains",
    "draws",
    "proposals_per_draw",
    "n_jobs",
    "random_state",
    "progressbar",
)


class BayesianRuleListClassifier(TableClassifier):
    """An if / else-if / else list for a raw table, from a converged posterior over lists.

    The model is that of Letham, Rudin, McCormick and Madigan (2015). The printed list is fitted
    to the posterior's predictions, and is as short as it can be without predicting worse.

    Parameters
    ----------
    expected_length : float, optional
        Lambda, the prior's Poisson rate of the number of rules. By default it suits the data.
    expected_cardinality : float
        Eta, the prior's Poisson rate of the number of conditions in a rule.
    alpha : float or array-like, optional
        The Dirichlet prior of a rule's class probabilities: one number, or one for each class.
        By default it is estimated from the data.
    min_support, max_cardinality, miner, n_bins, cut_points, extra_antecedents, exclude
        How the pool of antecedents is made; see `mine_antecedents`.
    antecedents : Antecedents, optional
        A ready pool, which skips mining.
    max_rules : int, optional
        The most rules that the printed list may have. It does not change the posterior.
    moves : {"auto", "paper"}
        "paper" is exactly the paper's three moves, untempered.
    chains : int
    draws : int, optional
        Kept draws a chain, after as many for warm-up. By default it runs until converged.
    proposals_per_draw : int, optional
    predict_with : {"list", "posterior"}
        The printed list, or the average over the posterior. It can be changed after fitting.
    n_jobs : int, optional
        Chains to run at once. Results do not depend on it.
    random_state : int, Generator or RandomState, optional
    progressbar : bool

    Attributes
    ----------
    rule_list_ : RuleList
        The printed list.
    convergence_ : Convergence
    idata_ : xarray.DataTree
        The result of ``pm.sample``.
    antecedents_ : Antecedents
    prior_ : dict
        The three prior parameters, as given or chosen.
    """

    def __init__(
        self,
        *,
        expected_length: float | None = None,
        expected_cardinality: float = 1.0,
        alpha: Any = None,
        min_support: float | None = None,
        max_cardinality: int | None = None,
        miner: str = "bitset",
        n_bins: int | None = None,
        cut_points: Mapping[str, Iterable[Any]] | None = None,
        extra_antecedents: Sequence[str] | None = None,
        exclude: Iterable[str] | None = None,
        antecedents: Antecedents | None = None,
        max_rules: int | None = None,
        moves: str = "auto",
        chains: int = 4,
        draws: int | None = None,
        proposals_per_draw: int | None = None,
        predict_with: str = "list",
        n_jobs: int | None = None,
        random_state: Any = None,
        progressbar: bool = False,
    ) -> None:
        self.expected_length = expected_length
        self.expected_cardinality = expected_cardinality
        self.alpha = alpha
        self.min_support = min_support
        self.max_cardinality = max_cardinality
        self.miner = miner
        self.n_bins = n_bins
        self.cut_points = cut_points
        self.extra_antecedents = extra_antecedents
        self.exclude = exclude
        self.antecedents = antecedents
        self.max_rules = max_rules
        self.moves = moves
        self.chains = chains
        self.draws = draws
        self.proposals_per_draw = proposals_per_draw
        self.predict_with = predict_with
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progressbar = progressbar

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Mine antecedents, sample the posterior and fit the printed list.

        Parameters
        ----------
        X : DataFrame or array
            Numbers, text, categories, dates and missing values, with no preparation.
        y : array-like
        sample_weight : array-like of int, optional
            How many rows each row stands for.
        """
        # Fitting imports PyMC and Numba, which predicting must not wait for.
        from ..model.run import sample_rule_lists
        from ..model.step import check_count

        self._uses_posterior()
        for name in "chains", "draws", "proposals_per_draw":
            check_count(name, getattr(self, name))
        if self.max_rules is not None:
            check_length("max_rules", self.max_rules)
        self.__dict__.pop("rule_list_", None)  # a fit that fails must not leave the last one's
        exclude = () if self.exclude is None else self.exclude
        table, labels = self._read_training(X, y, sample_weight, exclude=exclude)
        pool, prior = self._pool_and_prior(table, labels)
        sampling = {name: getattr(self, name) for name in _SAMPLING}
        self.idata_, self.convergence_ = sample_rule_lists(pool, table, labels, **prior, **sampling)
        self._read_draws(posterior := self._posterior)
        path = ListPath(posterior)
        self._curve: LengthCurve | None = path.curve
        most = len(path.lists) if self.max_rules is None else self.max_rules
        self.rule_list_, self._rule_draws = path.rule_list(min(path.sufficient_length(), most))
        return self

    def _pool_and_prior(self, table: Table, labels: Labels) -> tuple[Antecedents, dict[str, Any]]:
        """What the user set, and for the rest what suits the data."""
        from ..model.pilot import Pilot

        pool = self._pool(table, labels)
        settings = {name: getattr(self, name) for name in PRIOR_PARAMETERS}
        given = {name: value for name, value in settings.items() if value is not None}
        own_pool = (self.antecedents, self.min_support, self.max_cardinality) != (None,) * 3
        if own_pool and len(given) == len(settings):
            return pool, given
        pilot = Pilot(pool.bits(table), pool.cardinalities, labels)
        # Narrowing would cost many times a run that the user has made brief.
        brief = (self.draws or np.inf) * (self.proposals_per_draw or np.inf) < _BRIEF_RUN
        if not (own_pool or brief):
            n_extra = 0 if self.extra_antecedents is None else len(np.ravel(self.extra_antecedents))
            always = (pool.cardinalities == 1) | (np.arange(len(pool)) < n_extra)
            pool = pool.take(pilot.narrowed(np.flatnonzero(always)))
        return pool, pilot.priors._asdict() | given

    def _pool(self, table: Table, labels: Labels) -> Antecedents:
        from ..rules.mining import mine_antecedents

        if self.antecedents is None:
            return mine_antecedents(
                table, labels, **{name: getattr(self, name) for name in _MINING}
            )
        if not isinstance(self.antecedents, Antecedents):
            raise TypeError(
                "antecedents must come from mine_antecedents or Antecedents.from_columns; "
                "give rules written as text in extra_antecedents."
            )
        if self.cut_points is not None or self.extra_antecedents is not None:
            raise ValueError(
                "A ready pool is used as it is; give cut_points and extra_antecedents to "
                "mine_antecedents when you make it."
            )
        check_pool_size(len(self.antecedents), table.n_rows)
        return self.antecedents

    def _read_draws(self, posterior: Posterior) -> None:
        self.antecedents_ = posterior.antecedents
        self.prior_ = posterior.prior
        self._ensemble = Ensemble.of(posterior)

    @property
    def _posterior(self) -> Posterior:
        return Posterior(self.idata_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_list_")

    @property
    def model_(self) -> pm.Model:
        """The PyMC model that was sampled, built anew from the stored arrays."""
        from ..model.build import rebuild_model

        check_is_fitted(self)
        return rebuild_model(self._posterior)

    def _uses_posterior(self) -> bool:
        if self.predict_with not in ("list", "posterior"):
            raise ValueError(
                f"predict_with must be 'list' or 'posterior', not {self.predict_with!r}."
            )
        return self.predict_with == "posterior"

    @property
    def _predictor(self) -> RuleList | Ensemble:
        check_is_fitted(self)
        return self._ensemble if self._uses_posterior() else self.rule_list_

    @property
    def columns_used_(self) -> list[str]:
        """The columns that predictions need, which depend on `predict_with`."""
        used = {column.name for column in self._predictor.antecedents.columns}
        return [name for name in self._input_names if name in used]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as (rows, classes)."""
        predictor = self._predictor
        return predictor.predict_proba(self._read_rows(X, predictor.antecedents.columns))

    def predict_interval(self, X: Any) -> np.ndarray:
        """The 95% intervals of `predict_proba`, as (rows, classes, 2)."""
        predictor = self._predictor
        return predictor.predict_interval(self._read_rows(X, predictor.antecedents.columns))

    def decision_rule(self, X: Any) -> np.ndarray:
        """Which printed rule decides each row: 0 is the first, ``len(rule_list_)`` the default."""
        check_is_fitted(self)
        return self.rule_list_.decision_rule(self._read_rows(X, self.rule_list_.columns))

    def length_curve(self, X: Any = None, y: Any = None) -> pd.DataFrame:
        """AUC, accuracy and log loss of the best list of each length, with no new sampling.

        Parameters
        ----------
        X, y : optional
            Held-out rows to score on. Without them the scores are those that the posterior
            expects for new labels of the training rows, which is on the hopeful side.
        """
        check_is_fitted(self)
        curve = self._curve or ListPath(self._posterior).curve
        return curve.scores(None if X is None else self._read_rows(X, curve.antecedents.columns), y)

    def with_length(self, n_rules: int) -> Self:
        """A copy whose printed list is the best of `n_rules` rules, with no new sampling.

        It has fewer if no longer list predicts better.
        """
        check_is_fitted(self)
        check_length("n_rules", n_rules)
        resized = copy(self).set_params(max_rules=n_rules)
        resized.rule_list_, resized._rule_draws = ListPath(self._posterior).rule_list(n_rules)
        return resized

    def rule_actions(self, utilities: Any = None, *, costs: Any = None) -> pd.DataFrame:
        """Each printed rule's best action, and the posterior probability that it is the best.

        Parameters
        ----------
        utilities, costs : DataFrame, dict or array, optional
            As for `decide`.
        """
        check_is_fitted(self)
        payoffs = read_payoffs(self.classes_, utilities, costs)
        verdicts = payoffs.judge(self.rule_list_.probabilities, self._rule_draws)
        return self.rule_list_.to_frame()[["antecedent", "rows"]].join(verdicts)

    def _fitted_state(self) -> dict[str, Any]:
        draws = b64encode(self._rule_draws.astype("<f4").tobytes()).decode()
        return {
            "rule_list": self.rule_list_.to_dict(),
            "rule_draws": draws,
            "convergence": self.convergence_.to_dict(),
        }

    def _restore(self, state: dict[str, Any], idata: xr.DataTree) -> None:
        self.idata_, self.convergence_ = idata, Convergence.from_dict(state["convergence"])
        self._read_draws(self._posterior)
        self._curve = None
        self.rule_list_ = RuleList.from_dict(state["rule_list"])
        draws = np.frombuffer(b64decode(state["rule_draws"]), "<f4")
        self._rule_draws = draws.reshape(-1, *self.rule_list_.probabilities.shape)
