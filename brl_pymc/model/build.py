"""The PyMC model of a Bayesian rule list."""

import math
import warnings
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from ..data.labels import Labels, learn_labels
from ..data.limits import check_pool_size
from ..posterior.draws import Posterior, Training, describe_model, pool_of
from ..rules.antecedents import Antecedents
from . import distributions
from . import step as step  # importing it lets a bare pm.sample() find RuleListStep

_MOST_DEFAULT_SLOTS = 400

# A slot that no list reaches is constant, so its R-hat is 0/0. pm.sample and az.summary both
# compute it and warn of the division; the NaN that they get is left as it is.
warnings.filterwarnings(
    "ignore", "invalid value encountered in scalar divide", RuntimeWarning, r"arviz_stats\.base\."
)


def build_model(
    antecedents: Antecedents,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    expected_length: Any = 5.0,
    expected_cardinality: Any = 1.0,
    alpha: Any = 1.0,
    slots: int | None = None,
) -> pm.Model:
    """Build the model of Letham et al. (2015), for `pm.sample` to sample with `RuleListStep`.

    Its random variables are ``antecedents`` (pool indices in list order, padded with -1),
    ``theta`` (a row for each slot, and a last one for the default rule) and ``y``.
    Inside ``with pm.Model():`` they are added to that model, and the three prior parameters may
    be its random variables.

    Parameters
    ----------
    antecedents : Antecedents
        The pool.
    X, y
        A raw table and its labels.
    sample_weight : array-like, optional
        Whole numbers: how many equal rows each row stands for.
    expected_length : float or PyMC variable
        Lambda, the Poisson rate of the number of rules.
    expected_cardinality : float or PyMC variable
        Eta, the Poisson rate of the number of conditions in a rule.
    alpha : float, one for each class, or PyMC variable
        The Dirichlet prior of each rule's class probabilities.
    slots : int, optional
        Room for this many rules. It is no part of the prior: sampling fails if a list needs more.
    """
    labels = learn_labels(y, sample_weight)
    check_pool_size(len(antecedents), len(labels))
    stored = isinstance(X, Training)
    bits, n_rows = (X.bits, len(X.labels)) if stored else antecedents.bits_and_length(X)
    if n_rows != len(labels):
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(labels):,}.")
    if (labels.weights % 1).any():
        raise ValueError(
            "A rule list takes whole numbers as sample_weight: how many equal rows each row "
            "stands for. To favour a class, pass costs to decide() instead."
        )
    rates = {"expected_length": expected_length, "expected_cardinality": expected_cardinality}
    rates = {name: _checked(name, rate, ()) for name, rate in rates.items()}
    alpha = _checked("alpha", alpha, labels.classes.shape)
    if slots is None:
        slots = _default_slots(rates["expected_length"], labels)
    slots = max(min(slots, len(antecedents)), 1)

    model = pm.Model.get_context(error_if_none=False) or pm.Model()
    if model.name:
        raise ValueError(
            "build_model needs a model with no name, which would prefix its variables."
        )
    with model:
        model.add_coord("antecedent", antecedents.names)
        model.add_coord("outcome", labels.classes)
        model.add_coord("slot", range(slots))
        model.add_coord("rule", [*map(str, range(slots)), "default"])
        model.add_coord("row", length=n_rows)
        pm.Data("description", describe_model(antecedents, labels.name), dims="description_byte")
        matches = pm.Data("matches", bits.view(np.uint8), dims=("antecedent", "byte"), borrow=True)
        weights = pm.Data("weights", labels.weights, dims="row")

        rates = {name: _recorded(name, rate, None) for name, rate in rates.items()}
        rules = distributions.rule_list(antecedents.cardinalities, slots, *rates.values())
        model.register_rv(rules, "antecedents", dims=("slot",))
        ones = np.ones(len(labels.classes))
        # Were unused slots to follow a random alpha, their many rows would all but freeze it.
        is_random = isinstance(alpha, Variable)
        alpha = _recorded("alpha", alpha, "outcome")
        alpha = alpha * ones if is_random else alpha
        theta = distributions.consequents(rules, alpha, ones if is_random else alpha)
        model.register_rv(theta, "theta", dims=("rule", "outcome"), default_transform=None)
        observed = distributions.labels(rules, theta, matches, weights)
        model.register_rv(observed, "y", observed=labels.codes, dims=("row",))

        pm.Deterministic("length", pt.sum(rules >= 0))
        sizes = pt.as_tensor(np.append(antecedents.cardinalities, 0))
        pm.Deterministic("cardinalities", sizes[rules], dims="slot")
    return model


def rebuild_model(posterior: Posterior) -> pm.Model:
    """The model behind these draws; a random prior parameter is fixed at its posterior mean."""
    with pm.Model(model=None):
        return build_model(**model_arguments(posterior), slots=posterior.lists.shape[-1])


def model_arguments(posterior: Posterior) -> dict[str, Any]:
    """What `build_model` needs to state this posterior's problem again."""
    return {
        "antecedents": posterior.antecedents,
        "X": posterior.training,
        "y": posterior.labels,
        **posterior.prior,
    }


def set_rows(X: Any, model: pm.Model | None = None) -> None:
    """Put new rows in the model, for ``pm.sample_posterior_predictive(predictions=True)``.

    Like `pm.set_data`, this changes the model in place; it cannot then be fitted again.
    """
    model = pm.modelcontext(model)
    bits, n_rows = pool_of(model["description"].get_value()).bits_and_length(X)
    model.set_dim("row", n_rows)
    pm.set_data({"matches": bits.view(np.uint8), "weights": np.ones(n_rows)}, model=model)


def _checked(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    wanted = "a positive number" + (f", or one for each of the {shape[0]} classes" if shape else "")
    if isinstance(value, Variable):
        if value.type.ndim > len(shape):
            raise ValueError(f"{name} must be {wanted}, but it has {value.type.ndim} dimensions.")
        return value
    numbers = np.asarray(value)
    usable = numbers.dtype.kind in "iuf" and numbers.shape in ((), shape)
    if not (usable and np.all((numbers > 0) & np.isfinite(numbers))):
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
    return np.full(shape, numbers, np.float64)


def _recorded(name: str, value: Any, dim: str | None) -> Variable:
    """The parameter as a model variable of this name, so that it is stored with the draws."""
    if not isinstance(value, Variable):
        return pm.Data(name, value, dims=dim)
    if value.name == name:
        return value
    return pm.Deterministic(name, value, dims=dim if value.type.ndim else None)


def _default_slots(expected_length: Any, labels: Labels) -> int:
    """Well above what the prior asks for, and above the lengths that so many rows support."""
    rate = 15.0 if isinstance(expected_length, Variable) else float(expected_length)
    from_rows = min(math.sqrt(labels.weights.sum()) / 3, _MOST_DEFAULT_SLOTS)
    return math.ceil(rate + 8 * math.sqrt(rate) + 16 + from_rows)
