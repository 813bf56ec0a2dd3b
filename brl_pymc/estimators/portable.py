"""Saving, loading and exporting, for all the estimators."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

import brl_pymc

from ..data.weights import Weighting
from ..networks.network import Network
from ..networks.tables import cell_names
from ..rules.decision_list import DecisionList
from ..validation.fitted import FittedModel
from .exports import Exports
from .settings import setting_from_json, setting_to_json

if TYPE_CHECKING:
    import xarray as xr

_SAVED_CLASSES = (
    "BayesianRuleListClassifier",
    "BayesianRuleListRegressor",
    "BayesianRuleListSurvival",
    "NaiveBayesClassifier",
    "TANClassifier",
    "MarkovBlanketClassifier",
)
_NETWORK_DRAWS = 100  # in each chain
_NETWORK_VALUES = 100_000  # in each chain; large tables get fewer draws


class Portable(Exports, FittedModel):
    """Methods that take a fitted model out of Python.

    A subclass has ``rule_list_`` and ``idata_``, or ``network_``. It gives its fitted state in
    JSON types from ``_fitted_state()``, and takes it back in ``_restore(state, idata)``.
    """

    classes_: np.ndarray
    n_features_in_: int
    _input_names: list[str]

    def save(self: Any, path: str | os.PathLike[str], *, include_rows: bool = False) -> None:
        """Write the model, its settings and its posterior to one netCDF file; see `load`.

        Parameters
        ----------
        path : str or path
            An existing file is replaced only once the new one is complete.
        include_rows : bool
            For a rule list, also keep each training row's label and the antecedents that it
            matches, which predictive checks and LOO need.
        """
        from ..output.model_file import write_model  # xarray is slow to import

        draws = self._saved_draws(include_rows)
        model = {
            "estimator": next(c.__name__ for c in type(self).mro() if c.__name__ in _SAVED_CLASSES),
            "settings": {name: setting_to_json(v) for name, v in self.get_params().items()},
            "target": self.target_,
            "inputs": self._input_names,
            "named_inputs": hasattr(self, "feature_names_in_"),
            "weighting": self.weighting_.to_dict(),
            "state": self._fitted_state(),
        }
        if hasattr(self, "classes_"):
            model |= {"classes": self.classes_.tolist(), "class_dtype": str(self.classes_.dtype)}
        write_model(path, model, draws)

    def _saved_draws(self: Any, include_rows: bool) -> "xr.DataTree":
        model = self.structure_
        if isinstance(model, DecisionList):
            from ..posterior.convergence import without_rows

            return self.idata_ if include_rows else without_rows(self.idata_)
        if include_rows:
            raise ValueError("A network keeps only counts, so it has no rows to include.")
        return self._network_draws(model)

    def _network_draws(self: Any, network: Network) -> "xr.DataTree":
        """All tables as one variable, since netCDF takes quadratic time in their number."""
        import xarray as xr

        cells = cell_names(network)
        n_draws = min(_NETWORK_DRAWS, 1 + _NETWORK_VALUES // len(cells))
        by_table = self.sample_posterior(draws=n_draws, random_state=0)["posterior"].to_dataset()
        flat = [v.to_numpy().reshape(*v.shape[:2], -1) for v in by_table.data_vars.values()]
        posterior = xr.Dataset(
            {"probability": (("chain", "draw", "cell"), np.concatenate(flat, axis=-1))},
            {"chain": by_table["chain"], "draw": by_table["draw"], "cell": np.array(cells, object)},
        )
        return xr.DataTree.from_dict({"posterior": posterior})


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that ``save`` wrote. Nothing in the file is run, and PyMC is not imported.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved model, or comes from a newer release.
    """
    from ..output.model_file import named_damage, read_model  # xarray is slow to import

    model, draws = read_model(path)
    if model.get("estimator") not in _SAVED_CLASSES:
        raise ValueError(
            f"{path} holds a {model.get('estimator')}, which this release does not have."
        )
    with named_damage(path):
        return _rebuilt(model, draws)


def _rebuilt(model: dict[str, Any], draws: "xr.DataTree") -> Any:
    settings = {name: setting_from_json(value) for name, value in model["settings"].items()}
    estimator = getattr(brl_pymc, model["estimator"])(**settings)
    estimator.target_ = model["target"]
    if "classes" in model:
        estimator.classes_ = np.array(model["classes"], dtype=model["class_dtype"])
    estimator._input_names, estimator.n_features_in_ = model["inputs"], len(model["inputs"])
    if model["named_inputs"]:
        estimator.feature_names_in_ = np.array(model["inputs"], dtype=object)
    estimator.weighting_ = Weighting.from_dict(model["weighting"])
    estimator._restore(model["state"], draws)
    return estimator
