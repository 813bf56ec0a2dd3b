"""The PyMC model of a Bayesian rule list."""

import math
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from ..data.grouped import rounded_weights
from ..data.labels import Labels, known_labels, learn_labels
from ..data.limits import check_pool_size
from ..data.responses import Response, read_exposure, read_response
from ..families import FAMILIES, Family, second_name
from ..posterior.draws import Posterior, Training, describe_model, pool_of
from ..rules.antecedents import Antecedents
from ..rules.conjunctions import Conjunctions
from ..rules.prior import CENTRES, MEAN_LENGTH, MEDIAN_TOTAL_ALPHA, Around
from ..sampler.codes import SHIFTS
from . import distributions, family_distributions
from . import step as step  # importing it lets a bare pm.sample() find RuleListStep
from .list_priors import rule_list
from .variable.build import set_variable_rows, variable_names

_MOST_DEFAULT_SLOTS = 400


def build_model(
    antecedents: Antecedents,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    expected_length: Any = "auto",
    expected_cardinality: Any = 1.0,
    alpha: Any = "auto",
    slots: int | None = None,
    family: Any = None,
    exposure: Any = None,
) -> pm.Model:
    """Build the model of a rule list, for `pm.sample` to sample with `RuleListStep`.

    Its random variables are the list, ``theta`` (a row for each slot, and a last one for the
    default rule), ``y``, and ``alpha`` if that has its hyperprior. The list is ``antecedents`` for
    a fixed pool, and ``conditions`` (slot, place) over all conjunctions; both are padded with -1.
    Inside ``with pm.Model():`` they are added to that model, and the three prior parameters may
    be its random variables.

    Parameters
    ----------
    antecedents : Antecedents
        From `mine_antecedents`, or a pool of your own.
    X, y
        A raw table and its labels.
    sample_weight : array-like, optional
        How many equal rows each row stands for.
    expected_length : float, PyMC variable, None or "auto"
        Lambda, the Poisson rate of the number of rules. None gives it a hyperprior. "auto" is that
        over all conjunctions, and 5 for a fixed pool.
    expected_cardinality : float or PyMC variable
        Eta, the Poisson rate of the number of conditions in a rule.
    alpha : float, one for each class, PyMC variable, None or "auto"
        The Dirichlet prior of each rule's class probabilities. None gives it a hyperprior. "auto"
        is that over all conjunctions, and 1 for a fixed pool.
    slots : int, optional
        Room for this many rules. It is no part of the prior: sampling fails if a list needs more.
    family : {"normal", "poisson", "survival"}, optional
        For an outcome that has no classes. The parameters that its rules share are ``shared``,
        which stands in place of ``alpha``.
    exposure : array-like, optional
        Of each count, for "poisson".
    """
    if family is None:
        if exposure is not None or isinstance(y, Response):
            raise ValueError("Only counts have an exposure; give family='poisson' too.")
        labels = learn_labels(y, sample_weight)
    else:
        labels = read_response(getattr(family, "name", family), y, exposure, sample_weight)
        family = FAMILIES[family].learn(labels) if isinstance(family, str) else family
    check_pool_size(len(antecedents), len(labels))
    stored = isinstance(X, Training)
    bits, n_rows = (X.bits, len(X.labels)) if stored else antecedents.bits_and_length(X)
    if n_rows != len(labels):
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(labels):,}.")
    if family is not None and not (isinstance(alpha, str) and alpha == "auto"):
        raise ValueError("alpha is the prior of class probabilities, so a family takes none.")
    joins, n_classes = isinstance(antecedents, Conjunctions), len(labels.classes)
    length_rate = _setting(expected_length, Around(MEAN_LENGTH), None if joins else 5.0)
    alpha = _setting(alpha, Around(MEDIAN_TOTAL_ALPHA / n_classes), None if joins else 1.0)
    length_rate = _checked("expected_length", length_rate, ())
    cardinality_rate = _checked("expected_cardinality", expected_cardinality, ())
    alpha = _checked("alpha", alpha, (n_classes,))
    slots = _default_slots(length_rate, labels) if slots is None else slots
    slots = max(slots if joins else min(slots, len(antecedents)), 1)

    model = pm.Model.get_context(error_if_none=False) or pm.Model()
    if model.name:
        raise ValueError(
            "build_model needs a model with no name, which would prefix its variables."
        )
    with model:
        member = "condition" if joins else "antecedent"
        model.add_coord(member, antecedents.names)
        model.add_coord("slot", range(slots))
        model.add_coord("rule", [*map(str, range(slots)), "default"])
        model.add_coord("row", length=n_rows)
        description = describe_model(antecedents, labels.name, labels.weighting, family)
        pm.Data("description", description, dims="description_byte")
        for name, values in {"row_counts": labels.row_counts, "groups": labels.groups}.items():
            if values is not None:
                pm.Data(name, values, dims="training_row")  # set_rows leaves these as they are
        matches = pm.Data("matches", bits.view(np.uint8), dims=(member, "byte"), borrow=True)
        counted = rounded_weights(labels.weights)
        weights = pm.Data("weights", counted, dims="row")

        rates = [
            _recorded("expected_length", length_rate, None),
            _recorded("expected_cardinality", cardinality_rate, None),
        ]
        rules = rule_list(antecedents, bits, counted, slots, rates, isinstance(length_rate, Around))
        members = _register_list(model, rules, antecedents)
        if isinstance(labels, Response):
            _register_response(model, family, labels, members, [matches, weights])
        else:
            _register_labels(model, alpha, labels, members, [matches, weights])
    return model


