"""R-hat and the effective sample size of a trace (chain, draw), after Vehtari et al. (2021).

They equal ArviZ's, whose import takes longer than sampling a small table does.
"""

import numpy as np
from scipy.special import ndtri

_FEWEST_DRAWS = 4


def gelman_rubin(trace: np.ndarray) -> float:
    """The plain R-hat. It is NaN for one chain or a few draws."""
    if len(trace) < 2 or trace.shape[1] < _FEWEST_DRAWS:
        return np.nan
    return _scale_reduction(trace)


def rank_rhat(trace: np.ndarray) -> float:
    """The rank-normalised split R-hat: the worse of the bulk's and the tails'."""
    if len(trace) < 2 or trace.shape[1] < _FEWEST_DRAWS:
        return np.nan
    if _is_constant(trace):
        return 1.0
    halves = _halves(trace)
    folded = np.abs(halves - np.median(halves))
    return max(_scale_reduction(_normal_scores(part)) for part in (halves, folded))


def bulk_ess(trace: np.ndarray) -> float:
    """The effective sample size of the rank-normalised split chains."""
    if _is_constant(trace):
        return float(trace.size)
    if trace.shape[1] < _FEWEST_DRAWS:
        return np.nan
    scores = _normal_scores(_halves(trace))
    if _is_constant(scores):  # the one draw that differs is the middle one, in neither half
        return float(scores.size)
    time = _autocorrelation_time(_autocorrelations(scores))
    return float(scores.size / max(time, 1 / np.log10(scores.size)))


def _is_constant(trace: np.ndarray) -> bool:
    """Equal lists in another order can differ in the last digits of their log posterior."""
    return bool(np.ptp(trace) <= 1e-9 * np.abs(trace).max())


def _halves(trace: np.ndarray) -> np.ndarray:
    half = trace.shape[1] // 2
    return np.vstack([trace[:, :half], trace[:, -half:]])


def _normal_scores(trace: np.ndarray) -> np.ndarray:
    _, places, ties = np.unique(trace, return_inverse=True, return_counts=True)
    mean_ranks = np.cumsum(ties) - (ties - 1) / 2
    return ndtri((mean_ranks - 3 / 8) / (trace.size + 1 / 4))[places]


def _scale_reduction(chains: np.ndarray) -> float:
    if _is_constant(chains):
        return 1.0
    within, between = chains.var(axis=1, ddof=1).mean(), chains.mean(axis=1).var(ddof=1)
    return float(np.sqrt(1 - 1 / chains.shape[1] + between / within)) if within else np.inf


def _autocorrelations(chains: np.ndarray) -> np.ndarray:
    """By lag, against the variance of all chains together."""
    n_draws, means = chains.shape[1], chains.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(chains - means, 2 * n_draws)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0))[:n_draws] / n_draws
    within = covariances[0] * n_draws / (n_draws - 1)
    return np.append(1, 1 - (within - covariances[1:]) / (covariances[0] + means.var(ddof=1)))


def _autocorrelation_time(correlations: np.ndarray) -> float:
    """Geyer's sum over pairs of lags, held from rising, up to the first that is not positive."""
    n_pairs = max((len(correlations) - 3) // 2, 0)
    pairs = correlations[: 2 * n_pairs].reshape(-1, 2).sum(axis=1)
    end = np.append(pairs <= 0, True).argmax()
    return 2 * np.minimum.accumulate(pairs[:end]).sum() - 1 + max(correlations[2 * end], 0)
