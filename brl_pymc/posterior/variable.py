"""The draws of one `BRL` variable in the result of `pm.sample`."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from ..data.table import as_grid, quoted
from ..rules.antecedents import Antecedents
from ..rules.conjunctions import basis_from_dict
from .draws import Posterior, Training
from .predictions import Ensemble

_PARTS = ("", "_conditions", "_values", "_length", "_fingerprint")
_MOST_ELEMENTS = 100  # of another variable, for it to be shown and judged with the list


@dataclass(frozen=True)
class Description:
    """A variable's conditions, and the names of its table's columns."""

    basis: Antecedents
    names: list[str]

    @classmethod
    def read(cls, encoded: np.ndarray) -> Self:
        plain = json.loads(encoded.tobytes())
        return cls(basis_from_dict(plain["antecedents"]), plain["names"])

    @cached_property
    def encoded(self) -> np.ndarray:
        text = json.dumps({"antecedents": self.basis.to_dict(), "names": self.names})
        return np.frombuffer(text.encode(), np.uint8)

    @cached_property
    def fingerprint(self) -> int:
        return zlib.crc32("\n".join(self.basis.names).encode())

    def bits(self, X: Any) -> tuple[np.ndarray, int]:
        return self.basis.bits_and_length(self.named(as_grid(X), self.names))

    @staticmethod
    def named(grid: Any, names: list[str]) -> pd.DataFrame:
        """A frame as it is; an array with these names for its columns."""
        if isinstance(grid, pd.DataFrame):
            return grid
        if grid.shape[1] != len(names):
            raise ValueError(f"X has {grid.shape[1]:,} columns, but the list's has {len(names):,}.")
        return pd.DataFrame(grid, columns=names).infer_objects()


class VariablePosterior(Posterior):
    """Its `theta` has one figure, the rule's value. It knows nothing of the model's outcome.

    Attributes
    ----------
    name : str
    information : float
        The mean curvature of a row's log likelihood in its value: one over the noise's variance.
    """

    def __init__(self, whole: Any, name: str) -> None:
        self.whole, self.name, self.is_pool = whole, name, False
        draws, constants = whole["posterior"], whole["constant_data"]
        self.description = Description.read(constants[f"{name}_description"].values)
        self.basis = self.description.basis
        self.conditions = draws[f"{name}_conditions"].values
        used, lists = self.conditions[..., 0] >= 0, np.full(self.conditions.shape[:-1], -1)
        self.members, lists[used] = np.unique(self.conditions[used], axis=0, return_inverse=True)
        self.lists, self.lengths = lists, used.sum(axis=-1)
        self.theta = draws[f"{name}_values"].values[..., None]

    def statistic(self, name: str) -> np.ndarray:
        return self.whole["sample_stats"][f"{self.name}_{name}"].values

    @cached_property
    def log_posterior(self) -> np.ndarray:  # type: ignore[override]
        return self.statistic("log_posterior")

    @cached_property
    def information(self) -> float:
        return float(self.statistic("information").mean())

    @property
    def classes(self) -> np.ndarray:  # type: ignore[override]
        raise ValueError(
            f"This is for the list of a classifier, and {self.name!r} is a BRL variable. Use "
            "fitted_list or posterior_values, and PyMC's and ArviZ's own checks for the outcome."
        )

    @cached_property
    def idata(self) -> xr.DataTree:  # type: ignore[override]
        """The model's other small variables, laid out as beside a classifier's list."""
        draws, lists = self.whole["posterior"].to_dataset(), variable_names(self.whole)
        parts = {f"{name}{suffix}" for name in lists for suffix in _PARTS}
        small = [n for n, v in draws.items() if n not in parts and v[0, 0].size <= _MOST_ELEMENTS]
        own = draws[small].assign(
            length=(("chain", "draw"), self.lengths), theta=(("slot", "rule"), np.empty((0, 0)))
        )
        return xr.DataTree.from_dict({"posterior": own, "constant_data": xr.Dataset()})

    @cached_property
    def _description(self) -> dict[str, Any]:
        return {"target": self.name}

    @property
    def has_rows(self) -> bool:
        return True

    @cached_property
    def training(self) -> Training:
        constants = self.whole["constant_data"]
        bits = np.ascontiguousarray(constants[f"{self.name}_matches"].values, np.uint64)
        n_rows = int(constants[f"{self.name}_rows"].item())
        return Training(bits, np.zeros(n_rows, np.int64), np.ones(n_rows))


def variable_names(idata: Any) -> list[str]:
    """Those of the `BRL` variables whose lists are in a result."""
    if not {"posterior", "constant_data"} <= set(idata.children):
        return []
    names = [n.removesuffix("_description") for n in idata["constant_data"].data_vars]
    return [n for n in names if {f"{n}_conditions", f"{n}_values"} <= set(idata["posterior"])]


def choose_name(names: list[str], wanted: str | None) -> str:
    """The name that is wanted, with or without its submodel's; or else the only one."""
    if not names:
        raise ValueError(
            "There are no draws of a BRL variable here. With var_names, pm.sample must keep its "
            "_conditions, _values and _fingerprint."
        )
    found = [name for name in names if wanted is None or name.endswith(f"::{wanted}")]
    found = [wanted] if wanted is not None and wanted in names else found
    if len(found) != 1:
        raise ValueError(f"var_name must be one of {quoted(names)}, not {wanted!r}.")
    return found[0]


def select_variable(idata: Any, var_name: str | None = None) -> VariablePosterior:
    """One `BRL` variable's draws, to give to any function in place of a result that has several.

    Parameters
    ----------
    idata : the result of ``pm.sample``
    var_name : str, optional
    """
    names = variable_names(idata) if isinstance(idata, xr.DataTree) else []
    return VariablePosterior(idata, choose_name(names, var_name))


def posterior_values(idata: Any, X: Any, var_name: str | None = None) -> xr.DataArray:
    """Every draw of a `BRL` variable on any rows. It needs neither the model nor PyMC.

    Parameters
    ----------
    idata : the result of ``pm.sample``
    X : DataFrame or array
    var_name : str, optional
        Which variable, if the model has several.

    Returns
    -------
    xarray.DataArray (chain, draw, row)
    """
    given = isinstance(idata, VariablePosterior)
    posterior = idata if given else select_variable(idata, var_name)
    ensemble = Ensemble.of(posterior, most=posterior.lengths.size)
    table = Description.named(as_grid(X), posterior.description.names)
    bits, n_rows = ensemble.antecedents.bits_and_length(table)
    values = np.empty((posterior.lengths.size, n_rows))
    for rows, draws in ensemble.blocks(bits, n_rows):
        values[:, rows] = draws[..., 0]
    draws = posterior.whole["posterior"]
    return xr.DataArray(
        values.reshape(*posterior.lengths.shape, n_rows),
        {"chain": draws["chain"].values, "draw": draws["draw"].values},
        ("chain", "draw", "row"),
        posterior.name,
    )
