"""A search for the posterior's best modes, which gives a chain its starting points.

A hot replica that cools falls into the widest mode, which need not be the best. So warm-up keeps a
population of unlike lists, breaks and crosses them, and lets each result settle at temperature 1.
None of this is a Markov chain on the posterior, and none of it is kept as a draw.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

POPULATION = 12
# Lists that share more of their rules than this compete for one place, to keep the rest unlike.
_ALIKE = 0.7
_CLOSE = 4.0  # nats


class Mode(NamedTuple):
    log_posterior: float
    rules: np.ndarray


class Search:
    """`settle(rules, beta)` cools a list from that temperature, and returns where it ended."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.modes: list[Mode] = []

    def advance(self, settle: Callable[[np.ndarray, float], Mode]) -> None:
        if len(self.modes) < POPULATION:
            self.modes.append(settle(np.empty(0, np.int64), 1.0))
        else:
            self._admit(settle(*self._offspring()))

    def starts(self) -> list[np.ndarray]:
        """The best list found, then its close rivals.

        A worse mode is no start: swaps go by likelihood, so a replica that could not leave it
        would spend more time at temperature 1 than it deserves.
        """
        modes = sorted(self.modes, key=lambda mode: -mode.log_posterior)
        return [
            mode.rules for mode in modes if mode.log_posterior > modes[0].log_posterior - _CLOSE
        ]

    def _offspring(self) -> tuple[np.ndarray, float]:
        rng = self.rng
        first, second = (self.modes[i].rules for i in rng.choice(POPULATION, 2, replace=False))
        start, stop = np.sort(rng.integers(len(first) + 1, size=2))
        share, beta = rng.random(), 1.0
        match rng.integers(7):
            case 0:
                parts = [first[:start]]
            case 1:
                parts = [first[:start], first[stop:]]
            case 2:
                parts = [first[rng.random(len(first)) > 0.6 * share]]
            case 3:
                parts = [first[:start], rng.permutation(first[start:stop]), first[stop:]]
            case 4:
                parts = [first[:stop], second]
            case 5:
                parts = [first[: int(share * len(first))], second[int(share * len(second)) :]]
            case _:
                parts, beta = [first], 0.05**share
        return np.array(list(dict.fromkeys(np.concatenate(parts).tolist())), np.int64), beta

    def _admit(self, child: Mode) -> None:
        held = set(child.rules.tolist())
        likeness = []
        for mode in self.modes:
            shared = len(held.intersection(mode.rules.tolist()))
            likeness.append(shared / max(len(held) + len(mode.rules) - shared, 1))
        scores = [mode.log_posterior for mode in self.modes]
        rival = int(np.argmax(likeness) if max(likeness) > _ALIKE else np.argmin(scores))
        if child.log_posterior > scores[rival]:
            self.modes[rival] = child
