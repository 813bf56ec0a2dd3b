"""Scores and predictions as text. A figure that the rows cannot give is a dash."""

import math

from ..data.percent import percent

DASH = "\N{EN DASH}"
_NAMES = {
    "auc": "AUC",
    "brier": "Brier score",
    "r_squared": "R\N{SUPERSCRIPT TWO}",
    "rmse": "Root mean squared error",
    "mae": "Mean absolute error",
    "deviance": "Poisson deviance a row",
    "coverage": "Coverage of predictive intervals",
    "interval_width": "Mean width of predictive intervals",
    "observed_expected": "Observed / expected",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "cost": "Cost a row",
    "utility": "Utility a row",
}


def score_name(score: str) -> str:
    """A score's name in words."""
    name, bracket, label = score.partition("[")
    words = _NAMES.get(name, name.replace("_", " ").capitalize())
    return f"{words}: {label[:-1]}" if bracket else words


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
