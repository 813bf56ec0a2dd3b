"""How far the chains agree on what users read: predictions and inclusion probabilities."""

import numpy as np

from ..data.bitsets import unpack
from .draws import Posterior

PROBE_ROWS = 512
ROW_QUANTILE = 0.99


def prediction_gap(posterior: Posterior) -> float:
    """The largest gap between a chain's mean probability and the pooled one, for 99% of rows."""
    from ..sampler.rows import merge_rows, sample_rows  # Numba, which a loaded model does without

    used = np.unique(posterior.lists[posterior.lists >= 0])
    bits, labels, weights = posterior.training
    bits = bits[used]
    probe = sample_rows(bits, merge_rows(bits, labels, weights), PROBE_ROWS)
    # The padding, -1, picks the last row, which matches nothing.
    matches = np.zeros((len(posterior.training.bits) + 1, PROBE_ROWS), bool)
    matches[used] = unpack(probe, PROBE_ROWS)
    lists = posterior.lists[..., : posterior.lengths.max()]
    chains = zip(lists, posterior.theta, strict=True)
    means = np.stack([_mean_probabilities(*chain, matches) for chain in chains])
    return float(np.quantile(np.abs(means - means.mean(axis=0)).max(axis=(0, 2)), ROW_QUANTILE))


def _mean_probabilities(lists: np.ndarray, theta: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """(row, class) for one chain, from all its draws: thinning would add to the gap."""
    n_draws, n_rules, _ = theta.shape
    cells = np.full((n_draws, PROBE_ROWS), n_rules - 1, np.int16)
    for slot in reversed(range(lists.shape[1])):
        cells -= matches[lists[:, slot]] * (cells - np.int16(slot))
    flat = cells + n_rules * np.arange(n_draws)[:, None]
    return np.stack([one.take(flat).mean(axis=0) for one in np.moveaxis(theta, 2, 0)], axis=1)


def inclusion_gap(posterior: Posterior) -> float:
    """The widest range over chains of one antecedent's inclusion probability."""
    size = posterior.lists.max() + 1
    counts = [np.bincount(lists[lists >= 0], minlength=size) for lists in posterior.lists]
    return float(np.ptp(counts, axis=0).max(initial=0) / posterior.lists.shape[1])
