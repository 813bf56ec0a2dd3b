"""Harrell's concordance of predicted risks with censored times."""

import numpy as np

from .scores import Score, ratio_score


def concordance(
    times: np.ndarray, events: np.ndarray, risks: np.ndarray, weights: np.ndarray
) -> Score:
    """Of the pairs whose order is known, the share in which the higher risk has the event first.

    Equal risks count half. An event comes before a censoring at the same time.
    """
    keys = 2 * np.unique(times, return_inverse=True)[1] + (events == 0)
    ranks, earlier = np.unique(risks, return_inverse=True)[1], weights * events
    reached, before = np.bincount(keys, weights).cumsum(), np.bincount(keys, earlier)
    pairs = earlier * (reached[-1] - reached)[keys]
    pairs += weights * (before.cumsum() - before)[keys]
    right = _falling_pairs(keys, ranks, earlier, weights)
    wrong = _falling_pairs(keys, ranks.max() - ranks, earlier, weights)
    share = ratio_score((pairs + right - wrong) / 2, pairs)
    if share.influence is None:
        return share
    # Each pair was counted for both of its rows, which halves a row's part in the sums.
    return Score(float(np.clip(share.value, 0, 1)), 2 * share.influence, "share", earlier)


def _falling_pairs(
    keys: np.ndarray, ranks: np.ndarray, earlier: np.ndarray, later: np.ndarray
) -> np.ndarray:
    """For each row, the weight of its pairs in which the key rises and the rank falls.

    A pair weighs `earlier` of its first row times `later` of its second. It is counted at the
    highest bit in which its ranks differ, so the time is rows x log(distinct ranks).
    """
    order, terms = np.lexsort([ranks, keys]), np.zeros(len(keys))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        leading = ranks[order] >> bit
        high = (leading & 1).astype(bool)
        starts = np.flatnonzero(np.diff(leading >> 1, prepend=-1))
        lengths = np.diff(starts, append=len(order))
        first, second = earlier[order] * high, later[order] * ~high
        firsts, seconds = first.cumsum(), second.cumsum()
        before = firsts - (firsts - first)[starts].repeat(lengths)
        after = seconds[starts + lengths - 1].repeat(lengths) - seconds
        terms[order] += first * after + second * before
        order = np.concatenate([order[~high], order[high]])
    return terms
