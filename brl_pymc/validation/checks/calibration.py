"""Whether classes occur as often as their probabilities say.

Rows are binned by predicted probability, and every run of neighbouring bins is a subgroup. Binning
by the posterior mean is fair on held-out rows, but on training rows the bins have seen the labels.
Binning by each draw's own probabilities is fair on training rows, and too harsh on held-out ones.
The larger of the two p-values is therefore fair on both.
"""

import numpy as np
import pandas as pd

from .surprise import checked_classes, largest, p_values, rate_table, standardise, z_scores

EDGES = np.array([0, 3, 10, 30, *range(100, 1000, 100), 970, 990, 997, 1000]) / 1000
_N_BINS = len(EDGES) - 1
_BIN_OF_THOUSANDTH = np.searchsorted(EDGES[1:-1], (np.arange(1001) + 0.5) / 1000)


class Calibration:
    """Counts in bins of predicted probability, gathered block by block."""

    def __init__(self, n_replicates: int, classes: np.ndarray) -> None:
        self._classes = classes
        self._checked = checked_classes(len(classes))
        cells = len(self._checked), _N_BINS
        self._sizes, self._forecasts = np.zeros((2, *cells))
        self._counts = np.zeros((n_replicates + 1, *cells))
        # Binned by each draw: real counts, replicated counts, and their mean and variance.
        self._by_draw = np.zeros((4, n_replicates, *cells))

    def add(self, probabilities: np.ndarray, labels: np.ndarray) -> None:
        """Take in draws (draw, row, class), and the real and replicated labels (1 + draw, row)."""
        for place, code in enumerate(self._checked):
            chances, hits = np.ascontiguousarray(probabilities[..., code]), labels == code
            mean = chances.mean(axis=0)
            bins = _bin_of(mean)
            self._sizes[place] += np.bincount(bins, minlength=_N_BINS)
            self._forecasts[place] += np.bincount(bins, mean, _N_BINS)
            self._counts[:, place] += hits @ np.eye(_N_BINS, dtype=np.float32)[bins]

            cells = _bin_of(chances) + _N_BINS * np.arange(len(chances))[:, None]
            size = _N_BINS * len(chances)
            totals = [
                np.bincount(cells[:, hits[0]].ravel(), minlength=size),
                np.bincount(cells[hits[1:]], minlength=size),
                np.bincount(cells.ravel(), chances.ravel(), size),
                np.bincount(cells.ravel(), (chances * (1 - chances)).ravel(), size),
            ]
            self._by_draw[:, :, place] += np.reshape(totals, (4, -1, _N_BINS))

    def p_value(self) -> float:
        extremes = largest(z_scores(_runs(self._counts)))
        real, replicated, expected, variance = _runs(self._by_draw)
        by_draw = [largest(standardise(n - expected, variance)) for n in (real, replicated)]
        return float(max(p_values(extremes[0], extremes[1:]), p_values(*by_draw)))

    def table(self) -> pd.DataFrame:
        """A line for each class and each bin that has rows."""
        place, bins = np.nonzero(self._sizes)
        counts, sizes = self._counts[:, place, bins], self._sizes[place, bins].astype(np.int64)
        table = rate_table(counts, sizes)
        table.insert(0, "outcome", self._classes[self._checked[place]])
        return table.assign(predicted=self._forecasts[place, bins] / sizes, z=z_scores(counts)[0])


def _bin_of(probabilities: np.ndarray) -> np.ndarray:
    return _BIN_OF_THOUSANDTH.take((probabilities * 1000).astype(np.intp))


def _runs(totals: np.ndarray) -> np.ndarray:
    """From totals (..., bin), those of every run of neighbouring bins."""
    running = np.cumulative_sum(totals, axis=-1, include_initial=True)
    first, after = np.triu_indices(_N_BINS + 1, 1)
    return running[..., after] - running[..., first]
