"""The predictive checks of any of the four classifiers."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from ...data.labels import Labels, known_labels
from ...data.table import Table, as_grid, column_names, encode_table, learn_table
from ...posterior.draws import as_posterior
from ...posterior.subsample import plain_rows
from ..fitted import FittedModel, network_of
from .cases import new_cases, training_cases
from .network_cases import lookups, network_cases
from .verdict import PredictiveChecks, run_checks

MOST_PROBABILITIES = 100_000  # rows x classes
MOST_LOOKUPS = 3_000_000  # rows x classes x the table cells that a network reads for a row
FEWEST_SAMPLED = 500

_GIVE_ROWS = "give X and y to check it on."


def predictive_checks(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    max_rows: int | None = None,
    random_state: Any = 0,
) -> PredictiveChecks:
    """Compare real labels with labels drawn from the posterior.

    The checks are calibration, class rates in subgroups that the model does not use, and a search
    for the subgroup that it fits worst. A true model fails each at most about once in a hundred.

    Parameters
    ----------
    source : any fitted classifier of this package, or the result of ``pm.sample``
    X, y : optional
        Rows to check on; held-out rows make the sterner test. By default a rule list uses its
        training rows. Networks and saved models keep none, so they need these.
    sample_weight : array-like, optional
        How many rows each row of `X` stands for.
    max_rows : int, optional
        Of more rows, a random sample is checked. By default 50,000, or fewer for many classes or
        a large network, so that the checks take seconds.
    random_state : int or Generator, optional

    Returns
    -------
    PredictiveChecks
    """
    if (X is None) != (y is None) or (X is None and sample_weight is not None):
        raise ValueError("Give both X and y to check on those rows, or none of X, y and weights.")
    if max_rows is not None:
        check_scalar(max_rows, "max_rows", Integral, min_val=1)
    rng = np.random.default_rng(random_state)
    check = _check_network if network_of(source) else _check_rule_list
    return check(source, X, y, sample_weight, max_rows, rng)


def _check_rule_list(
    source: Any, X: Any, y: Any, weights: Any, max_rows: int | None, rng: np.random.Generator
) -> PredictiveChecks:
    posterior = as_posterior(source)
    most = max_rows or MOST_PROBABILITIES // len(posterior.classes)
    if X is None:
        if not posterior.has_rows:
            raise ValueError(f"This model was saved without its training rows; {_GIVE_ROWS}")
        labels = posterior.labels
        cases = training_cases(posterior, plain_rows(labels.weights, most, rng))
    else:
        grid = as_grid(X)
        labels = known_labels(posterior.target, posterior.classes, len(grid), y, weights)
        rows = plain_rows(labels.weights, most, rng)
        read = source.encode_rows if isinstance(source, FittedModel) else encode_table
        table = read(grid.take(rows, axis=0), posterior.basis.columns)
        cases = new_cases(posterior, table, labels.take(rows))
    return run_checks(cases, rng, total_rows=_total(labels), on_training_rows=X is None)


def _check_network(
    source: Any, X: Any, y: Any, weights: Any, max_rows: int | None, rng: np.random.Generator
) -> PredictiveChecks:
    if X is None:
        raise ValueError(f"A network keeps no training rows; {_GIVE_ROWS}")
    network, grid = source.network_, as_grid(X)
    labels = known_labels(source.target_, source.classes_, len(grid), y, weights)
    probe = source._states(grid.take(plain_rows(labels.weights, FEWEST_SAMPLED, rng), axis=0))
    affordable = min(MOST_PROBABILITIES, MOST_LOOKUPS // lookups(network, probe))
    most = max_rows or max(affordable // len(labels.classes), FEWEST_SAMPLED)
    rows = plain_rows(labels.weights, most, rng)
    grid = grid.take(rows, axis=0)
    table = _inputs(pd.DataFrame(grid), source.input_names_)
    seed = int(rng.integers(2**62))
    cases = network_cases(network, source._states(grid), table, labels.take(rows), seed)
    return run_checks(cases, rng, total_rows=_total(labels), on_training_rows=False)


def _inputs(frame: pd.DataFrame, names: list[str]) -> Table:
    """The columns that the fit was given, whether or not the network kept them."""
    known = np.isin(column_names(frame), names)
    return learn_table(frame.loc[:, known] if known.any() else frame.set_axis(names, axis=1))


def _total(labels: Labels) -> int:
    return round(labels.weights.sum())
