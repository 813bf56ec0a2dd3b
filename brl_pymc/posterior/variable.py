"""The draws of one `BRL` variable in the result of `pm.sample`."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from ..data.cells import quoted
from ..data.labels import Labels
from ..data.table import as_grid
from ..rules.conjunctions import Conjunctions, basis_from_dict
from ..rules.prior import MEAN_LENGTH, Around
from .draws import Posterior, Training, as_posterior
from .predictions import Ensemble

# What the step records for each variable, under the variable's name.
STATISTICS = ("log_posterior", "information", "proposals", "list_acceptance", "values_acceptance")
_PARTS = ("", "_conditions", "_values", "_length", "_fingerprint")
_MOST_ELEMENTS = 100  # of another variable, for it to be shown and judged with the list


@dataclass(frozen=True)
class Description:
    """A variable's conditions, the names of its table's columns, and its prior's lambda."""

    basis: Conjunctions
    names: list[str]
    expected_length: float | None

    @classmethod
    def read(cls, encoded: np.ndarray) -> Self:
        plain = json.loads(encoded.tobytes())
        return cls(**plain | {"basis": basis_from_dict(plain["basis"])})

    @property
    def encoded(self) -> np.ndarray:
        """As bytes of JSON, the one form that PyMC data can carry."""
        text = json.dumps(vars(self) | {"basis": self.basis.to_dict()})
        return np.frombuffer(text.encode(), np.uint8)

    @property
    def fingerprint(self) -> int:
        return zlib.crc32("\n".join(self.basis.names).encode())

    def bits(self, X: Any) -> tuple[np.ndarray, int]:
        return self.basis.bits_and_length(named_table(X, self.names))


def named_table(X: Any, names: list[str]) -> pd.DataFrame:
    """A frame as it is; an array with these names for its columns."""
    if isinstance(grid := as_grid(X), pd.DataFrame):
        return grid
    if grid.shape[1] != len(names):
        raise ValueError(f"X has {grid.shape[1]:,} columns, but the list's has {len(names):,}.")
    return pd.DataFrame(grid, columns=names).infer_objects()


