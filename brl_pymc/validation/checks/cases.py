"""Labelled rows, what a posterior says of them, and the subgroups to look at."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...data.labels import Labels
from ...data.table import Table
from ...posterior.draws import Posterior
from ...posterior.inclusion import visits
from ...posterior.predictions import Ensemble
from ...posterior.subsample import take_rows
from ...rules.antecedents import Antecedents

REPLICATES = 199


@dataclass(frozen=True)
class Cases:
    """Rows of equal weight.

    Attributes
    ----------
    labels : Labels
    probabilities : iterable of ndarray (draw, row, class)
        `REPLICATES` posterior draws for one block of rows after another.
    pool, bits
        The subgroups, and their rows as (antecedent, word).
    used : ndarray of bool
        The subgroups that the model was fitted to match.
    """

    labels: Labels
    probabilities: Iterable[np.ndarray]
    pool: Antecedents
    bits: np.ndarray
    used: np.ndarray


def training_cases(posterior: Posterior, rows: np.ndarray) -> Cases:
    """Some of a rule list's own training rows."""
    bits = take_rows(posterior.training.bits, np.arange(len(posterior.basis)), rows)
    return _rule_list_cases(posterior, bits, posterior.labels.take(rows))


def new_cases(posterior: Posterior, table: Table, labels: Labels) -> Cases:
    """Any rows, under a rule list."""
    return _rule_list_cases(posterior, posterior.basis.bits(table), labels)


def _rule_list_cases(posterior: Posterior, bits: np.ndarray, labels: Labels) -> Cases:
    ensemble = Ensemble.of(posterior)
    kept = np.arange(REPLICATES) * len(ensemble.lists) // REPLICATES
    ensemble = replace(ensemble, lists=ensemble.lists[kept], theta=ensemble.theta[kept])

    probabilities = (block for _, block in ensemble.blocks(bits[ensemble.used], len(labels)))
    members = posterior.members
    uses = np.bincount(
        members.ravel() + 1, visits(posterior).repeat(members.shape[1]), len(bits) + 1
    )
    return Cases(
        labels, probabilities, posterior.basis, bits, 2 * uses[1:] >= posterior.lengths.size
    )
