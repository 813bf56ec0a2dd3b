"""Probabilities as text that never rounds to certainty."""

import math


def percent(probability: float, decimals: int = 1) -> str:
    """A probability such as "12.5%". Just short of an end it is "<0.1%" or ">99.9%"."""
    text, step = f"{probability:.{decimals}%}", 10.0 ** -(decimals + 2)
    if probability > 0 and text == f"{0:.{decimals}%}":
        return f"<{step:.{decimals}%}"
    if probability < 1 and text == f"{1:.{decimals}%}":
        return f">{1 - step:.{decimals}%}"
    return text


def estimated_percent(probability: float, decimals: int = 1) -> str:
    """`percent` for a posterior mean or bound, which reaches 0 or 1 by rounding error only."""
    return percent(min(max(probability, math.ulp(0)), math.nextafter(1, 0)), decimals)


def with_interval(probability: float, low: float, high: float) -> str:
    """An estimate such as "99.8% (98.9% to >99.9%)"."""
    return "{} ({} to {})".format(*map(estimated_percent, (probability, low, high)))