def _register_labels(model: pm.Model, alpha: Any, labels: Labels, members: Any, rows: Any) -> None:
    model.add_coord("outcome", labels.classes)
    codes = pm.Data("labels", labels.codes, dims="row")
    theta = distributions.consequents(members, *_alphas(model, alpha, len(labels.classes)))
    model.register_rv(theta, "theta", dims=("rule", "outcome"), default_transform=None)
    observed = distributions.labels(members, theta, *rows)
    model.register_rv(observed, "y", observed=codes, dims=("row",))


def _register_response(
    model: pm.Model, family: Family, response: Response, members: Any, rows: Any
) -> None:
    model.add_coord("outcome", family.parameters)
    model.add_coord("shared_parameter", [*family.hyperprior()])
    first = pm.Data("values", response.values[:, 0].copy(), dims="row")
    second = pm.Data(second_name(family), response.values[:, 1].copy(), dims="row")
    shared = family_distributions.shared_parameters(family)
    model.register_rv(shared, "shared", dims=("shared_parameter",), default_transform=None)
    theta = family_distributions.rule_parameters(family, shared, len(model.coords["slot"]))
    model.register_rv(theta, "theta", dims=("rule", "outcome"), default_transform=None)
    observed = family_distributions.response(family, members, theta, *rows, shared, second)
    model.register_rv(observed, "y", observed=first, dims=("row",))


def _register_list(model: pm.Model, rules: Any, basis: Antecedents) -> Any:
    """Add the list and what follows from it. Returns its rules' members (slot, place)."""
    if isinstance(basis, Conjunctions):
        model.add_coord("place", range(basis.max_cardinality))
        members = model.register_rv(rules, "conditions", dims=("slot", "place"))
        fields = 2 ** np.array(SHIFTS[: basis.max_cardinality])
        pm.Deterministic("antecedents", ((members + 1) * fields).sum(axis=1) - 1, dims="slot")
    else:
        members = pt.expand_dims(model.register_rv(rules, "antecedents", dims=("slot",)), 1)
    pm.Deterministic("length", pt.sum(members[:, 0] >= 0))
    sizes = pt.as_tensor(np.append(basis.cardinalities, 0))
    pm.Deterministic("cardinalities", sizes[members].sum(axis=1), dims="slot")
    return members


