"""Spacing a ladder's temperatures by the swaps that it has made."""

import math

import numpy as np
from scipy.special import erfinv

from ..moves.tempering import Ladder
from ..target import Target
from .settings import TUNING

_STEP = float(erfinv(0.5))  # half of all swaps succeed
_HOTTEST = -math.log(0.03)
_BONUS_STEP = 0.7  # nats, for each rule that the hottest lists lack


def first_ladder(target: Target, levels: int) -> Ladder:
    ladder = target.ladder(0.75 ** np.arange(levels), [], [target.problem.terms] * levels)
    ladder.bonus[:] = TUNING.bonus[0] * (1 - ladder.beta)
    return ladder


def even_out(target: Target, ladder: Ladder, levels: int) -> Ladder:
    """A ladder of at most so many levels, with swaps as likely and lists as long all the way up."""
    heat, new_heat, bonus = -np.log(ladder.beta), np.zeros(1), 0.0
    if len(heat) > 1:
        # For small steps the failure rate is erf(distance), and distances add up along the ladder.
        distance = np.append(0, np.cumsum(erfinv(np.clip(1 - ladder.swap_rates(), 0.01, 0.98))))
        beyond = (_HOTTEST - heat[-1]) * distance[-1] / heat[-1]
        distance = np.append(distance, distance[-1] + beyond + 1e-9)
        span = min(distance[-1], (levels - 1) * _STEP)
        spaced = np.linspace(0, span, 1 + math.ceil(span / _STEP - 1e-9))
        new_heat = np.interp(spaced, distance, np.append(heat, _HOTTEST))
        lacking = (ladder.length_sum[0] - ladder.length_sum[-1]) / ladder.sweeps
        bonus = ladder.bonus[-1] / (1 - ladder.beta[-1]) + _BONUS_STEP * lacking
    nearest = np.abs(new_heat[:, None] - heat).argmin(axis=1)
    terms = [ladder.terms_at(level, target.problem.terms) for level in nearest]
    even = target.ladder(np.exp(-new_heat), [ladder.list_at(level) for level in nearest], terms)
    even.bonus[:] = np.clip(bonus, *TUNING.bonus) * (1 - even.beta)
    return even
