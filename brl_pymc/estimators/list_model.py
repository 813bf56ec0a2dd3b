"""What every rule-list estimator does with its two predictors: the list and the posterior."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import xarray as xr
from sklearn.utils.validation import check_is_fitted

from ..data.columns import Column
from ..data.parameters import check_choice
from ..posterior.convergence import Convergence
from ..rules.antecedents import Antecedents
from .sampling import SamplingMixin


@dataclass(kw_only=True, eq=False, repr=False)
class ListModel(SamplingMixin):
    """An estimator that samples lists, and prints one through `ListMixin`.

    Its fields are the parameters that all such estimators have.
    """

    pool: str = "all"
    expected_length: float | None = None
    expected_cardinality: float = 1.0
    min_support: float | None = None
    max_cardinality: int | None = None
    miner: str = "bitset"
    n_bins: int | None = None
    cut_points: Mapping[str, Iterable[Any]] | None = None
    extra_antecedents: Sequence[str] | None = None
    exclude: Iterable[str] | None = None
    include: Iterable[str] | None = None
    weight_type: str = "auto"
    antecedents: Antecedents | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    falling: bool | str = "auto"
    monotonic_cst: Any = None
    moves: str = "auto"
    chains: int = 4
    draws: int | None = None
    proposals_per_draw: int | None = None
    max_time: float | None = None
    warm_start: bool = False
    predict_with: str = "list"
    n_jobs: int | None = None
    random_state: Any = None
    progressbar: bool = False

    def _begin_fit(self: Any) -> float | None:
        """Refuse bad settings, and return when the fit must end."""
        self._uses_posterior()
        deadline = self._start_clock()
        self.__dict__.pop("rule_list_", None)  # a fit that fails must not leave the last one's
        return deadline

    def __sklearn_is_fitted__(self: Any) -> bool:
        return hasattr(self, "rule_list_")

    def _uses_posterior(self: Any) -> bool:
        check_choice("predict_with", self.predict_with, ("list", "posterior"))
        if self.predict_with == "posterior":
            self._check_average_allowed()
        return self.predict_with == "posterior"

    @property
    def convergence(self: Any) -> Convergence:
        """The verdict on the sampler."""
        check_is_fitted(self)
        return self.convergence_

    @property
    def predicts_by_list(self: Any) -> bool:
        """Whether the printed list makes the predictions, and not the posterior's average."""
        return self.predict_with == "list"

    @property
    def _predictor(self: Any) -> Any:
        check_is_fitted(self)
        return self._ensemble if self._uses_posterior() else self.rule_list_

    @property
    def columns_used_(self: Any) -> list[str]:
        """The columns that predictions need, which depend on `predict_with`."""
        used = {column.name for column in self._predictor.antecedents.columns}
        return [name for name in self._input_names if name in used]

    @property
    def input_columns_(self: Any) -> tuple[Column, ...]:
        """How each of `columns_used_` is read, and what its training values were like."""
        return self._predictor.antecedents.columns

    def _fitted_state(self: Any) -> dict[str, Any]:
        return {**self._list_state(), "convergence": self.convergence_.to_dict()}

    def _restore(self: Any, state: dict[str, Any], idata: xr.DataTree) -> None:
        self.idata_, self.convergence_ = idata, Convergence.from_dict(state["convergence"])
        self._read_draws(self._posterior)
        self._restore_list(state)
