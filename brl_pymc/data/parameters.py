"""Checks of parameters. Each raises a ValueError that names the parameter."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real
from typing import Any

from .cells import quoted


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse anything but one of some words."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {quoted(choices, len(choices))}, not {value!r}.")


def check_whole(name: str, value: Any, least: int, most: float = inf) -> None:
    """Refuse anything but a whole number in a range that includes its ends."""
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        allowed = f"of at least {least:,}" if most == inf else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be a whole number {allowed}, not {value!r}.")


def check_fraction(name: str, value: Any) -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must be a number between 0 and 1, not {value!r}.")


def check_positive(name: str, value: Any) -> None:
    """Refuse anything but a finite number above 0."""
    if not (isinstance(value, Real) and 0 < float(value) < inf):
        raise ValueError(f"{name} must be a positive number, not {value!r}.")


def check_count(name: str, value: Any) -> None:
    """Refuse anything but None or a positive whole number."""
    if value is not None:
        check_whole(name, value, 1)
