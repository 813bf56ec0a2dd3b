"""The update of a random alpha, given a list.

It is a random walk on log alpha, of all classes at once or of one. The step is symmetric, so the
ratio is that of hyperprior * likelihood ** beta, with the hyperprior as a density of log alpha.
"""

import math
from typing import Any

import numpy as np

from ...data.compiled import by_type, entry, kernel
from ...rules.prior import OWN_SD, SHARED_SD
from ..likelihood import Cells, Terms, log_likelihood, rise, tabulate
from ..problem import Problem, Workspace
from ..stream import log_uniform, symmetric

PASSES = 3
STEP = 4.0  # over the root of the number of cells


@entry
def resample_alpha(
    problem: Problem, work: Workspace, median: np.ndarray, rules: np.ndarray
) -> None:
    log_likelihood(problem.rows, problem.terms, work.cells, rules, len(rules))
    update_alpha(problem.terms, median, work.cells, len(rules), 1.0, work.stream)


@by_type
def with_alpha(terms: Any, alpha: np.ndarray, table: np.ndarray) -> Any:
    """The terms of one replica, which has its own alpha and table."""


@by_type
def update_alpha(
    terms: Any, median: np.ndarray, cells: Any, length: int, beta: float, stream: np.ndarray
) -> None:
    """Change `terms` in place, for the list that `log_likelihood` has just left in `cells`."""


@with_alpha.register(Terms)
def _with_alpha(terms: Terms, alpha: np.ndarray, table: np.ndarray) -> Terms:
    return Terms(alpha, table, terms.totals, terms.unit, terms.fewest)


@update_alpha.register(Terms)
def _update_alpha(
    terms: Terms, median: np.ndarray, cells: Cells, length: int, beta: float, stream: np.ndarray
) -> None:
    alpha, n_classes = terms.alpha, len(median)
    for move in range(PASSES * (n_classes + 1)):
        first = move % (n_classes + 1)
        first, stop = (0, n_classes) if first == n_classes else (first, first + 1)
        before = _log_density(terms, median, cells, length, beta, first, stop)
        factor = math.exp(STEP / math.sqrt(length + 3) * symmetric(stream))
        _scale(alpha, first, stop, factor)
        after = _log_density(terms, median, cells, length, beta, first, stop)
        if not after - before > log_uniform(stream):
            _scale(alpha, first, stop, 1 / factor)
    tabulate(terms)


@kernel
def _scale(alpha: np.ndarray, first: int, stop: int, factor: float) -> None:
    total = 0.0
    for label in range(len(alpha) - 1):
        alpha[label] *= factor if first <= label < stop else 1.0
        total += alpha[label]
    alpha[len(alpha) - 1] = total


@kernel
def _log_density(
    terms: Terms, median: np.ndarray, cells: Cells, length: int, beta: float, first: int, stop: int
) -> float:
    """Less what does not depend on the classes from `first` to `stop`."""
    n_classes, likelihood, total, squares = len(median), 0.0, 0.0, 0.0
    for position in range(length + 1):
        likelihood -= rise(terms.alpha[n_classes], terms.unit * cells.counts[n_classes, position])
        for label in range(first, stop):
            likelihood += rise(terms.alpha[label], terms.unit * cells.counts[label, position])
    for label in range(n_classes):
        log_ratio = math.log(terms.alpha[label] / median[label])
        total, squares = total + log_ratio, squares + log_ratio**2
    squares -= SHARED_SD**2 / (OWN_SD**2 + n_classes * SHARED_SD**2) * total**2
    return beta * likelihood - squares / OWN_SD**2 / 2
