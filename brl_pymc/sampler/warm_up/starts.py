"""Which of the modes that a search has found a chain starts from.

Swaps cannot correct a poor choice: a replica that never leaves a light mode spends more time at
temperature 1 than that mode deserves. So starts are drawn by mass, not by their best list.
"""

import numpy as np
from scipy.special import softmax

from .peaks import Annealer, Mode, Thawed

MOST_FROZEN, MOST_THAWED = 8, 4
# Lists or peaks that share more of their rules are taken for one mode.
_ALIKE_LISTS, _ALIKE_PEAKS = 0.5, 0.7
_HOPELESS = 12.0  # nats below the highest peak
_LIGHT = 6.0  # nats below the heaviest mode
# A mode with many peaks is weighed too light, and scattered starts let the checks see more.
_DOUBT = 2.0


def highest_peaks(
    known: list[Mode], found: list[Mode], annealer: Annealer, proposals: int
) -> list[Mode]:
    """Freeze the best lists found. Returns unlike peaks, old or new, the highest first."""
    best = _unlike(found, _ALIKE_LISTS)
    frozen = [max(mode, annealer.freeze(mode.rules, proposals // len(best))) for mode in best]
    return _unlike([*known, *frozen], _ALIKE_PEAKS)


def choose_starts(
    held: list[list[int]],
    count: int,
    peaks: list[Mode],
    annealer: Annealer,
    proposals: int,
    rng: np.random.Generator,
) -> list[list[int]]:
    """So many lists: those `held` unless their mode is light, and then others drawn by mass."""
    floor = peaks[0].log_posterior - _HOPELESS
    hopeful = [peak for peak in peaks[:MOST_THAWED] if peak.log_posterior > floor]
    each = int(proposals / (len(hopeful) + 1.5 * len(held)))
    own = [annealer.thaw(annealer.freeze(rules, each // 2), each) for rules in held]
    modes = [*own, *(annealer.thaw(peak, each) for peak in hopeful)]
    least = max(modes).log_mass - _LIGHT
    starts = _draw([mode for mode in modes if mode.log_mass > least], count, rng)
    for place, (rules, mode) in enumerate(zip(held, own, strict=True)):
        if mode.log_mass > least:
            starts[place] = rules
    return starts


def _draw(modes: list[Thawed], count: int, rng: np.random.Generator) -> list[list[int]]:
    chances = softmax([mode.log_mass / _DOUBT for mode in modes])
    return [modes[index].rules for index in rng.choice(len(modes), count, p=chances)]


def _unlike(modes: list[Mode], limit: float) -> list[Mode]:
    """The best few, less those that share more than `limit` of their rules with a better one."""
    kept: list[Mode] = []
    for mode in sorted(modes, reverse=True):
        rules = set(mode.rules)
        if all(len(rules & {*k.rules}) < limit * len(rules | {*k.rules}) for k in kept):
            kept.append(mode)
        if len(kept) == MOST_FROZEN:
            break
    return kept
