"""The part of a rule-list estimator that makes its antecedents and samples its posterior."""

import time
from typing import Any

from sklearn.utils.validation import check_is_fitted

from ..data.limits import check_pool_size
from ..data.parameters import check_choice, check_count, check_positive
from ..data.table import Table
from ..posterior.draws import PRIOR_PARAMETERS, Posterior
from ..posterior.predictions import Ensemble
from ..rules.antecedents import Antecedents
from ..rules.conjunctions import MOST_MEMBERS

_MINING = ("min_support", "max_cardinality", "miner", "n_bins", "cut_points", "extra_antecedents")
_SAMPLING = ("moves", "chains", "draws", "proposals_per_draw", "n_jobs", "random_state")


class SamplingMixin:
    """Methods of an estimator whose fit sets ``idata_`` and ``convergence_``."""

    @property
    def model_(self: Any) -> Any:
        """The PyMC model that was sampled, built anew from the stored arrays."""
        from ..model.build import rebuild_model

        check_is_fitted(self)
        return rebuild_model(self._posterior)

    @property
    def _posterior(self: Any) -> Posterior:
        return Posterior(self.idata_)

    def _start_clock(self: Any) -> float | None:
        """Refuse bad settings, and return when the fit must end."""
        # Fitting imports PyMC and Numba, which predicting must not wait for.
        from ..model import run  # noqa: F401

        check_choice("pool", self.pool, ("all", "frequent"))
        for name in "chains", "draws", "proposals_per_draw", "max_cardinality":
            check_count(name, getattr(self, name))
        if self.max_time is None:
            return None
        check_positive("max_time", self.max_time)
        return time.time() + float(self.max_time)

    def _sample(
        self: Any, table: Table, outcome: Any, deadline: float | None, **options: Any
    ) -> Posterior:
        from ..model.run import sample_rule_lists

        settings = self.get_params(deep=False)
        self.idata_, self.convergence_ = sample_rule_lists(
            self._basis(table, outcome),
            table,
            outcome,
            max_time=None if deadline is None else max(deadline - time.time(), self.max_time / 2),
            earlier=getattr(self, "idata_", None) if self.warm_start else None,
            progressbar=self.progressbar,
            **{
                name: settings[name] for name in (*PRIOR_PARAMETERS, *_SAMPLING) if name in settings
            },
            **options,
        )
        self._read_draws(posterior := self._posterior)
        return posterior

    def _basis(self: Any, table: Table, outcome: Any) -> Antecedents:
        from ..rules.mining import mine_antecedents

        if self.antecedents is None:
            long = (self.max_cardinality or 0) > MOST_MEMBERS
            frequent = self.min_support is not None or self.moves == "paper" or long
            settings = {name: getattr(self, name) for name in _MINING}
            return mine_antecedents(
                table, outcome, pool="frequent" if frequent else self.pool, **settings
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

    def _read_draws(self: Any, posterior: Posterior) -> None:
        self.antecedents_ = posterior.antecedents
        self.prior_ = posterior.prior
        self._ensemble = Ensemble.of(posterior)
