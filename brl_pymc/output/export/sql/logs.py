"""Arithmetic on log probabilities in SQL, where neither overflow nor ln(0) is allowed."""

from collections.abc import Sequence
from math import log

from sqlglot import exp

from .syntax import Sql, call, case, number, total

_LOG_ZERO = -1e6
_BELOW_ALL = -1e5  # lower than any log but that of zero
_NEGLIGIBLE = -600  # PostgreSQL raises an error where exp() underflows
_SOFTNESS = 32


def times(factor: float, value: Sql) -> Sql:
    """A constant times a column or a call."""
    return exp.Mul(this=number(factor), expression=value)


def peak(logs: Sequence[Sql]) -> Sql:
    """A little more than the greatest log, since the engines share no function for that."""
    softened = total([_exp(times(1 / _SOFTNESS, value)) for value in logs])
    return call("COALESCE", times(_SOFTNESS, _ln(softened)), number(_BELOW_ALL))


def weight(value: Sql, scale: Sql) -> Sql:
    """A log out of logs, relative to a peak. NULL has no weight."""
    return _exp(exp.Sub(this=value, expression=scale))


def log_of(value: Sql) -> Sql:
    """The log of an expression that may be zero."""
    return call("COALESCE", _ln(value), number(_LOG_ZERO))


def log_constant(value: float) -> Sql:
    """The log of a number that may be zero."""
    return exp.Literal(this=f"{log(value) if value else _LOG_ZERO:.16E}", is_string=False)


def _ln(value: Sql) -> Sql:
    return exp.Ln(this=call("NULLIF", value, number(0)))


def _exp(value: Sql) -> Sql:
    matters = exp.GT(this=value, expression=number(_NEGLIGIBLE))
    return case([(matters, call("EXP", value))], number(0))
