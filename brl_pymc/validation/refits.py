"""Fitting models again on some of the rows, as joblib tasks."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ..data.unfamiliar import allow_unfamiliar_rows
from .fitted import FittedModel, SelectsColumns, list_of
from .rows import Rows
from .splits import Split


@dataclass(frozen=True, eq=False)
class Task:
    """One fit.

    Attributes
    ----------
    estimator
    split : Split, optional
        Without one it learns from all the rows, and the fitted model is kept.
    is_reference : bool
        A reference model knows no prevalence, so it gets the weights that the scores use.
    rules : list of str, optional
        The user's own rules, which take the place of the fitted ones.
    """

    estimator: Any
    split: Split | None = None
    is_reference: bool = False
    rules: list[str] | None = None


@dataclass(frozen=True, eq=False)
class Refit:
    """What is kept of a fit: its predictions of all the rows, or else the error that stopped it."""

    predicted: np.ndarray | None = None
    error: Exception | None = None
    warnings: list[Warning] = field(default_factory=list)
    columns: list[str] | None = None
    rules: Any = None
    converged: bool | None = None
    model: Any = None


def run_refits(tasks: Iterable[Task], rows: Rows, n_jobs: int | None) -> Iterator[Refit]:
    """The tasks' results in order. A fit that fails does not stop the others."""
    alone = effective_n_jobs(n_jobs) == 1
    jobs = (delayed(_refit)(task, rows, alone) for task in tasks)
    return Parallel(n_jobs, return_as="generator", batch_size=1, pre_dispatch="8*n_jobs")(jobs)


def _refit(task: Task, rows: Rows, alone: bool) -> Refit:
    with warnings.catch_warnings(record=True) as raised, allow_unfamiliar_rows():
        warnings.simplefilter("always", UserWarning)
        try:
            model = _fit(task, rows, alone)
            of_fit = [each.message for each in raised if isinstance(each.message, Warning)]
            predicted = rows.outcome.predict(model, rows.grid)
        except Exception as error:
            return Refit(error=error)
    convergence = model.convergence if isinstance(model, FittedModel) else None
    return Refit(
        predicted,
        None,
        of_fit,
        model.columns_used_ if isinstance(model, SelectsColumns) else None,
        list_of(model),
        None if convergence is None else convergence.converged,
        model if task.split is None else None,
    )


def _fit(task: Task, rows: Rows, alone: bool) -> Any:
    model = clone(task.estimator)
    own = model.get_params(deep=False)
    train = rows if task.split is None else rows.take(task.split.train)
    weights, groups, weight_type = train.weights, train.sampling.groups, rows.sampling.weight_type
    if task.is_reference:
        weights, weight_type = train.sampling.weights, "sampling"
        if groups is None and task.split is not None and len(set(task.split.train)) < len(train):
            groups = task.split.train  # so that its own folds keep the copies of a row together
    elif task.split is not None and task.split.groups is not None:
        groups = task.split.groups

    # What the weights mean is decided once, on all the rows.
    settings: dict[str, Any] = {} if (weights == 1).all() else {"weight_type": weight_type}
    if task.split is not None:
        settings["progressbar"] = False
    if not alone and own.get("n_jobs") is None:
        settings["n_jobs"] = 1  # the refits already fill the cores
    model.set_params(**{name: value for name, value in settings.items() if name in own})

    arguments = train.outcome.fit_arguments()
    if "weight_type" in settings:
        arguments["sample_weight"] = weights
    if groups is not None and has_fit_parameter(model, "groups"):
        arguments["groups"] = groups
    model.fit(train.grid, arguments.pop("y"), **arguments)
    return model if task.rules is None else model.with_rules(task.rules)
