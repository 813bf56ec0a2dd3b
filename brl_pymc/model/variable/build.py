"""`BRL`, and new rows for it."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors

from ...data.labels import Labels
from ...data.limits import check_pool_size
from ...data.parameters import check_whole
from ...data.table import as_grid, column_names, training_data
from ...posterior.variable import (
    Description,
    choose_name,
    named_table,
    names_among,
    select_variable,
)
from ...rules.conjunctions import MOST_MEMBERS, Conjunctions
from ...rules.mining import mine_antecedents
from ...rules.prior import MEAN_LENGTH, Priors
from ..recognise import current_value, is_random
from . import step as step  # importing it lets a bare pm.sample() find BRLStep
from .distributions import constant_fingerprint, random_list, random_mu, random_sigma, random_values
from .rows import RowValues, bits_of_tensor

MAX_RULES = 50


def BRL(
    name: str,
    X: Any,
    *,
    mu: Any = None,
    sigma: Any = None,
    expected_length: float | None = None,
    expected_cardinality: float = 1.0,
    max_rules: int = MAX_RULES,
    max_cardinality: int = MOST_MEMBERS,
    cut_points: Mapping[str, Iterable[Any]] | None = None,
    extra_antecedents: Iterable[str] | None = None,
    include: Iterable[str] = (),
    antecedents: Any = None,
    dims: Any = None,
) -> Any:
    """A value for each row of `X`: that of the first rule of a random list that matches the row.

    The list has the classifier's prior over all conjunctions, and the rules' values are
    Normal(mu, sigma). Use the result anywhere in a model; `pm.sample` picks `BRLStep` for it.

    Parameters
    ----------
    name : str
        The trace also gets ``<name>_conditions``, ``_values``, ``_length``, ``_mu``, ``_sigma``
        and ``_fingerprint``.
    X : DataFrame, array or ``pm.Data``
        A raw table. The columns of ``pm.Data`` are named by the coords of its second dimension.
    mu, sigma : float or PyMC variable, optional
        By default each has a heavy-tailed prior, around 0 and 1, that reaches any scale.
    expected_length : float, optional
        The Poisson rate of the number of rules. By default it has a hyperprior.
    expected_cardinality : float
        The Poisson rate of the number of conditions in a rule.
    max_rules, max_cardinality : int
        The prior allows no more rules, and no more conditions in a rule.
    cut_points, extra_antecedents
        As for `mine_antecedents`.
    include : list of str
        Columns to use even though they look like identifiers or free text.
    antecedents : result of ``pm.sample`` or of `mine_antecedents`, optional
        Take the conditions from this, and do not make them from `X`. With saved draws, `X` may be
        the new rows to predict.
    dims : str, optional
        The dimension of the rows.
    """
    model = pm.modelcontext(None)
    check_whole("max_rules", max_rules, 1)
    rate = MEAN_LENGTH if expected_length is None else expected_length
    priors = Priors(
        _number("expected_length", rate),
        _number("expected_cardinality", expected_cardinality),
        np.empty(0),
        random_length=expected_length is None,
    )
    mu, sigma = _parameter("mu", mu, -math.inf), _parameter("sigma", sigma, 0)
    grid, names = _read(X, model)
    if isinstance(antecedents, xr.DataTree):
        saved = select_variable(antecedents, model.name_for(name)).description
        basis, names = saved.basis, saved.names
    elif antecedents is None:
        options = {"cut_points": cut_points, "extra_antecedents": extra_antecedents}
        basis = _conditions(grid, names, include, max_cardinality=max_cardinality, **options)
    elif isinstance(antecedents, Conjunctions):
        basis = antecedents
    else:
        raise ValueError(
            "antecedents must be a result of pm.sample, or of mine_antecedents with pool='all'."
        )
    description = Description(basis, names, None if expected_length is None else float(rate))
    bits, n_rows = description.bits(grid)
    check_pool_size(len(basis), n_rows)
    dims = (dims,) if isinstance(dims, str) else dims
    _check_dims(model, dims, n_rows)

    stored = pm.Data(f"{name}_description", description.encoded)
    matches: Any = pm.Data(f"{name}_matches", bits, borrow=True)
    size: Any = pm.Data(f"{name}_rows", np.array(n_rows, np.int32))
    if isinstance(X, Variable):
        table = pt.as_tensor(X)
        matches = bits_of_tensor(description.fingerprint, stored, table, len(basis))
        size = table.shape[0]
    rules = random_list(basis, bits, n_rows, priors, max_rules)
    mu = _register(model, random_mu(), f"{name}_mu") if mu is None else mu
    sigma = _register(model, random_sigma(), f"{name}_sigma") if sigma is None else sigma
    conditions = _register(model, rules, f"{name}_conditions")
    values = _register(model, random_values(conditions, mu, sigma), f"{name}_values")
    drawn = _register(model, constant_fingerprint(description.fingerprint), f"{name}_fingerprint")
    pm.Deterministic(f"{name}_length", pt.sum(conditions[:, 0] >= 0))
    rows = RowValues()(values, conditions, matches, size, pt.eq(drawn, description.fingerprint))
    return pm.Deterministic(name, rows, dims=dims)


def set_variable_rows(X: Any, model: pm.Model, var_name: str | None) -> None:
    """Put new rows in one of the model's `BRL` variables, or in all."""
    names = variable_names(model)
    if var_name is not None:
        names = [choose_name(names, var_name)]
    grid = as_grid(X)
    read = {name: Description.read(model[f"{name}_description"].get_value()) for name in names}
    if isinstance(grid, np.ndarray) and len({each.fingerprint for each in read.values()}) > 1:
        raise ValueError(f"An array does not say whose rows it holds: give var_name, of {names}.")
    found = {name: description.bits(grid)[0] for name, description in read.items()}
    for name in names:
        if model[f"{name}_matches"] not in ancestors([model[name]]):
            raise ValueError(f"The table of {name!r} is pm.Data, so change it with pm.set_data.")
    for name, bits in found.items():
        for dim in filter(None, model.named_vars_to_dims.get(name, ())):
            length = model.dim_lengths[dim]
            if isinstance(length, SharedVariable) and length.get_value() != len(grid):
                labels = None if model.coords.get(dim) is None else range(len(grid))
                model.set_dim(dim, len(grid), labels)
        model[f"{name}_matches"].set_value(bits)
        model[f"{name}_rows"].set_value(len(grid))


