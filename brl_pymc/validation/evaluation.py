"""Scoring a fitted model on rows that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.table import Table, filled
from ..data.unfamiliar import allow_unfamiliar_rows
from .breakdown import by_prediction, by_rule, by_subgroup
from .fitted import FittedModel, list_of
from .kinds import read_outcome
from .misses import largest_misses
from .results import Evaluation, recorded
from .rows import Rows
from .scores import score_table
from .shift import column_shift


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    by: Any = None,
    weight_type: str = "auto",
    **options: Any,
) -> Evaluation:
    """Score a fitted model on held-out or external rows, as it would predict them in use.

    Parameters
    ----------
    model : any fitted model of this package, or a scikit-learn classifier or regressor
    X, y
        The rows and their outcomes.
    sample_weight, groups, weight_type : optional
        As for a fit. Weights change the scores; the intervals count independent rows.
    by : str, list of str, Series, dict or DataFrame, optional
        Subgroups to score apart: names of columns of `X`, or columns of their own. A number with
        many values is cut at its quartiles.
    **options
        For classes: ``threshold``, the risk from which a row is positive, or ``costs`` or
        ``utilities`` as for ``decide``; ``pos_label``, the event, by default the model's; and
        ``prevalence``, its true share if these rows have another. For counts: ``exposure``. For
        survival times: ``horizon``, by default the model's, and ``threshold``.

    Returns
    -------
    Evaluation
    """
    check_is_fitted(model)
    outcome = read_outcome(model, y, options, fitted=True)
    rows = Rows.read(X, outcome, sample_weight, groups, weight_type, by)
    outcome, sampling = rows.outcome, rows.sampling
    evidence, weighting = outcome.weighting(sampling)
    notes, rules = outcome.notes(), None
    with allow_unfamiliar_rows():  # how a model does on such rows is the very question
        predicted = outcome.predict(model, rows.grid)
        table, trained = Table((), (), len(rows)), weighting
        if isinstance(model, FittedModel):
            table = model.encode_rows(rows.grid, model.input_columns_, keep_gaps=True)
            trained = model.weighting_
        if (printed := list_of(model)) is not None:
            read = filled(model.encode_rows(rows.grid, printed.columns, keep_gaps=True))
            rules = by_rule(rows, printed, printed.decision_rule(read))
    sizes = sampling.counts if sampling.groups is None else evidence  # as a fit summarises them
    shift = column_shift(table, sizes, weighting.effective_rows, trained.effective_rows)
    is_apparent = trained.rows == weighting.rows and _is_unmoved(shift)
    if trained.class_factors and not weighting.class_factors and trained.groups is None:
        notes.append(
            "The fit had weights or a stated prevalence, and these rows have none. If they were "
            "sampled as the training rows were, give the same here."
        )
    metrics = score_table(outcome.estimates(predicted, sampling))
    method = f"Scored on {weighting.rows:,.0f} given rows."
    if is_apparent:
        method = f"Apparent scores: these {weighting.rows:,.0f} rows look like the training rows."
    return Evaluation(
        model,
        method,
        metrics,
        by_subgroup(rows, predicted, metrics.index),
        largest_misses(rows, predicted, model),
        by_prediction(rows, predicted),
        outcome.curves(predicted, sampling.weights),
        weighting,
        notes,
        recorded(sample_weight=sample_weight, groups=groups, **options),
        outcome.are_probabilities,
        rules,
        shift,
        is_apparent,
    )


def _is_unmoved(shift: pd.DataFrame) -> bool:
    return bool(len(shift) and np.all(shift["psi"] < 1e-12))
