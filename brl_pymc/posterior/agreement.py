"""How far the chains agree on what users read: predictions and inclusion probabilities."""

import numpy as np

from ..data.bitsets import unpack
from ..sampler.rows import merge_rows, sample_rows
from .draws import Posterior

PROBE_ROWS = 512
ROW_QUANTILE = 0.99


def prediction_gap(posterior: Posterior) -> float:
    """The largest gap between a chain's mean probability and the pooled one, for 99% of rows."""
    used = np.unique(posterior.lists[posterior.lists >= 0])
    bits, labels, weights = posterior.training
    bits = bits[used]
    probe = sample_rows(bits, merge_rows(bits, labels, weights), PROBE_ROWS)
    means = np.stack(
        [
            mean_probabilities(np.where(lists >= 0, np.searchsorted(used, lists), -1), theta, probe)
            for lists, theta in zip(posterior.lists, posterior.theta, strict=True)
        ]
    )
    return float(np.quantile(np.abs(means - means.mean(axis=0)).max(axis=(0, 2)), ROW_QUANTILE))


def mean_probabilities(lists: np.ndarray, theta: np.ndarray, probe: np.ndarray) -> np.ndarray:

    flags = np.vstack([unpack(probe, PROBE_ROWS), np.zeros(PROBE_ROWS, bool)])
    position = np.full((len(lists), PROBE_ROWS), -1, np.int16)
    for slot in reversed(range((lists >= 0).sum(axis=1).max())):
        np.copyto(position, slot, where=flags[lists[:, slot]])
    return theta[np.arange(len(lists))[:, None], position].mean(axis=0)


def inclusion_gap(posterior: Posterior) -> float:
    """The widest range over chains of one antecedent's inclusion probability."""
    size = posterior.lists.max() + 1
    counts = [np.bincount(lists[lists >= 0], minlength=size) for lists in posterior.lists]
    return float(np.ptp(counts, axis=0).max(initial=0) / posterior.lists.shape[1])
