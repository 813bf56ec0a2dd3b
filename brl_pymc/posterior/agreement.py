"""How far the chains agree on what users read: predictions and inclusion probabilities."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.bitsets import intersections, unpack
from ..data.grouped import merge_rows
from ..data.sampling import systematic_rows
from ..rules.capture import first_match
from .draws import Posterior
from .inclusion import column_members
from .subsample import take_rows

PROBE_ROWS = 512
ROW_QUANTILE = 0.99


class Spread(NamedTuple):
    """Of the chains' mean probabilities, on a sample of the training rows."""

    prediction_gap: float  # the largest between a chain's and the pooled one, for 99% of rows
    rerun_shift: float  # the root mean square change of the pooled one, were all chains run again


def prediction_spread(posterior: Posterior) -> Spread:
    means = _chain_means(posterior)[1]
    gaps = means - means.mean(axis=0)
    variance = (gaps**2).mean(axis=0).max(axis=1).mean() / (len(means) - 1 or np.nan)
    gap = np.quantile(np.abs(gaps).max(axis=(0, 2)), ROW_QUANTILE)
    return Spread(float(gap), float(np.sqrt(2 * variance)))


def printed_shift(posterior: Posterior, matched: Callable[[Posterior], np.ndarray]) -> float:
    """The root mean square gap between the lists that two halves of the chains would print.

    `matched` finds a posterior's list, and gives the training rows that each rule matches.
    """
    (probe, means), printed = _chain_means(posterior), []
    for half in slice(0, None, 2), slice(1, None, 2):
        bits = matched(Posterior(posterior.idata.isel(chain=half)))
        rules = np.arange(len(bits))
        cells = first_match(take_rows(bits, rules, probe), rules, len(probe))
        printed.append(pd.DataFrame(means[half].mean(axis=0)).groupby(cells).transform("mean"))
    return float(np.sqrt(((printed[0] - printed[1]) ** 2).max(axis=1).mean()))


def _chain_means(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the training rows, and their mean probabilities (chain, row, class)."""
    (bits, _, weights), labels = posterior.training, posterior.labels.codes
    used = np.unique(posterior.lists[posterior.lists >= 0])
    members = np.unique(posterior.members[used].clip(min=0))
    rows, groups = merge_rows(bits[members], labels)  # so that the order of rows does not matter
    probe = rows[systematic_rows(np.bincount(groups, weights), PROBE_ROWS)]
    sample = take_rows(bits, np.arange(len(bits)), probe)
    # The padding, -1, picks the last line, which matches nothing.
    matches = np.zeros((len(posterior.members) + 1, PROBE_ROWS), bool)
    matches[used] = unpack(intersections(sample, posterior.members[used]), PROBE_ROWS)
    lists = posterior.lists[..., : posterior.lengths.max()]
    chains = zip(lists, posterior.predictions, strict=True)
    return probe, np.stack([_mean_probabilities(*chain, matches) for chain in chains])


def _mean_probabilities(lists: np.ndarray, theta: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """(row, class) for one chain, from all its draws: thinning would add to the gap."""
    n_draws, n_rules, _ = theta.shape
    cells = np.full((n_draws, PROBE_ROWS), n_rules - 1, np.int16)
    for slot in reversed(range(lists.shape[1])):
        cells -= matches[lists[:, slot]] * (cells - np.int16(slot))
    flat = cells + n_rules * np.arange(n_draws)[:, None]
    return np.stack([one.take(flat).mean(axis=0) for one in np.moveaxis(theta, 2, 0)], axis=1)


def inclusion_gap(posterior: Posterior) -> float:
    """The widest range over chains of an inclusion probability.

    It is of the antecedents in a fixed pool, and otherwise of the columns.
    """
    n_chains, n_draws, _ = posterior.lists.shape
    chain, draw, slot = np.nonzero(posterior.lists >= 0)
    items = posterior.lists[chain, draw, slot][:, None]
    if not posterior.is_pool:
        items = column_members(posterior)[0][items[:, 0]]
    held = np.unique((items * n_chains + chain[:, None]) * n_draws + draw[:, None]) // n_draws
    counts = np.bincount(held, minlength=(items.max(initial=0) + 1) * n_chains)
    return float(np.ptp(counts.reshape(-1, n_chains), axis=1).max() / n_draws)
