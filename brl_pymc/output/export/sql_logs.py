"""Arithmetic on log probabilities in SQL, where neither overflow nor ln(0) is allowed."""

from collections.abc import Sequence
from math import log

from .sql_text import case

_LOG_ZERO = "-1E6"
_BELOW_ALL = "-1E5"  # lower than any log but that of zero
_NEGLIGIBLE = -600  # PostgreSQL raises an error where exp() underflows
_SOFTNESS = 32
_MOST_TERMS = 50


def total(terms: Sequence[str]) -> str:
    """A sum, nested so that it stays below the engines' limits on depth."""
    if len(terms) > _MOST_TERMS:
        terms = [total(terms[i : i + _MOST_TERMS]) for i in range(0, len(terms), _MOST_TERMS)]
    return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"


def peak(logs: Sequence[str]) -> str:
    """A little more than the greatest log, since the engines share no function for that."""
    softened = total([_exp(f"{value} / {_SOFTNESS}") for value in logs])
    return f"COALESCE({_SOFTNESS} * ln(NULLIF({softened}, 0)), {_BELOW_ALL})"


def weight(value: str, scale: str) -> str:
    """A log out of logs, relative to a peak. NULL has no weight."""
    return _exp(f"{value} - {scale}")


def log_of(expression: str) -> str:
    """The log of an expression that may be zero."""
    return f"COALESCE(ln(NULLIF({expression}, 0)), {_LOG_ZERO})"


def log_constant(value: float) -> str:
    """The log of a number that may be zero."""
    return f"{log(value):.16E}" if value else _LOG_ZERO


def _exp(value: str) -> str:
    return case([(f"{value} > {_NEGLIGIBLE}", f"exp({value})")], "0")
