"""Antecedents that match much the same rows: a pool's first neighbours."""

import numpy as np

from ...data.bitsets import count
from ...data.compiled import entry
from ...data.grouped import gather, merge_rows
from ...data.sampling import systematic_rows
from ..blocks import ROWS, WORDS, both, load, weigh
from .settings import TUNING

SAMPLED_ROWS = 2 * ROWS


def similar_pairs(bits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pairs (pair, 2) of numbers: each antecedent and those most like it on a sample of rows."""
    rows, groups = merge_rows(bits, labels)  # so that the order of the rows does not matter
    sample = gather(bits, rows[systematic_rows(np.bincount(groups, weights), SAMPLED_ROWS)])
    pool = len(sample)
    each = max(min(TUNING.similar, pool - 1), 0)
    nearest = np.zeros((pool, each), np.int64)
    if each:
        no_shifts = np.zeros(WORDS, np.uint64)
        _find_nearest(sample, count(sample), no_shifts, nearest, np.full((pool, each), -1.0))
    return np.column_stack([np.repeat(np.arange(pool), each), nearest.ravel()]) + 1


@entry
def _find_nearest(
    sample: np.ndarray,
    sizes: np.ndarray,
    no_shifts: np.ndarray,
    nearest: np.ndarray,
    similarity: np.ndarray,
) -> None:
    """Keep in each row of `nearest` the antecedents of highest Jaccard index, the lowest last."""
    pool, each = nearest.shape
    blocks = SAMPLED_ROWS // ROWS
    for one in range(pool):
        for other in range(pool):
            shared = np.int64(0)
            for block in range(blocks):
                rows = both(
                    load(sample, one * blocks + block), load(sample, other * blocks + block)
                )
                shared += np.int64(weigh(rows, load(no_shifts, 0)))
            either = sizes[one] + sizes[other] - shared + 1
            if shared > similarity[one, each - 1] * either and other != one:
                rank = each - 1
                while rank and shared > similarity[one, rank - 1] * either:
                    similarity[one, rank] = similarity[one, rank - 1]
                    nearest[one, rank] = nearest[one, rank - 1]
                    rank -= 1
                similarity[one, rank], nearest[one, rank] = shared / either, other
