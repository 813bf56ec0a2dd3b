"""One chain of one variable: a draw, and what warm-up adapts."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pymc as pm
from scipy.optimize import minimize_scalar

from ...sampler.codes import list_codes
from ...sampler.moves.slot import TRIES
from ...sampler.padded import first_slots
from ...sampler.warm_up.settings import TUNING
from ..recognise import current_value
from .density import Density, Evaluation, Parts, Point, current_rows
from .lists import Guide, Lists, Partition
from .moves import Moves
from .ridges import Ridge, along, find_ridge, rise
from .surrogate import Reference, Surrogate

# Shares of warm-up. Until the first the list waits while the level and the other variables settle;
# until the second it cools, uncorrected, with the reference following it; then all moves are exact.
_SETTLED, _COOLED = 0.02, 0.3
_PROPOSAL_UPDATES = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
_RIDGE_SEARCHES = (0.02, 0.3, 0.6)
_FIRST_BETA = 0.1
_MOST_OFFERS, _MOST_STEPS = 30, 4
_WANTED_OFFER_RATE, _WANTED_VALUES_RATE = 0.6, 0.75


@dataclass
class Adapted:
    """All that a chain keeps between draws, other than the point."""

    reference: Reference
    guide: Guide | None
    variance: np.ndarray  # of each row's value
    ridges: list[Ridge] = field(default_factory=list)
    length: float = 0.0  # a typical list's
    offers: float = 1.0  # how many lists a draw offers to the Metropolis test
    angle: float = 1.0  # of a Hamiltonian step


class VariableSampler:
    """What the chains of one variable share."""

    def __init__(
        self, parts: Parts, model: pm.Model, others: list[Parts | str], proposals: int | None
    ) -> None:
        self.parts, self.others, self.proposals = parts, others, proposals
        self.lists = Lists(model[parts.conditions]) if parts.conditions else None
        self.read_rows(model)

    def read_rows(self, model: pm.Model) -> None:
        self.bits, self.n_rows = current_rows(self.parts, model)
        if self.lists is None:
            self.fixed = np.array(current_value(model[self.parts.values].owner.inputs[1]), np.int64)
        elif self.n_rows != self.lists.n_rows or not np.array_equal(self.bits, self.lists.bits):
            raise ValueError(
                f"The rows of {self.parts.name!r} were replaced, and its prior is that of the old "
                "ones. To fit other rows, build the model again."
            )

    def conditions(self, point: Point) -> np.ndarray:
        return point[self.parts.conditions] if self.parts.conditions else self.fixed

    def slots(self, point: Point) -> np.ndarray:
        slots = np.empty(self.n_rows, np.int64)
        first_slots(self.conditions(point), self.bits, slots)
        return slots

    def row_values(self, point: Point) -> np.ndarray:
        return point[self.parts.values].astype(np.float64)[self.slots(point)]

    def first_state(self, density: Density, point: Point, rng: np.random.Generator) -> Adapted:
        reach = 0.1 * density(point, self.parts.name).sigma * rng.choice([-1, 1], self.n_rows)
        own = {name: point[name] for name in self.parts.free}
        reference = Reference(point[self.parts.name], reach, own)
        return Adapted(reference, self.lists.first_guide() if self.lists else None, reach**2)

    def draw(
        self,
        kept: Adapted,
        density: Density,
        point: Point,
        rng: np.random.Generator,
        tuning: tuple[int, int] | None,
    ) -> tuple[Point, dict[str, Any]]:
        """`tuning` is the number of this draw of warm-up, from 1, and how many there are."""
        parts, progress = self.parts, math.inf if tuning is None else tuning[0] / tuning[1]
        if progress <= _SETTLED or (tuning and tuning[0] == 1):
            point = self._find_level(kept, density, point)
        surrogate = kept.reference.fit(density, point, parts.name)
        moves, at = Moves(parts, density, surrogate, rng), density(point, parts.name)
        moves.start(point, self._cells(kept, point, surrogate, at, rng), at)
        proposals = self.proposals or _usual_proposals(kept.length, self.n_rows)
        offered = self._move_list(kept, moves, max(round(proposals / TRIES), 1), progress)
        if progress > _SETTLED:
            moves.change_spread()
        steps = min(math.ceil(1 / kept.angle), _MOST_STEPS)
        taken = moves.change_values(kept.angle * rng.uniform(0.7, 1.0), steps)
        point, cells, _, at, _ = moves.state
        if tuning:
            _adapt_rates(kept, offered, taken, progress)
            self._adapt(kept, density, moves, *tuning)
        for ridge in kept.ridges:
            point = ridge.move(parts, density, point, rng, tuning is not None)
        return point, {
            "log_posterior": at.likelihood + cells.log_prior,
            "information": surrogate.curvature.mean(),
            "proposals": proposals,
            "list_acceptance": offered,
            "values_acceptance": taken,
        }

    def _cells(
        self, kept: Adapted, point: Point, surrogate: Surrogate, at: Evaluation, rng: Any
    ) -> Partition:
        precisions, pulls = at.sigma**2 * surrogate.curvature, at.sigma * surrogate.gradient(at.mu)
        rules = list_codes(self.conditions(point))
        if self.lists and kept.guide:
            self.lists.prepare(kept.guide, precisions, pulls, rng)
            return self.lists.update(kept.guide, rules, 0)
        of_row = np.minimum(self.slots(point), len(rules))
        sums = (np.bincount(of_row, each, len(rules) + 1) for each in (precisions, pulls))
        return Partition(rules, 0.0, of_row, *sums)

    def _move_list(self, kept: Adapted, moves: Moves, updates: int, progress: float) -> float:
        """Returns the mean chance that a list was accepted."""
        lists, guide = self.lists, kept.guide
        if progress <= _COOLED:
            cells = moves.state.cells
            if lists and guide and progress > _SETTLED:
                beta = _FIRST_BETA ** max(1 - 1.25 * progress / _COOLED, 0)
                bonus = TUNING.bonus[0] * (1 - beta)
                cells = lists.update(guide, cells.rules, 2 * updates, beta, bonus)
            if np.bincount(cells.of_row, minlength=len(cells.pulls)).all():
                moves.force_list(cells)
            return 1.0
        if not (lists and guide):
            return 1.0
        offers, total = round(kept.offers), 0.0
        for _ in range(offers):
            cells = lists.update(guide, moves.state.cells.rules, max(updates // offers, 1))
            total += moves.change_list(cells)
        return total / offers

    def _find_level(self, kept: Adapted, density: Density, point: Point) -> Point:
        """Shift all values to where the likelihood is highest, and size sigma by the noise."""
        parts, direction = self.parts, rise(self.parts, point)

        def cost(distance: float) -> float:
            at = density(along(point, direction, distance), parts.name)
            loss = math.log1p((at.mu if parts.mu else distance) ** 2) - at.likelihood
            return loss if math.isfinite(loss) else 1e300

        with np.errstate(all="ignore"):
            best = minimize_scalar(cost, options={"xtol": 1e-6}).x
        if math.isfinite(best) and cost(best) < cost(0):
            point = along(point, direction, best)
        kept.reference.centre = point[parts.name]
        kept.reference.settle(density, point, parts.name)
        information = kept.reference.fit(density, point, parts.name).curvature.mean()
        if parts.sigma and information > 0:
            sigma = np.array(0.5 / math.sqrt(information), point[parts.sigma].dtype)
            point = point | {parts.sigma: sigma}
        return point

    def _adapt(self, kept: Adapted, density: Density, moves: Moves, number: int, tune: int) -> None:
        def reached(shares: tuple[float, ...]) -> bool:
            return any(number == math.ceil(share * tune) for share in shares)

        (point, cells, _, at, _), name, reference = moves.state, self.parts.name, kept.reference
        rate = 1 / (2 + max(number - _COOLED * tune, 0) / 2)
        away = point[name] - reference.centre
        reference.centre = reference.centre + rate * away
        kept.variance = kept.variance + rate * (away**2 - kept.variance)
        least = at.sigma**2 / (1 + cells.precisions.sum())
        reach = np.sqrt(kept.variance.clip(least, at.sigma**2))
        reference.reach = np.copysign(reach, reference.reach)
        reference.own = {part: point[part] for part in self.parts.free}
        kept.length += rate * (len(cells.rules) - kept.length)
        if reached(_PROPOSAL_UPDATES):
            reference.settle(density, point, name)
            if self.lists and kept.guide:
                self.lists.learn(kept.guide)
        if reached(_RIDGE_SEARCHES):
            found = (
                find_ridge(self.parts, o, density, point, moves.surrogate) for o in self.others
            )
            kept.ridges = [ridge for ridge in found if ridge]


def _usual_proposals(length: float, n_rows: int) -> int:
    """Long lists mix far more slowly. The limit on them keeps a draw to some 30 milliseconds."""
    return round(400 + min(25 * length**2, 2e8 / (4000 + n_rows + 100 * length)))


def _adapt_rates(kept: Adapted, offered: float, taken: float, progress: float) -> None:
    gain = 0.3 if progress < 0.7 else 0.1
    kept.angle *= math.exp(gain * (taken - _WANTED_VALUES_RATE))
    kept.angle = min(max(kept.angle, 0.01), math.pi / 2)
    kept.offers *= math.exp(gain * (_WANTED_OFFER_RATE - offered))
    kept.offers = min(max(kept.offers, 1.0), _MOST_OFFERS)
