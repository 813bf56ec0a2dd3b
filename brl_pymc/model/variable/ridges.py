"""Moving a variable's level against another variable that could take its place.

Beside an intercept or centre effects the likelihood fixes only the sum, so updates of one at a
time would creep. Warm-up finds the direction in which the other variable best undoes a rise of all
row values. A random walk along that line is symmetric, so its ratio is that of the densities.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .density import Density, Parts, Point
from .moves import acceptance
from .surrogate import Surrogate

_LEAST_SHARE = 0.3  # of a rise, that the other variable must undo
_MOST_ELEMENTS = 100  # a larger variable moves all its elements alike
_NUDGE, _TRIES, _WANTED_RATE = 1e-4, 3, 0.4


def rise(parts: Parts, point: Point) -> Point:
    """The direction in which all of a variable's row values rise by 1."""
    used = np.ones(len(point[parts.values]))
    if parts.conditions:
        used[:-1] = point[parts.conditions][:, 0] >= 0
    return {parts.name: np.ones(()), parts.values: used} | (
        {parts.mu: np.ones(())} if parts.mu else {}
    )


def along(point: Point, direction: Point, distance: float) -> Point:
    return point | {
        name: np.asarray(point[name] + distance * step, point[name].dtype)
        for name, step in direction.items()
    }


@dataclass
class Ridge:
    other: Parts | str  # another BRL variable, or a continuous one
    direction: np.ndarray  # of the latter
    reference: Point  # fixed values of both, at which `_exchange_rate` is measured
    stride: float

    def move(
        self, parts: Parts, density: Density, point: Point, rng: np.random.Generator, tune: bool
    ) -> Point:
        """In warm-up it only climbs, so that NUTS adapts to the other variable given this one."""
        own, other = rise(parts, point), self._other(point)
        rate = self._exchange_rate(parts, density, point, other)
        current = density(point, parts.name).total
        for _ in range(_TRIES):
            distance = self.stride * rng.standard_normal()
            moved = along(along(point, own, distance), other, -rate * distance)
            proposed = density(moved, parts.name).total
            chance = acceptance(proposed - current)
            if tune:
                self.stride *= math.exp(0.3 * (chance - _WANTED_RATE))
            if chance >= (1 if tune else 1 - rng.random()):
                point, current = moved, proposed
        return point

    def _other(self, point: Point) -> Point:
        if isinstance(self.other, Parts):
            return rise(self.other, point)
        return {self.other: self.direction}

    def _exchange_rate(self, parts: Parts, density: Density, point: Point, other: Point) -> float:
        """How far the other must go to undo a rise of 1; for z in tau * z that depends on tau.

        It is measured at the reference, so that it is the same all along the line.
        """
        base, nudge = point | self.reference, _NUDGE * self.stride
        here, ours, theirs = (
            density(along(base, direction, nudge), parts.name).gradient.sum()
            for direction in ({}, {parts.name: np.ones(())}, other)
        )
        rate = (ours - here) / (theirs - here) if theirs != here else 1.0
        return rate if math.isfinite(rate) else 1.0


def find_ridge(
    parts: Parts, other: Parts | str, density: Density, point: Point, surrogate: Surrogate
) -> Ridge | None:
    """Regress a rise of 1 on what the other variable's elements do to the rows' gradients.

    Rows are weighted as in Fisher scoring, or a dispersion would seem able to undo a rise.
    """
    if not (information := surrogate.curvature.sum()) > 0:
        return None
    if isinstance(other, Parts):
        name, names, steps = other.name, [other.name, *other.free], np.ones(1)
    else:
        name, names, size = other, [other], point[other].size
        steps = np.eye(size) if size <= _MOST_ELEMENTS else np.ones((1, size))
        steps = steps.reshape(-1, *point[other].shape)
    stride = 1 / math.sqrt(information)
    nudge = _NUDGE * min(stride, 1)
    directions: list[Any] = [{}, {parts.name: np.ones(())}, *({name: step} for step in steps)]
    here, *there = (density(along(point, d, nudge), parts.name).gradient for d in directions)
    scales = np.sqrt(np.where(surrogate.curvature > 0, surrogate.curvature, np.inf))
    changes = ((np.array(there) - here) / (nudge * scales)).T
    if not np.isfinite(changes).all() or not changes[:, 0].any():
        return None
    weights = np.linalg.lstsq(changes[:, 1:], changes[:, 0], rcond=1e-6)[0]
    left = changes[:, 0] - changes[:, 1:] @ weights
    share = 1 - left @ left / (changes[:, 0] @ changes[:, 0])
    if isinstance(other, Parts):  # its own curvature is at hand, and holds for dependent rows too
        before, after = (density(along(point, d, nudge), name).gradient for d in directions[::2])
        ours, cross = (np.array(there) - here).sum(axis=1)
        share = cross**2 / (ours * (after - before).sum())
    if not share >= _LEAST_SHARE:
        return None
    reference = {key: point[key].copy() for key in (parts.name, *parts.free, *names)}
    return Ridge(other, np.tensordot(weights, steps, 1), reference, 3 * stride)
