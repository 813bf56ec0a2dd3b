"""The predictive checks of any model of this package."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ...data.labels import Labels
from ...data.responses import read_response
from ...data.table import Grid, Table, column_names, encode_table, learn_table
from ...families.survival import Survival
from ...posterior.draws import Posterior, as_posterior
from ...posterior.subsample import plain_rows, take_rows
from ...rules.rule_list import RuleList
from ..classes import Classes
from ..fitted import FittedModel, list_of, network_of
from ..kinds import family_outcome, read_outcome
from ..outcome import Outcome, refuse_options
from ..rows import Rows
from .cases import Cases
from .list_cases import list_cases
from .network_cases import lookups, network_cases
from .verdict import PredictiveChecks, run_checks

MOST_PROBABILITIES = 100_000  # rows x classes
MOST_NUMBERS = 10_000  # rows, of an outcome without classes
MOST_LOOKUPS = 3_000_000  # rows x classes x the table cells that a network reads for a row
FEWEST_SAMPLED = 500

_GIVE_ROWS = "give X and y to check it on."


def predictive_checks(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    weight_type: str = "auto",
    exposure: Any = None,
    max_rows: int | None = None,
    random_state: Any = 0,
) -> PredictiveChecks:
    """Compare real outcomes with outcomes drawn from the posterior.

    The checks are calibration, the outcome in subgroups that the model does not use, and a search
    for the subgroup that it fits worst. A true model fails each at most about once in a hundred.

    Parameters
    ----------
    source : any fitted model of this package, or the result of ``pm.sample``
    X, y : optional
        Rows to check on; held-out rows make the sterner test. By default a rule list uses its
        training rows. Networks and saved models keep none, so they need these.
    sample_weight, groups, weight_type : optional
        As for a fit. Rows with sampling weights or in groups are thinned to independent ones.
    exposure : array-like, optional
        Of these rows, for a model of counts.
    max_rows : int, optional
        Of more rows, a random sample is checked. By default 50,000, or fewer for many classes, a
        large network or an outcome without classes, so that the checks take seconds.
    random_state : int or Generator, optional

    Returns
    -------
    PredictiveChecks
    """
    has_more = any(each is not None for each in (sample_weight, groups, exposure))
    if (X is None) != (y is None) or (X is None and has_more):
        raise ValueError("Give both X and y to check on those rows, or none of X, y and weights.")
    if max_rows is not None:
        check_scalar(max_rows, "max_rows", Integral, min_val=1)
    rng = np.random.default_rng(random_state)
    if X is None:
        checks = _check_training_rows(source, max_rows, rng)
    else:
        given = Rows.read(
            X, _outcome(source, y, exposure), sample_weight, groups, weight_type, None
        )
        checks = _check_rows(source, given, max_rows, rng)
    printed = list_of(source)
    if isinstance(printed, RuleList) and len(printed.classes) == 2 and printed.positive == 0:
        return _of_other_class(checks, printed.classes[0])
    return checks


def _of_other_class(checks: PredictiveChecks, label: Any) -> PredictiveChecks:
    """The checks of two classes, told in terms of the one that they did not look at."""

    def turned(table: pd.DataFrame) -> pd.DataFrame:
        rates = 1 - table[["observed", "predicted", "lower", "upper"]]
        rates = rates.rename(columns={"lower": "upper", "upper": "lower"})
        return table.assign(outcome=label, z=-table["z"], **dict(rates.items()))

    tables = map(turned, (checks.calibration[::-1], checks.subgroups, checks.search))
    calibration, subgroups, search = (table.reset_index(drop=True) for table in tables)
    return replace(checks, calibration=calibration, subgroups=subgroups, search=search)


def _outcome(source: Any, y: Any, exposure: Any) -> Outcome:
    if isinstance(source, FittedModel):
        check_is_fitted(source)
        return read_outcome(source, y, {"exposure": exposure}, fitted=True)
    posterior = as_posterior(source)
    if (family := posterior.family) is None:
        refuse_options({} if exposure is None else {"exposure": exposure}, "classes")
        return Classes.read(y, (posterior.target, posterior.classes))
    options = {"horizon": family.horizon} if isinstance(family, Survival) else {}
    return family_outcome(family.name, read_response(family.name, y, exposure), **options)


def _check_rows(
    source: Any, given: Rows, max_rows: int | None, rng: np.random.Generator
) -> PredictiveChecks:
    labels = given.outcome.as_evidence(given.sampling)
    cases_of = _rule_list_cases if network_of(source) is None else _network_cases
    cases = cases_of(source, given.grid, labels, max_rows, rng)
    if (weighting := labels.weighting) is not None:  # the rows keep their own mix of classes
        cases = replace(cases, thetas=map(weighting.to_sample, cases.thetas))
    return run_checks(cases, rng, total_rows=_total(labels), on_training_rows=False)


def _check_training_rows(
    source: Any, max_rows: int | None, rng: np.random.Generator
) -> PredictiveChecks:
    if network_of(source) is not None:
        raise ValueError(f"A network keeps no training rows; {_GIVE_ROWS}")
    if not (posterior := as_posterior(source)).has_rows:
        raise ValueError(f"This model was saved without its training rows; {_GIVE_ROWS}")
    labels = posterior.labels
    rows = _independent_rows(labels, max_rows or _most_rows(posterior), rng)
    bits = take_rows(posterior.training.bits, np.arange(len(posterior.basis)), rows)
    cases = list_cases(posterior, bits, labels.take(rows))
    return run_checks(cases, rng, total_rows=_total(labels), on_training_rows=True)


def _rule_list_cases(
    source: Any, grid: Grid, labels: Labels, max_rows: int | None, rng: np.random.Generator
) -> Cases:
    posterior = as_posterior(source)
    rows = _independent_rows(labels, max_rows or _most_rows(posterior), rng)
    read = source.encode_rows if isinstance(source, FittedModel) else encode_table
    table = read(grid.take(rows, axis=0), posterior.basis.columns)
    cases = list_cases(posterior, posterior.basis.bits(table), labels.take(rows))
    if (weighting := posterior.weighting) is None:
        return cases
    return replace(cases, thetas=map(weighting.to_population, cases.thetas))


def _most_rows(posterior: Posterior) -> int:
    has_classes = posterior.family is None
    return MOST_PROBABILITIES // len(posterior.classes) if has_classes else MOST_NUMBERS


def _network_cases(
    source: Any, grid: Grid, labels: Labels, max_rows: int | None, rng: np.random.Generator
) -> Cases:
    network = source.structure_

    def states(rows: np.ndarray) -> np.ndarray:
        return network.states(source.encode_rows(grid.take(rows, axis=0), network.columns))

    probe = states(_independent_rows(labels, FEWEST_SAMPLED, rng))
    affordable = min(MOST_PROBABILITIES, MOST_LOOKUPS // lookups(network, probe))
    most = max_rows or max(affordable // len(labels.classes), FEWEST_SAMPLED)
    rows = _independent_rows(labels, most, rng)
    table = _inputs(pd.DataFrame(grid.take(rows, axis=0)), source.input_names_)
    seed = int(rng.integers(2**62))
    return network_cases(network, states(rows), table, labels.take(rows), seed)


def _independent_rows(labels: Labels, most: int, rng: np.random.Generator) -> np.ndarray:
    """Rows that can pass for a simple random sample, as the checks assume.

    Counts are repeated. Other weights thin the rows, so that none recurs, and a group whose rows
    say the same keeps one of them.
    """
    if labels.row_counts is None:
        return plain_rows(labels.weights, most, rng)
    order = np.arange(len(labels)) if labels.groups is None else np.argsort(labels.groups)
    shares = labels.weights / max((labels.weights / labels.row_counts).max(), 1)
    kept = np.diff(np.floor(np.cumsum(np.append(rng.random(), shares[order]))))
    return order[plain_rows(kept, most, rng)]


def _inputs(frame: pd.DataFrame, names: list[str]) -> Table:
    """The columns that the fit was given, whether or not the network kept them."""
    known = np.isin(column_names(frame), names)
    return learn_table(frame.loc[:, known] if known.any() else frame.set_axis(names, axis=1))


def _total(labels: Labels) -> int:
    return round(labels.observed.weights.sum())
