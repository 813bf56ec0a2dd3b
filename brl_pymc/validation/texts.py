"""Scores and predictions as text. A figure that the rows cannot give is a dash."""

import math

from ..data.percent import percent

DASH = "\N{EN DASH}"


def score_text(value: float, is_amount: bool = False) -> str:
    """Three decimals. An amount may have the target's unit, so even a tiny one keeps its digits."""
    if math.isnan(value):
        return DASH
    if is_amount and 1e-12 < abs(value) < 0.01:
        return f"{value:.3g}"
    return f"{value:z,.{3 if abs(value) < 100 else 1 if abs(value) < 1000 else 0}f}"


def figure_text(value: float, is_probability: bool = True) -> str:
    """A probability as a percentage, or else a mean or a rate."""
    return percent(value) if is_probability and not math.isnan(value) else score_text(value, True)
