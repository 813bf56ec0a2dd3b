"""The moves of one variable within one draw. Each is exact for the model's own density.

Under the surrogate, each rule's value is normal given the list, so it is mean + sd * z with z
standard normal whatever the list, mu and sigma. A move of those that is reversible under the
surrogate, with each rule keeping its z, is accepted with the ratio of density / surrogate after
to that before (the surrogate transition method). The z have a Hamiltonian move of their own.
"""

import math
from typing import NamedTuple

import numpy as np

from ...sampler.codes import decode
from .density import Density, Evaluation, Parts, Point
from .distributions import MU_UNIT, log_mu_density, log_sigma_density
from .lists import Partition
from .surrogate import Surrogate

_HYPER_TRIES = 4
_BACKTRACKS = (1.0, 0.5, 0.25, 0.1, 0.03, 0.0)


class State(NamedTuple):
    point: Point
    cells: Partition  # standardised by the mu and sigma that `at` holds
    z: np.ndarray
    at: Evaluation
    excess: float  # log of density / surrogate


class Moves:
    """They change `state`, and return the chance with which they did."""

    def __init__(
        self, parts: Parts, density: Density, surrogate: Surrogate, rng: np.random.Generator
    ) -> None:
        self.parts, self.density, self.surrogate, self.rng = parts, density, surrogate, rng

    def start(self, point: Point, cells: Partition, at: Evaluation) -> None:
        stored = point[self.parts.values]
        standard = (np.append(stored[: len(cells.rules)], stored[-1]) - at.mu) / at.sigma
        excess = at.rest - self.surrogate(point[self.parts.name])
        self.state = State(point, cells, _z(cells, standard), at, excess)

    def change_list(self, cells: Partition) -> float:
        """Offer a list that reversible updates under the surrogate have made of the present one."""
        point, old, z, at, _ = self.state
        if np.array_equal(cells.rules, old.rules):
            return 1.0
        kept = dict(zip(old.rules.tolist(), z.tolist(), strict=False))
        fresh = zip(cells.rules.tolist(), self.rng.standard_normal(len(cells.rules)), strict=True)
        z = np.array([*(kept.get(rule, new) for rule, new in fresh), z[-1]])
        return self._offer(self._made(self._with_list(point, cells), cells, z, at.mu, at.sigma))

    def force_list(self, cells: Partition) -> None:
        """For warm-up alone: take the list, and as much of the step to its values as helps."""
        point, _, _, at, _ = self.state
        rows = (point[self.parts.name] - at.mu) / at.sigma
        present = np.bincount(cells.of_row, rows) / np.bincount(cells.of_row)
        away, point, best = _z(cells, present), self._with_list(point, cells), None
        for share in _BACKTRACKS:
            state = self._made(point, cells, (1 - share) * away, at.mu, at.sigma)
            if (
                best is not None
                and _log_density(best) >= _log_density(state)
                and _log_density(best) > -math.inf
            ):
                break
            best = state
        if best is not None and _log_density(best) > -math.inf:
            self.state = best

    def change_spread(self) -> float:
        """A random walk on mu and log sigma, with the values summed out under the surrogate."""
        point, cells, z, at, _ = self.state
        free = [name for name in (self.parts.mu, self.parts.sigma) if name]
        if not free:
            return 1.0
        precisions, pulls = cells.precisions / at.sigma**2, cells.pulls / at.sigma
        unsure = 1 / (MU_UNIT**2 + self.surrogate.centre[0] ** 2)

        def log_density(mu: float, sigma: float) -> float:
            shift, total = mu - at.mu, 1 + sigma**2 * precisions
            left = pulls - shift * precisions
            fit = shift * (pulls + left) + (sigma * left) ** 2 / total - np.log(total)
            prior = log_mu_density(mu) if self.parts.mu else 0.0
            prior += log_sigma_density(sigma) + math.log(sigma) if self.parts.sigma else 0.0
            return fit.sum() / 2 + prior

        mu, sigma, now = at.mu, at.sigma, log_density(at.mu, at.sigma)
        for _ in range(_HYPER_TRIES):
            step, new_mu, new_sigma = 2.2 * self.rng.standard_normal(), mu, sigma
            if free[int(len(free) * self.rng.random())] == self.parts.mu:
                new_mu += step / math.sqrt(
                    (precisions / (1 + sigma**2 * precisions)).sum() + unsure
                )
            else:
                new_sigma *= math.exp(step / math.sqrt(2 + len(pulls)))
            if (then := log_density(new_mu, new_sigma)) - now > -self.rng.standard_exponential():
                mu, sigma, now = new_mu, new_sigma, then
        moved = {self.parts.mu: mu, self.parts.sigma: sigma}
        point = point | {name: np.array(moved[name], point[name].dtype) for name in free}
        pulls = sigma * (pulls - (mu - at.mu) * precisions)
        cells = cells._replace(precisions=sigma**2 * precisions, pulls=pulls)
        return self._offer(self._made(point, cells, z, mu, sigma))

    def change_values(self, angle: float, steps: int) -> float:
        """Split Hamiltonian Monte Carlo: the surrogate's part is a rotation, and the rest kicks."""
        state, momentum = self.state, self.rng.standard_normal(len(self.state.z))
        before = momentum @ momentum + state.z @ state.z
        cos, sin, force = math.cos(angle), math.sin(angle), self._force(state)
        for _ in range(steps):
            momentum = momentum + angle / 2 * force
            z, momentum = cos * state.z + sin * momentum, cos * momentum - sin * state.z
            state = self._made(state.point, state.cells, z, self.state.at.mu, self.state.at.sigma)
            force = self._force(state)
            momentum = momentum + angle / 2 * force
        return self._offer(state, (before - momentum @ momentum - state.z @ state.z) / 2)

    def _force(self, state: State) -> np.ndarray:
        left = state.at.gradient - self.surrogate.gradient(state.point[self.parts.name])
        sds = state.at.sigma / np.sqrt(1 + state.cells.precisions)
        return sds * np.bincount(state.cells.of_row, left, len(sds))

    def _with_list(self, point: Point, cells: Partition) -> Point:
        if self.parts.conditions is None:
            return point
        conditions = np.full_like(point[self.parts.conditions], -1)
        conditions[: len(cells.rules)] = decode(cells.rules, conditions.shape[1])
        return point | {self.parts.conditions: conditions}

    def _made(
        self, point: Point, cells: Partition, z: np.ndarray, mu: float, sigma: float
    ) -> State:
        """Unused slots are drawn from their prior."""
        total = 1 + cells.precisions
        values = mu + sigma * (cells.pulls / total + z / np.sqrt(total))
        stored = self.rng.standard_normal(len(point[self.parts.values]))
        stored[: len(values) - 1], stored[-1] = values[:-1], values[-1]
        rows = values[cells.of_row]
        point = point | {self.parts.values: stored, self.parts.name: rows}
        at = self.density(point, self.parts.name)
        return State(point, cells, z, at, at.rest - self.surrogate(rows))

    def _offer(self, state: State, log_ratio: float = 0.0) -> float:
        chance = acceptance(log_ratio + state.excess - self.state.excess)
        if self.rng.random() < chance:
            self.state = state
        return chance


def acceptance(log_ratio: float) -> float:
    return 0.0 if math.isnan(log_ratio) else math.exp(min(log_ratio, 0.0))


def _z(cells: Partition, standard: np.ndarray) -> np.ndarray:
    total = 1 + cells.precisions
    return (standard - cells.pulls / total) * np.sqrt(total)


def _log_density(state: State) -> float:
    """The log density but for the unused slots, whose random values would blur it."""
    total = 1 + state.cells.precisions
    standard = state.cells.pulls / total + state.z / np.sqrt(total)
    found = state.at.rest - standard @ standard / 2
    return -math.inf if math.isnan(found) else found
