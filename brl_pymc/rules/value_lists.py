"""Printed lists whose rules give a number: a mean, a rate, or a risk by some time."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.percent import with_interval
from .decision_list import DEFAULT, DecisionList

_MOST_DIGITS, _MOST_DECIMALS, _LONGEST = 7, 6, 1e12
_FOR_POPULATION = "The counts are of observed rows, and the estimates for the population."


@dataclass(frozen=True, eq=False, repr=False)
class ValueList(DecisionList):
    """An if / else-if / else list of numbers. The first rule that matches decides.

    Attributes
    ----------
    rows : ndarray (rule + 1,)
        The training rows that each rule decides; the last entry is the default rule's.
    values : ndarray (rule + 1,)
    intervals : ndarray (rule + 1, 2)
        Central 95% credible intervals of the values.
    """

    rows: np.ndarray
    values: np.ndarray
    intervals: np.ndarray

    @property
    def figure(self) -> str:
        """What the values are, such as "mean wage"."""
        return self.target

    @property
    def estimates(self) -> list[str]:
        """Each value with its interval, as it is printed."""
        form = self.number_format
        lines = zip(self.values, *self.intervals.T, strict=True)
        return [f"{value:{form}} ({low:{form}} to {high:{form}})" for value, low, high in lines]

    @property
    def number_format(self) -> str:
        """With the digits that the narrowest interval calls for."""
        largest = float(np.abs(self.intervals).max()) or 1.0
        narrowest = max(float(np.ptp(self.intervals, axis=1).min()), largest / 10**_MOST_DIGITS)
        decimals = math.ceil(-math.log10(narrowest / 5))
        if decimals > _MOST_DECIMALS or largest >= _LONGEST:
            return f".{max(math.floor(math.log10(largest)) + decimals, 1)}e"
        return f"z,.{max(decimals, 0)}f"

    def predict(self, X: Any) -> np.ndarray:
        """The deciding rule's value."""
        return self.values[self.decision_rule(X)]

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule, the default last, indexed as `decision_rule` numbers them."""
        rows = self.rows if (self.rows % 1).any() else self.rows.astype(np.int64)
        table = {"antecedent": [*self.texts, DEFAULT], "rows": rows, **self.outputs()}
        return pd.DataFrame(table | self.details()).rename_axis("rule")

    def outputs(self) -> dict[str, np.ndarray]:
        """What each rule says of a new row, by name."""
        return {"value": self.values, "lower": self.intervals[:, 0], "upper": self.intervals[:, 1]}

    def details(self) -> dict[str, np.ndarray]:
        """What else is known of each rule, by name."""
        return {}

    def _figures(self, stacked: bool) -> pd.DataFrame:
        estimates = {f"{self.figure} (95% interval)": self.estimates}
        return pd.DataFrame(self._before() | estimates | self._after())

    def _before(self) -> dict[str, list[str]]:
        return {"rows": _whole(self.rows)}

    def _after(self) -> dict[str, list[str]]:
        return {}

    def _notes(self) -> list[str]:
        return [_FOR_POPULATION] * bool(self.weighting and self.weighting.weight_type == "sampling")

    def to_dict(self) -> dict[str, Any]:
        """The list in JSON types."""
        own = {name: np.asarray(getattr(self, name)).tolist() for name in self._own_fields()}
        return super().to_dict() | own

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        own = {name: plain[name] for name in cls._own_fields()}
        own |= {name: np.array(value) for name, value in own.items() if isinstance(value, list)}
        return cls(**cls._fields(plain), **own)

    @classmethod
    def _own_fields(cls) -> list[str]:
        return [field.name for field in fields(cls)[len(fields(DecisionList)) :]]


@dataclass(frozen=True, eq=False, repr=False)
class MeanList(ValueList):
    """A list of means, or of counts for each unit of exposure.

    Attributes
    ----------
    rows, values, intervals : ndarray
        For each rule and last the default rule: its training rows, its mean or rate, and the 95%
        credible interval of that.
    observed : ndarray (rule + 1,)
        The plain mean or rate of its training rows.
    noise, between : ndarray (rule + 1,)
        The variance of an outcome about its row's own mean, for a count at exposure 1; and the
        variance of those means, over the rule's rows and the posterior.
    exposures : ndarray (rule + 1,) or None
        For counts, the total exposure of its training rows.
    scores : ndarray (rule + 1, 2) or None
        If the rules were found from ranks, the mean and the sd of a new outcome's normal score.
    """

    observed: np.ndarray
    noise: np.ndarray
    between: np.ndarray
    exposures: np.ndarray | None
    scores: np.ndarray | None

    @property
    def figure(self) -> str:
        return f"{'rate of' if self.has_exposure else 'mean'} {self.target}"

    @property
    def spreads(self) -> np.ndarray:
        """The standard deviation of a new outcome under each rule; of a count, at exposure 1."""
        return np.sqrt(self.noise + self.between)

    @property
    def has_exposure(self) -> bool:
        """Whether the values are rates of counts that were given an exposure."""
        return self.exposures is not None and not np.allclose(self.exposures, self.rows)

    def outputs(self) -> dict[str, np.ndarray]:
        value, *interval = super().outputs().items()
        return {"rate" if self.has_exposure else "mean": value[1], **dict(interval)}

    def details(self) -> dict[str, np.ndarray]:
        exposures = {} if self.exposures is None else {"exposure": self.exposures}
        return {"sd": self.spreads, "observed": self.observed, **exposures}

    def _before(self) -> dict[str, list[str]]:
        if self.exposures is None or not self.has_exposure:
            return super()._before()
        form = ",.0f" if self.exposures.min() >= 10 else ".3g"
        return super()._before() | {"exposure": [f"{each:{form}}" for each in self.exposures]}

    def _after(self) -> dict[str, list[str]]:
        sds = [f"{sd:{self.number_format}}" for sd in self.spreads]
        return {} if self.has_exposure else {"sd": sds}

    def _notes(self) -> list[str]:
        ranked = (
            f"The rules were found from the ranks of {self.target}; the means are of its values."
        )
        return [*[ranked] * (self.scores is not None), *super()._notes()]


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalList(ValueList):
    """A list of risks of an event, each with its curve over time.

    Attributes
    ----------
    rows, events, values, intervals : ndarray
        For each rule and last the default rule: its training rows and their events, its risk by
        the horizon, and the 95% credible interval of that.
    horizon : float
    overall : float
        The risk of all rows by the horizon.
    ratio_intervals : ndarray (rule + 1, 2)
        Of the `hazard_ratios`.
    times : ndarray (time,)
        From 0 to the longest follow-up.
    risks, bands : ndarray (rule + 1, time) and (rule + 1, time, 2)
        The risk by each time, and its 95% interval.
    kaplan_meier : ndarray (rule + 1, time)
        The survival of the rule's training rows; NaN where their follow-up has ended.
    """

    events: np.ndarray
    horizon: float
    overall: float
    ratio_intervals: np.ndarray
    times: np.ndarray
    risks: np.ndarray
    bands: np.ndarray
    kaplan_meier: np.ndarray

    @property
    def figure(self) -> str:
        return f"risk of {self.target} by time {self.horizon:,.10g}"

    @property
    def estimates(self) -> list[str]:
        return [*map(with_interval, self.values, *self.intervals.T)]

    @property
    def hazard_ratios(self) -> np.ndarray:
        """Each rule's cumulative hazard at the horizon, over that of all rows."""
        return cumulative_hazard(self.values) / cumulative_hazard(self.overall)

    def risk_at(self, times: Any) -> np.ndarray:
        """Each rule's risk by these times, as (rule + 1, time)."""
        return self._between(self.risks, times)

    def interval_at(self, times: Any) -> np.ndarray:
        """The 95% intervals of `risk_at`, as (rule + 1, time, 2)."""
        return np.stack([self._between(self.bands[..., end], times) for end in (0, 1)], axis=-1)

    def _between(self, curves: np.ndarray, times: Any) -> np.ndarray:
        hazards = [np.interp(times, self.times, curve) for curve in cumulative_hazard(curves)]
        return -np.expm1(-np.array(hazards))

    def outputs(self) -> dict[str, np.ndarray]:
        value, *interval = super().outputs().items()
        return {"risk": value[1], **dict(interval)}

    def details(self) -> dict[str, np.ndarray]:
        lower, upper = self.ratio_intervals.T
        ratios = {"hazard_ratio": self.hazard_ratios, "ratio_lower": lower, "ratio_upper": upper}
        return {"events": self.events, **ratios}

    def _before(self) -> dict[str, list[str]]:
        pairs = zip(_whole(self.events), _whole(self.rows), strict=True)
        return {"events of rows": [*map(" of ".join, pairs)]}

    def _after(self) -> dict[str, list[str]]:
        return {"hazard ratio": [f"{ratio:.2f}" for ratio in self.hazard_ratios]}

    def _notes(self) -> list[str]:
        note = "The events are those of the whole follow-up. Hazard ratios are against all rows."
        return [note, *super()._notes()]


def cumulative_hazard(risks: Any) -> np.ndarray:
    """Finite even for a risk that has rounded to 1."""
    return -np.log1p(-np.minimum(risks, np.nextafter(1, 0)))


def _whole(counts: np.ndarray) -> list[str]:
    return [f"{count:,.0f}" for count in counts]
