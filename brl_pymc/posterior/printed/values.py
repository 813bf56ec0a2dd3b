"""The printed lists of numbers, counts and censored times."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...data.conditions import Conjunction, merge
from ...data.weights import design_effects
from ...families.kaplan_meier import kaplan_meier
from ...families.survival import Survival
from ...rules.value_lists import MeanList, SurvivalList, ValueList, cumulative_hazard
from ..draws import Posterior
from ..family_draws import FamilyDraws, score_moments, variances
from ..predictions import central_interval
from .cells import CellSummary, Rows, cells_of
from .finder import ListFinder
from .objective import MEAN, RATE, Objective
from .order import in_order
from .settings import ListSettings

SEEN = 0.5  # how much of a row's own outcome the objective keeps
_POOLED = "Rules that would break the order of values share one estimate."
_NOTICEABLE = 0.02  # of the width of an interval
_EVEN_TIMES = 25
_LEAST_EXPOSURE = 0.02  # of the mean; a lighter row could be rounded away


class ValueListFinder[L: ValueList](ListFinder[L]):
    """Finds a list whose ensemble has one figure: the value that is printed."""

    def sampled(self, padded: np.ndarray) -> L:
        """One of the posterior's lists, with the posterior's values for its rules' rows."""
        rules = padded[padded >= 0]
        worded = [*map(merge, self.posterior.antecedents.take(rules).conjunctions)]
        return self.given(worded, self.training_rows(self.posterior.bits_of(rules)), False)[0]

    def restated(self, rows: Rows, cells: CellSummary) -> CellSummary:
        weighting = self.posterior.weighting
        if weighting is None or weighting.weight_type != "sampling":
            return cells
        effects = design_effects(cells.positions, rows.weights, len(cells.weights))
        return cells._replace(draws=self._widened(cells.draws, np.sqrt(effects)[:, None]))

    def _widened(self, draws: np.ndarray, factors: np.ndarray) -> np.ndarray:
        centre = np.median(draws, axis=0)
        return centre + (draws - centre) * factors

    def _fields(
        self, rules: Sequence[Conjunction], rows: Rows, cells: CellSummary
    ) -> dict[str, Any]:
        """Those that every `ValueList` has."""
        values, intervals = ordered(cells, 0)
        moved = np.abs(values - cells.means[:, 0]) > _NOTICEABLE * np.ptp(intervals, axis=1)
        counts = rows.weights if rows.counts is None else rows.counts
        return {
            "rules": tuple(rules),
            "target": self.posterior.target,
            "rows": np.bincount(cells.positions, counts),
            "values": values,
            "intervals": intervals,
            "support": cells.support,
            "remarks": (_POOLED,) if moved.any() else (),
        }


def ordered(cells: CellSummary, figure: int) -> tuple[np.ndarray, np.ndarray]:
    """One figure of each cell, within the constraints on order; and its interval (cell, 2)."""
    values = in_order(cells.means[:, figure], cells.weights, cells.directions)
    low, high = central_interval(cells.draws[..., figure]).T
    return values, np.column_stack([np.minimum(low, values), np.maximum(high, values)])


