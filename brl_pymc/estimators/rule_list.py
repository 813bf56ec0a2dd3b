"""The Bayesian Rule List as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import xarray as xr
from sklearn.utils.validation import check_is_fitted

from ..data.columns import Column
from ..data.labels import Labels
from ..data.limits import check_pool_size
from ..data.table import Table
from ..posterior.convergence import Convergence
from ..posterior.draws import PRIOR_PARAMETERS, Posterior
from ..posterior.predictions import Ensemble
from ..rules.antecedents import Antecedents
from ..rules.rule_list import RuleList
from .base import TableClassifier
from .printed_list import PrintedListMixin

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


class BayesianRuleListClassifier(PrintedListMixin, TableClassifier):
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
    max_rules, max_conditions : int, optional
        The most rules, and the most conditions in all, that the printed list may have. Like the
        next three, they do not change the posterior.
    pos_label : optional
        The class that is printed, and whose probability `falling` and `monotonic_cst` call the
        risk. Of two classes it is the second by default.
    falling : bool or "auto"
        Whether the risk must fall from each printed rule to the next. With "auto" and two
        classes, the list is ordered by risk wherever that costs little.
    monotonic_cst : dict or array-like of int, optional
        By column: 1 if a higher value must never lower the risk, -1 if it must never raise it.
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
        max_conditions: int | None = None,
        pos_label: Any = None,
        falling: bool | str = "auto",
        monotonic_cst: Any = None,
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
        self.max_conditions = max_conditions
        self.pos_label = pos_label
        self.falling = falling
        self.monotonic_cst = monotonic_cst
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
        self.__dict__.pop("rule_list_", None)  # a fit that fails must not leave the last one's
        exclude = () if self.exclude is None else self.exclude
        table, labels = self._read_training(X, y, sample_weight, exclude=exclude)
        self._check_list_settings(table)
        pool, prior = self._pool_and_prior(table, labels)
        sampling = {name: getattr(self, name) for name in _SAMPLING}
        self.idata_, self.convergence_ = sample_rule_lists(pool, table, labels, **prior, **sampling)
        self._read_draws(posterior := self._posterior)
        self._fit_list(posterior)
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
        if self.predict_with == "posterior":
            self._check_average_allowed()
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

    @property
    def input_columns_(self) -> tuple[Column, ...]:
        """How each of `columns_used_` is read, and what its training values were like."""
        return self._predictor.antecedents.columns

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as (rows, classes)."""
        predictor = self._predictor
        return predictor.predict_proba(self._read_rows(X, predictor.antecedents.columns))

    def predict_interval(self, X: Any) -> np.ndarray:
        """The 95% intervals of `predict_proba`, as (rows, classes, 2)."""
        predictor = self._predictor
        return predictor.predict_interval(self._read_rows(X, predictor.antecedents.columns))

    def _fitted_state(self) -> dict[str, Any]:
        return {**self._list_state(), "convergence": self.convergence_.to_dict()}

    def _restore(self, state: dict[str, Any], idata: xr.DataTree) -> None:
        self.idata_, self.convergence_ = idata, Convergence.from_dict(state["convergence"])
        self._read_draws(self._posterior)
        self._restore_list(state)