def variable_names(model: pm.Model) -> list[str]:
    return names_among([data.name for data in model.data_vars])


def _read(X: Any, model: pm.Model) -> tuple[Any, list[str]]:
    """The table as it is now, and the names of its columns."""
    if not isinstance(X, Variable):
        grid = as_grid(X)
        return grid, column_names(grid)
    if is_random([X], model):
        raise ValueError("X must be data, but it depends on a random variable of the model.")
    grid = as_grid(current_value(X))
    labels = model.coords.get(model.named_vars_to_dims.get(X.name, (None, None))[1])
    return grid, column_names(grid) if labels is None else [*map(str, labels)]


def _conditions(grid: Any, names: list[str], include: Any, **options: Any) -> Conjunctions:
    n_rows = len(grid)
    unlabelled = Labels("", np.zeros(1), np.zeros(n_rows, np.int64), np.ones(n_rows))
    table, _ = training_data(named_table(grid, names), unlabelled, include=include)
    basis = mine_antecedents(table, unlabelled, pool="all", **options)
    if not isinstance(basis, Conjunctions):
        raise ValueError("No column of X tells its rows apart, so there is nothing for a list.")
    return basis


def _register(model: pm.Model, variable: Any, name: str) -> Any:
    return model.register_rv(variable, name, default_transform=None)


def _check_dims(model: pm.Model, dims: Any, n_rows: int) -> None:
    if dims is None:
        return
    if len(dims) != 1:
        raise ValueError(f"BRL has one dimension, the rows, but dims is {dims!r}.")
    if dims[0] not in model.dim_lengths:
        model.add_coord(dims[0], length=n_rows)
    if (length := current_value(model.dim_lengths[dims[0]])) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but the dimension {dims[0]!r} has {length:,}.")


def _parameter(name: str, value: Any, above: float) -> Any:
    if isinstance(value, Variable) and value.type.ndim == 0:
        return value
    return None if value is None else _number(name, value, above)


def _number(name: str, value: Any, above: float = 0) -> np.float64:
    if not (isinstance(value, int | float | np.number) and above < value < math.inf):
        raise ValueError(f"{name} must be one {'positive ' * (above == 0)}number, not {value!r}.")
    return np.float64(value)
