"""Conditions and states in terms of raw values, which is what every export needs."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...data.cells import Level, as_moment, plain
from ...data.columns import Column
from ...data.conditions import Condition, Conjunction, Missing, OneOf, Range, merge
from ...networks.variables import Variable

type Operator = Literal[">", "<=", "in", "not in", "is missing", "is not missing"]
type Value = Level | dt.datetime


@dataclass(frozen=True)
class Comparison:
    """A column against values. On a missing value that is not filled, only "is missing" holds."""

    column: Column
    operator: Operator
    values: tuple[Value, ...] = ()


def rule_comparisons(rule: Conjunction) -> list[Comparison]:
    """The comparisons that must all hold for a rule to match."""
    return [comparison for condition in merge(rule) for comparison in _comparisons(condition)]


def state_comparisons(variable: Variable) -> list[Comparison]:
    """The first of these that holds gives a value's state; if none does, it is unknown."""
    column, cuts = variable.column, variable.cuts
    if column.kind == "category":
        return [Comparison(column, "in", (level,)) for level in column.levels]
    ranges = [*(Range(column, high=cut) for cut in cuts), Range(column, low=cuts[-1])]
    return [comparison for part in ranges for comparison in _comparisons(part)]


def value_type(column: Column) -> Literal["number", "date", "text"]:
    """What a column's raw values are."""
    if column.kind == "date":
        return "date"
    return "number" if column.kind == "number" or column.has_numeric_levels else "text"


def raw_fill(column: Column) -> Value | None:
    """The value that stands in for a missing one, if the column has one."""
    return None if column.fill is None else _raw(column, column.fill)


def missing_values(column: Column) -> list[Level]:
    """The numbers that stand for missing."""
    codes = () if column.kind == "date" else column.notation.missing_numbers
    return [plain(code) for code in codes if code not in column.levels]


def rounds_float32(column: Column) -> bool:
    """Whether the model reads a 32-bit value as a decimal of six digits that it stands for."""
    return column.kind == "number" and column.summary is not None and not column.float32


def float32_twin(column: Column, value: float) -> float | None:
    """The other number, such as 0.1 in 32 bits, that the model would read as this one."""
    if not rounds_float32(column) or not abs(value) < 1e6:
        return None
    twin = float(np.float32(value))
    return twin if float(f"{twin:.6g}") == value != twin else None


def _comparisons(condition: Condition) -> list[Comparison]:
    column = condition.column
    if isinstance(condition, Missing):
        return [Comparison(column, "is not missing" if condition.negated else "is missing")]
    if isinstance(condition, OneOf):
        values = tuple(_raw(column, value) for value in condition.values)
        return [Comparison(column, "not in" if condition.negated else "in", values)]
    if column.kind == "ordered":
        inside = np.flatnonzero(condition.holds(np.arange(len(column.levels))))
        return [Comparison(column, "in", tuple(column.levels[index] for index in inside))]
    bounds: list[tuple[Operator, float | None]] = [(">", condition.low), ("<=", condition.high)]
    return [Comparison(column, op, (_raw(column, at),)) for op, at in bounds if at is not None]


def _raw(column: Column, value: float) -> Value:
    if column.kind == "date":
        return as_moment(value)
    if column.kind == "number":
        return plain(value) if abs(value) < 2**53 else float(value)
    return column.levels[int(value)]
