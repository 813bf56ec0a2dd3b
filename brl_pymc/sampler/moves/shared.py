"""The update of the parameters that a family's rules share, given a list.

Each takes a symmetric step in turn, so the ratio is that of hyperprior * likelihood ** beta, with
every rule's theta integrated out. The step's size is drawn too, since the width of the posterior
may be anything from the prior's to one over the root of the number of rows.
"""

import math
from typing import NamedTuple

import numpy as np

from ...data.compiled import kernel
from ..kinds import POISSON, Kind, log_rest_of_counts
from ..lanes import LANES, load_lanes, store_lanes
from ..stream import log_uniform, symmetric, uniform
from ..sums import Sums, evaluate, set_prior
from .alpha import update_alpha, with_alpha

_PASSES = 4  # over the parameters whose step takes no pass over the rows
_LONGEST_STEP = 4.0
_BASELINE_STEP = 5.0  # over the root of the events that bear on it


class SharedTerms(NamedTuple):
    alpha: np.ndarray  # the shared parameters, and last the log likelihood that no list changes
    table: np.ndarray  # the rows' statistics if those depend on `alpha`, and else empty
    family: Kind
    fewest: float  # the weight that a cell must hold
    hyperprior: np.ndarray  # (2, parameter): means and standard deviations
    weight: float  # of all rows
    # (kind, column). Counts: the distinct counts, exposures and their weights.
    # Times: each row's part of the baseline, its time in that part, its weight and its place.
    outcomes: np.ndarray
    events: np.ndarray  # in each part of the baseline


@with_alpha.register(SharedTerms)
def _with_alpha(terms: SharedTerms, alpha: np.ndarray, table: np.ndarray) -> SharedTerms:
    _, _, family, fewest, hyperprior, weight, outcomes, events = terms
    return SharedTerms(alpha, table, family, fewest, hyperprior, weight, outcomes, events)


@update_alpha.register(SharedTerms)
def _update_shared(
    terms: SharedTerms, _: np.ndarray, cells: Sums, length: int, beta: float, stream: np.ndarray
) -> None:
    """`cells.trial` holds the list's sums, as `log_likelihood` left them."""
    alpha, last = terms.alpha, len(terms.alpha) - 1
    evidence = _evidence(terms, cells, length)
    n_scalars = last - len(terms.events)
    for move in range(_PASSES * n_scalars):
        which = move % n_scalars
        by_row = terms.family.number == POISSON and which == last - 1  # the overdispersion
        if by_row and move >= n_scalars:
            continue
        old, step = (
            alpha[which],
            _LONGEST_STEP * (terms.weight + 1) ** (-(uniform(stream) ** 2) / 2),
        )
        log_ratio = _shift(terms, which, step * symmetric(stream))
        set_prior(terms, cells)
        proposed, rest = _evidence(terms, cells, length), alpha[last]
        if by_row:
            rest = _rest_of_counts(terms, cells)
        if log_ratio + beta * (proposed + rest - evidence - alpha[last]) > log_uniform(stream):
            evidence, alpha[last] = proposed, rest
        else:
            alpha[which] = old
    if len(terms.events):
        _update_hazards(terms.family, terms, cells, length, beta, stream)


@kernel
def _evidence(terms: SharedTerms, cells: Sums, length: int) -> float:
    evaluate(terms, cells, length + 1)
    total = 0.0
    for position in range(length + 1):
        total += cells.trial[3, position]
    return total


@kernel
def _shift(terms: SharedTerms, which: int, step: float) -> float:
    """Move one parameter, and return the log ratio of its prior."""
    old = terms.alpha[which] - terms.hyperprior[0, which]
    terms.alpha[which] += step
    return -step * (old + step / 2) / terms.hyperprior[1, which] ** 2


@kernel
def _rest_of_counts(terms: SharedTerms, cells: Sums) -> float:
    outcomes, n, total = terms.outcomes, terms.outcomes.shape[1], 0.0
    for at in range(0, n, LANES):
        counts, exposures = load_lanes(outcomes, at), load_lanes(outcomes, n + at)
        store_lanes(
            cells.trial[3], 0, log_rest_of_counts(terms.family, terms.alpha, counts, exposures)
        )
        for lane in range(LANES):
            total += outcomes[2, at + lane] * cells.trial[3, lane]
    return total


@kernel
def _update_hazards(
    family: Kind, terms: SharedTerms, cells: Sums, length: int, beta: float, stream: np.ndarray
) -> None:
    """Step each part's log hazard, and then all together, which the ratios can make up for."""
    alpha, at_risk, n_parts = terms.alpha, cells.spare, len(terms.events)
    exposures, kept = cells.trial[1], cells.sums[0]
    _time_at_risk(family, terms, cells, length)
    set_prior(terms, cells)
    evidence = _evidence(terms, cells, length)
    for move in range(n_parts + 1):
        first, stop = (move, move + 1) if move < n_parts else (0, n_parts)
        bearing = terms.events[move] if move < n_parts else cells.prior[0] * (length + 1)
        step = _BASELINE_STEP / math.sqrt(beta * bearing + 1) * symmetric(stream)
        log_ratio, rest = 0.0, 0.0
        for part in range(first, stop):
            change = math.exp(alpha[1 + part]) * math.expm1(step)
            log_ratio += _shift(terms, 1 + part, step)
            rest += terms.events[part] * step
            for position in range(length + 1):
                exposures[position] += change * at_risk[part, position]
        proposed = _evidence(terms, cells, length)
        if log_ratio + beta * (proposed + rest - evidence) > log_uniform(stream):
            evidence = proposed
            alpha[n_parts + 1] += rest
            for position in range(length + 1):
                kept[position, 1] = exposures[position]
        else:
            for part in range(first, stop):
                alpha[1 + part] -= step
            for position in range(length + 1):
                exposures[position] = kept[position, 1]
    _tabulate_exposures(family, terms)


@kernel
def _time_at_risk(family: Kind, terms: SharedTerms, cells: Sums, length: int) -> None:
    """Set cells.spare[part, position] to the time that each cell spends in each part."""
    outcomes, at_risk, passing = terms.outcomes, cells.spare, cells.spare[len(terms.events)]
    row = outcomes.shape[1] - 1  # they are in order of time
    for position in range(length + 1):
        passing[position] = 0.0
    for part in range(len(terms.events) - 1, -1, -1):
        width = family.knots[part + 1] - family.knots[part]
        for position in range(length + 1):
            at_risk[part, position] = width * passing[position]
        while row >= 0 and outcomes[0, row] == part:
            cell = cells.of_row[np.uint64(outcomes[3, row])]
            at_risk[part, cell] += outcomes[2, row] * outcomes[1, row]
            passing[cell] += outcomes[2, row]
            row -= 1


@kernel
def _tabulate_exposures(family: Kind, terms: SharedTerms) -> None:
    outcomes, table, row, before = terms.outcomes, terms.table, 0, 0.0
    for place in range(len(table)):
        table[place, 1] = 0.0
    for part in range(len(terms.events)):
        hazard = math.exp(terms.alpha[1 + part])
        while row < outcomes.shape[1] and outcomes[0, row] == part:
            cumulative = before + hazard * outcomes[1, row]
            table[np.uint64(outcomes[3, row]), 1] += outcomes[2, row] * cumulative
            row += 1
        before += hazard * (family.knots[part + 1] - family.knots[part])