class VariablePosterior(Posterior):
    """Its `theta` has one figure, the rule's value. It knows nothing of the model's outcome.

    Attributes
    ----------
    name : str
    whole : xarray.DataTree
        The result of ``pm.sample``.
    """

    has_outcome, family = False, None

    def __init__(self, whole: Any, name: str) -> None:
        self.whole, self.name, self.is_pool = whole, name, False
        draws, constants = whole["posterior"], whole["constant_data"]
        self.description = Description.read(constants[f"{name}_description"].values)
        self.basis = self.description.basis
        self.theta = draws[f"{name}_values"].values[..., None]
        conditions = (draws if f"{name}_conditions" in draws else constants)[f"{name}_conditions"]
        conditions = np.broadcast_to(conditions, self.theta.shape[:2] + conditions.shape[-2:])
        used, lists = conditions[..., 0] >= 0, np.full(conditions.shape[:-1], -1)
        self.members, lists[used] = np.unique(conditions[used], axis=0, return_inverse=True)
        self.lists, self.lengths = lists, used.sum(axis=-1)

    @cached_property
    def idata(self) -> xr.DataTree:
        """The step's statistics and the model's other small variables, as a classifier has them."""
        draws, lists = self.whole["posterior"].to_dataset(), variable_names(self.whole)
        parts = {f"{name}{suffix}" for name in lists for suffix in _PARTS}
        small = [n for n, v in draws.items() if n not in parts and v[0, 0].size <= _MOST_ELEMENTS]
        own = draws[small].assign(
            length=(("chain", "draw"), self.lengths), theta=(("slot", "rule"), np.empty((0, 0)))
        )
        every = self.whole["sample_stats"].to_dataset()
        stats = xr.Dataset({name: every[f"{self.name}_{name}"] for name in STATISTICS})
        one = xr.ones_like(stats["proposals"])
        untempered = {"temperatures": one, "lowest_swap_rate": one, "round_trips": 0 * one}
        stats = stats.assign(untempered | {"best_log_posterior": stats["log_posterior"]})
        for move in "list", "values":
            stats[f"{move}_tried"], stats[f"{move}_accepted"] = one, stats[f"{move}_acceptance"]
        groups = {name: group.to_dataset() for name, group in self.whole.children.items()}
        return xr.DataTree.from_dict(groups | {"posterior": own, "sample_stats": stats})

    @cached_property
    def log_posterior(self) -> np.ndarray:  # type: ignore[override]
        return np.asarray(self.idata["sample_stats"]["log_posterior"])

    @property
    def noise(self) -> float:
        """How far a value must move to change a typical row's outcome by one standard deviation."""
        return max(float(self.idata["sample_stats"]["information"].mean()), 1e-300) ** -0.5

    @property
    def predictions(self) -> np.ndarray:
        return self.theta / (2 * self.noise)  # an even chance has a standard deviation of 1/2

    @property
    def labels(self) -> Labels:
        return Labels(self.name, np.zeros(1), *self.training[1:])

    def other_traces(self) -> list[np.ndarray]:
        draws = self.idata["posterior"].to_dataset().drop_vars(["length", "theta"])
        flat = (each.values.reshape(*self.lengths.shape, -1) for each in draws.values())
        return [trace.astype(float) for each in flat for trace in np.moveaxis(each, 2, 0)]

    @property
    def prior_settings(self) -> dict[str, Any]:
        return {"expected_length": self.description.expected_length or Around(MEAN_LENGTH)}

    def is_random(self, parameter: str) -> bool:
        return False

    @cached_property
    def _description(self) -> dict[str, Any]:
        return {"target": self.name}

    @property
    def has_rows(self) -> bool:
        return True

    @property
    def row_counts(self) -> None:
        return None

    @cached_property
    def training(self) -> Training:
        constants = self.whole["constant_data"]
        bits = np.ascontiguousarray(constants[f"{self.name}_matches"].values, np.uint64)
        n_rows = int(constants[f"{self.name}_rows"].item())
        return Training(bits, np.zeros(n_rows, np.int64), np.ones(n_rows))


def variable_names(idata: Any) -> list[str]:
    """Those of the `BRL` variables that were in the model of a result."""
    if not (isinstance(idata, xr.DataTree) and "constant_data" in idata.children):
        return []
    return names_among([*map(str, idata["constant_data"].data_vars)])


def names_among(names: list[str]) -> list[str]:
    """Those of the `BRL` variables whose data have some of these names."""
    stems = [name.removesuffix("_description") for name in names]
    return [stem for stem in stems if f"{stem}_matches" in names]


def choose_name(names: list[str], wanted: str | None) -> str:
    """The name that is wanted, with or without its submodel's; or else the only one."""
    if not names:
        raise ValueError("There is no BRL variable here.")
    if wanted is None and len(names) > 1:
        raise ValueError(
            f"There are several BRL variables, {quoted(names)}; choose one, as in "
            f"select_variable(idata, {names[0]!r})."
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
    if isinstance(idata, VariablePosterior):
        idata, var_name = idata.whole, var_name or idata.name
    name = choose_name(variable_names(idata), var_name)
    needed = sorted({f"{name}_conditions", f"{name}_values"} - set(idata["constant_data"]))
    drawn = set(idata["posterior"]) if "posterior" in idata.children else set()
    if f"{name}_values" not in drawn or not drawn.issuperset(needed):
        raise ValueError(
            f"The posterior lacks {name}_conditions or {name}_values. They must be "
            "sampled, and kept if pm.sample is given var_names."
        )
    return VariablePosterior(idata, name)


def any_posterior(source: Any) -> Posterior:
    """`as_posterior`, for what needs no outcome and so can also read a `BRL` variable."""
    if isinstance(source, Posterior):
        return source
    return select_variable(source) if variable_names(source) else as_posterior(source)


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
    posterior = select_variable(idata, var_name)
    ensemble = Ensemble.of(posterior, most=posterior.lengths.size)
    bits, n_rows = ensemble.antecedents.bits_and_length(named_table(X, posterior.description.names))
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