class MeanListFinder(ValueListFinder[MeanList]):
    """Finds a list of means or of rates."""

    def __init__(self, posterior: Posterior, settings: ListSettings, _: Any = None) -> None:
        self.draws = FamilyDraws.of(posterior)
        self.counts = self.draws.family.name == "poisson"
        super().__init__(posterior, settings, self.draws.means())

    def objective(
        self, patterns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> Objective:
        left_out, seen = self.draws.left_out(patterns, outcomes, self.ensemble.theta[..., 0])
        means, moments = left_out + SEEN * (seen - left_out), self.draws.moments()
        sizes = weights * outcomes[:, 1]
        sizes *= self.draws.family.power(outcomes[:, 1]) if self.counts else 1
        noise = np.average(moments.mean(patterns, moments.theta[..., 2:3])[:, 0], weights=sizes)
        centre, rows = np.average(means, weights=sizes), weights.sum()
        if self.counts:  # overdispersed counts hold less evidence than Poisson ones
            sizes = sizes * centre / noise
            return Objective(np.column_stack([sizes * centre, sizes * means]), RATE, rows / 2, rows)
        standard = (means - centre) / noise**0.5
        return Objective(np.column_stack([weights, weights * standard]), MEAN, rows / 2, rows)

    def given(self, rules: Sequence[Conjunction], rows: Rows, falling: bool) -> Any:
        if self.counts:  # a rate is an average over exposure, not over rows
            exposures = rows.outcomes[:, 1] / np.average(rows.outcomes[:, 1], weights=rows.weights)
            counts = rows.weights if rows.counts is None else rows.counts
            rows = rows._replace(
                weights=rows.weights * exposures.clip(_LEAST_EXPOSURE), counts=counts
            )
        return super().given(rules, rows, falling)

    def _widened(self, draws: np.ndarray, factors: np.ndarray) -> np.ndarray:
        widen = super()._widened
        return np.exp(widen(np.log(draws), factors)) if self.counts else widen(draws, factors)

    def described(self, rules: Sequence[Conjunction], rows: Rows, cells: CellSummary) -> MeanList:
        fields, (numbers, sizes) = self._fields(rules, rows, cells), rows.outcomes.T
        moments = cells_of(self.draws.moments(), rows, []).means
        noise, between = variances(moments)
        counts = rows.weights if rows.counts is None else rows.counts
        exposures = np.bincount(cells.positions, counts * sizes)
        return MeanList(
            **fields,
            observed=np.bincount(cells.positions, counts * numbers) / exposures,
            noise=noise,
            between=between,
            scores=score_moments(moments),
            exposures=exposures if self.counts else None,
        )


class SurvivalListFinder(ValueListFinder[SurvivalList]):
    """Finds a list of hazards, and prints it as risks by a horizon."""

    def __init__(
        self, posterior: Posterior, settings: ListSettings, _: Any = None, horizon: Any = None
    ) -> None:
        self.draws = FamilyDraws.of(posterior)
        self.horizon = float(self.draws.family.horizon if horizon is None else horizon)
        super().__init__(posterior, settings, self.draws.risks([self.horizon]))

    def objective(
        self, patterns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> Objective:
        family, shared = self.draws.family, self.draws.shared
        # Only the product of a ratio and the baseline is known, so fix the baseline's level.
        levels = family.baseline(shared, family.horizon)[:, None]
        ratios = self.draws.ensemble.theta[..., 0] * levels
        left_out, seen = self.draws.left_out(patterns, outcomes, ratios)
        baseline = np.log((np.exp(shared) / levels).mean(axis=0))
        exposures = weights * family.statistics(baseline, *outcomes.T)[0].clip(1e-9)
        expected = exposures * (left_out + SEEN * (seen - left_out))
        events = weights @ outcomes[:, 1]
        return Objective(np.column_stack([exposures, expected]), RATE, events, weights.sum())

    def _widened(self, draws: np.ndarray, factors: np.ndarray) -> np.ndarray:
        logs = np.log(cumulative_hazard(draws).clip(1e-300))
        return -np.expm1(-np.exp(super()._widened(logs, factors)))

    def described(
        self, rules: Sequence[Conjunction], rows: Rows, cells: CellSummary
    ) -> SurvivalList:
        knots, (durations, events) = self.draws.family.knots, rows.outcomes.T
        times = np.unique([*knots, *np.linspace(0, knots[-1], _EVEN_TIMES), self.horizon])
        curves = self.restated(rows, cells_of(self.draws.risks(times), rows, cells.directions))
        risks, bands = zip(*(ordered(curves, time) for time in range(len(times))), strict=True)
        shares, drawn = cells.weights / cells.weights.sum(), cells.draws[..., 0]
        ratios = cumulative_hazard(drawn) / cumulative_hazard(drawn @ shares)[:, None]
        counts = rows.weights if rows.counts is None else rows.counts
        of_rules = (cells.positions == position for position in range(len(shares)))
        observed = [kaplan_meier(durations[k], events[k], rows.weights[k], times) for k in of_rules]
        return SurvivalList(
            **self._fields(rules, rows, cells),
            events=np.bincount(cells.positions, counts * events),
            horizon=self.horizon,
            overall=float(shares @ cells.means[:, 0]),
            ratio_intervals=central_interval(ratios),
            times=times,
            risks=np.maximum.accumulate(risks).T,
            bands=np.stack(bands, axis=1),
            kaplan_meier=np.array(observed),
        )


def family_finder(posterior: Posterior, settings: ListSettings, horizon: Any = None) -> Any:
    """The finder for a posterior that has a family."""
    if isinstance(posterior.family, Survival):
        return SurvivalListFinder(posterior, settings, horizon=horizon)
    return MeanListFinder(posterior, settings)
