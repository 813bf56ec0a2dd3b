"""Scores with 95% intervals that allow for weights and groups.

A score's error is, to first order, a sum with one term for each row: its influence. Adding the
terms within groups and squaring gives the sandwich variance, with no resampling.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betainc, stdtr, stdtrit

from ..data.weights import Sampling

type Scale = Literal["real", "positive", "share", "gain"]  # a gain is 1 less a positive figure

RANGES = {"real": (-np.inf, np.inf), "positive": (0, np.inf), "share": (0, 1), "gain": (-np.inf, 1)}
_LEAST_FREEDOM = 0.5


class Estimate(NamedTuple):
    """A figure and how sure it is. `units` are the independent rows behind a share."""

    value: float
    variance: float
    scale: Scale = "real"
    units: float = np.nan
    degrees_of_freedom: float = np.inf

    def interval(self) -> tuple[float, float]:
        """Wilson's interval for a share, and otherwise Wald's, in logs for a positive figure."""
        value, z = self.value, float(stdtrit(self.degrees_of_freedom, 0.975))
        if self.scale == "share":
            spread = value * (1 - value)
            ratio = z**2 * (self.variance / spread if spread > 1e-12 else 1 / self.units)
            half = np.sqrt(ratio * max(spread, 0) + ratio**2 / 4)
            low, high = (np.array([-half, half]) + value + ratio / 2) / (1 + ratio)
            return min(max(low, 0), value), max(min(high, 1), value)
        if self.scale == "gain":
            low, high = self._replace(value=1 - value, scale="positive").interval()
            return 1 - high, 1 - low
        half = z * np.sqrt(self.variance)
        if self.scale == "real":
            return value - half, value + half
        if value <= 0:
            return value, np.nan
        factor = np.exp(min(half / value, 700))
        return value / factor, value * factor

    def p_value(self, claimed: float) -> float:
        """Two-sided, for a claim about the figure. A share is binomial in its effective rows."""
        if self.scale != "share":
            z = abs(self.value - claimed) / np.sqrt(self.variance + 1e-300)
            return float(2 * stdtr(self.degrees_of_freedom, -z))
        spread = self.value * (1 - self.value)
        n = spread / (self.variance + 1e-300) if spread > 1e-12 else self.units
        n = min(n, self.units)  # a lucky variance must not pass for more rows than there are
        hits, claimed = n * self.value, float(np.clip(claimed, 0, 1))
        tails = betainc(hits, n - hits + 1, claimed), betainc(n - hits, hits + 1, 1 - claimed)
        return float(2 * min(tails))


class Score(NamedTuple):
    """A figure, and each row's term in its error. `among` are the weights of a mean's rows."""

    value: float
    influence: np.ndarray | None = None
    scale: Scale = "real"
    among: np.ndarray | None = None

    def estimate(self, sampling: Sampling) -> Estimate:
        """The figure with its variance, for rows that were sampled in this way."""
        if self.influence is None:
            return Estimate(self.value, np.nan)
        terms, counts = self.influence, sampling.counts
        if (strata := sampling.strata) is not None:
            means = np.bincount(strata, terms) / np.maximum(np.bincount(strata, counts), 1e-300)
            terms = terms - counts * means[strata]
        variance, units, freedom = _squares(terms, sampling), np.nan, np.inf
        if self.among is not None:
            units = self.among.sum() ** 2 / _squares(self.among, sampling)
        if sampling.groups is not None:
            freedom = float(sampling.groups.max())
        elif self.among is not None and self.scale != "share":
            freedom = units - 1  # so a plain mean gets Student's interval
        variance *= 1 + 1 / freedom if freedom > _LEAST_FREEDOM else np.nan
        return Estimate(self.value, variance, self.scale, units, freedom)


BLANK = Score(np.nan)


def mean_score(values: np.ndarray, weights: np.ndarray, scale: Scale = "real") -> Score:
    """A weighted mean; blank if there is no weight."""
    return ratio_score(weights * values, weights, scale)


def ratio_score(above: np.ndarray, below: np.ndarray, scale: Scale = "positive") -> Score:
    """The ratio of two sums over the rows."""
    if not (total := below.sum()) > 0:
        return BLANK
    value = float(above.sum() / total)
    return Score(value, (above - value * below) / total, scale, below)


def quotient(above: Score, below: Score) -> Score:
    """One positive score of the same rows over another."""
    if above.influence is None or below.influence is None or not below.value > 0:
        return BLANK
    value = above.value / below.value
    return Score(value, (above.influence - value * below.influence) / below.value, "positive")


def average(scores: Iterable[Score]) -> Score:
    """The mean of those scores of the same rows that are not blank."""
    known = [(score, score.influence) for score in scores if score.influence is not None]
    if not known:
        return BLANK
    value = float(np.mean([score.value for score, _ in known]))
    influence = sum(terms for _, terms in known) / len(known)
    return known[0][0]._replace(value=value, influence=np.asarray(influence))


def score_table(estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    """A line for each score, with ``estimate``, ``lower`` and ``upper``."""
    lines = [(each.value, *each.interval()) for each in estimates.values()]
    index = pd.Index(list(estimates), name="score")
    return pd.DataFrame(lines, index, ["estimate", "lower", "upper"], dtype=float)


def _squares(terms: np.ndarray, sampling: Sampling) -> float:
    """The sum of squares over independent units; a count of n is n units with equal terms."""
    if sampling.groups is None:
        return float(terms @ (terms / sampling.counts))
    totals = np.bincount(sampling.groups, terms)
    return float(totals @ totals)