def _alphas(model: pm.Model, alpha: Any, n_classes: int) -> tuple[Any, Any]:
    """The alpha of used slots, and of unused ones, whose many rows would freeze a random one."""
    recorded: Any = _recorded("alpha", alpha, "outcome")
    ones = np.ones(n_classes)
    if isinstance(alpha, Around):
        random = distributions.random_alpha(recorded, n_classes)
        return model.register_rv(random, "alpha", dims=("outcome",), default_transform=None), ones
    return (recorded * ones, ones) if isinstance(alpha, Variable) else (recorded, recorded)


def rebuild_model(posterior: Posterior) -> pm.Model:
    """The model behind these draws; a user's own hyperprior is fixed at its posterior mean."""
    with pm.Model(model=None):
        return build_model(**model_arguments(posterior), slots=posterior.lists.shape[-1])


def model_arguments(posterior: Posterior) -> dict[str, Any]:
    """What `build_model` needs to state this posterior's problem again."""
    return {
        "antecedents": posterior.basis,
        "X": posterior.training,
        "y": posterior.labels,
        **posterior.prior_settings,
        "family": posterior.family,
    }


def set_rows(
    X: Any,
    model: pm.Model | None = None,
    *,
    y: Any = None,
    exposure: Any = None,
    var_name: str | None = None,
) -> None:
    """Put new rows in the model, for ``pm.sample_posterior_predictive(predictions=True)``.

    Like `pm.set_data`, this changes the model in place. Give their labels `y` too for
    ``pm.compute_log_likelihood``, which fails without them.

    In a model with `BRL` variables it sets the rows of all, or of `var_name`. The outcome and
    other data are then your own, for `pm.set_data`.
    """
    model = pm.modelcontext(model)
    if variable_names(model):
        if y is not None or exposure is not None:
            raise ValueError("A BRL variable has no outcome of its own; set it with pm.set_data.")
        set_variable_rows(X, model, var_name)
        return
    bits, n_rows = pool_of(model["description"].get_value()).bits_and_length(X)
    if (family := getattr(model["y"].owner.op, "family", None)) is None:
        classes = np.array(model.coords["outcome"])
        codes = np.full(n_rows, -1) if y is None else known_labels("y", classes, n_rows, y).codes
        outcomes = {"labels": codes}
    else:
        first, second = np.full(n_rows, np.nan), read_exposure(exposure, n_rows)
        if y is not None:
            first, second = read_response(family.name, y, exposure).values.T.copy()
        if len(first) != n_rows:
            raise ValueError(f"X has {n_rows:,} rows, but y has {len(first):,}.")
        outcomes = {"values": first, second_name(family): second}
    model.set_dim("row", n_rows)
    pm.set_data({"matches": bits.view(np.uint8), "weights": np.ones(n_rows), **outcomes}, model)


def _setting(value: Any, hyperprior: Around, auto: Any) -> Any:
    value = auto if isinstance(value, str) and value == "auto" else value
    return hyperprior if value is None else value


def _checked(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    if isinstance(value, Around):
        return Around(_checked(name, value.centre, shape))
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
    if isinstance(value, Around):
        return pm.Data(CENTRES[name], value.centre, dims=dim)
    if not isinstance(value, Variable):
        return pm.Data(name, value, dims=dim)
    if value.name == name:
        return value
    return pm.Deterministic(name, value, dims=dim if value.type.ndim else None)


def _default_slots(expected_length: Any, labels: Labels) -> int:
    """Well above what the prior asks for, and above the lengths that so many rows support."""
    rate = 15.0 if isinstance(expected_length, Variable | Around) else float(expected_length)
    from_rows = min(math.sqrt(labels.weights.sum()) / 3, _MOST_DEFAULT_SLOTS)
    return math.ceil(rate + 8 * math.sqrt(rate) + 16 + from_rows)
