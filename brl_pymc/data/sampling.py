"""Systematic samples of weighted rows."""

import numpy as np


def systematic_rows(weights: np.ndarray, size: int, parts: np.ndarray | None = None) -> np.ndarray:
    """Cut the total weight into `size` equal parts, and give the row in the middle of each.

    A heavy row recurs. `parts` picks some of the parts by number.
    """
    ends = np.cumsum(weights)
    middles = (np.arange(size) if parts is None else parts) + 0.5
    return np.searchsorted(ends, middles * (ends[-1] / size))
