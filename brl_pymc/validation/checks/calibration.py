"""Whether outcomes are as high as their predictions say.

Rows are binned by their prediction, and every run of neighbouring bins is a subgroup. Binning by
the posterior mean is fair on held-out rows, but on training rows the bins have seen the outcomes.
Binning by each draw's own predictions is fair on training rows, and too harsh on held-out ones.
The larger of the two p-values is therefore fair on both.
"""

import numpy as np
import pandas as pd

from .cases import REPLICATES, Cases, Draws
from .surprise import largest, p_values, rate_table, standardise, z_scores

EDGES = np.array([0, 3, 10, 30, *range(100, 1000, 100), 970, 990, 997, 1000]) / 1000
_N_BINS = len(EDGES) - 1
_BIN_OF_THOUSANDTH = np.searchsorted(EDGES[1:-1], (np.arange(1001) + 0.5) / 1000)


class Calibration:
    """Sums in bins of the prediction, gathered block by block."""

    def __init__(self, cases: Cases) -> None:
        self._cases, cells = cases, (len(cases.figures), _N_BINS)
        self._rows, self._sizes, self._forecasts = np.zeros((3, *cells))
        self._counts = np.zeros((REPLICATES + 1, *cells))
        # Binned by each draw: real sums, replicated sums, and their mean and variance.
        self._by_draw = np.zeros((4, REPLICATES, *cells))

    def add(self, figure: int, rows: slice, draws: Draws, outcomes: np.ndarray) -> None:
        """Take in some rows' draws, and their real and replicated outcomes (1 + draw, row)."""
        bins, exposures = _bin_of(draws.levels.mean(axis=0)), self._cases.exposures
        self._rows[figure] += np.bincount(bins, minlength=_N_BINS)
        sizes = None if exposures is None else exposures[rows]
        self._sizes[figure] += np.bincount(bins, sizes, _N_BINS)
        self._forecasts[figure] += np.bincount(bins, draws.means.mean(axis=0), _N_BINS)
        self._counts[:, figure] += outcomes @ np.eye(_N_BINS, dtype=np.float32)[bins]

        cells = (_bin_of(draws.levels) + _N_BINS * np.arange(REPLICATES)[:, None]).ravel()
        terms = np.tile(outcomes[0], REPLICATES), outcomes[1:], draws.means, draws.variances
        totals = [np.bincount(cells, each.ravel(), _N_BINS * REPLICATES) for each in terms]
        self._by_draw[:, :, figure] += np.reshape(totals, (4, -1, _N_BINS))

    def p_value(self) -> float:
        extremes = largest(z_scores(_runs(self._counts)))
        real, replicated, expected, variance = _runs(self._by_draw)
        by_draw = [largest(standardise(n - expected, variance)) for n in (real, replicated)]
        return float(max(p_values(extremes[0], extremes[1:]), p_values(*by_draw)))

    def table(self) -> pd.DataFrame:
        """A line for each figure and each bin that has rows."""
        cells, rates = np.nonzero(self._rows), self._cases.rates
        counts, sizes = self._counts[:, cells[0], cells[1]], self._sizes[cells]
        table = rate_table(rates(counts, sizes), self._rows[cells].astype(np.int64))
        table.insert(0, "outcome", self._cases.figures[cells[0]])
        return table.assign(predicted=rates(self._forecasts[cells], sizes), z=z_scores(counts)[0])


def _bin_of(probabilities: np.ndarray) -> np.ndarray:
    return _BIN_OF_THOUSANDTH.take((probabilities * 1000).astype(np.intp))


def _runs(totals: np.ndarray) -> np.ndarray:
    """From totals (..., bin), those of every run of neighbouring bins."""
    running = np.cumulative_sum(totals, axis=-1, include_initial=True)
    first, after = np.triu_indices(_N_BINS + 1, 1)
    return running[..., after] - running[..., first]
