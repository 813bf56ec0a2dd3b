"""Tests on one column, as plain values.

Bounds and values are encoded as `Column.encode` encodes them; `column.show` writes them out.
Every test but `Missing` is false on a missing value.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .columns import UNSEEN, Column

AND = " and "
_SPAN = re.compile(r"[<>=≤≥]|\d\s*(-|\N{EN DASH}|,|to|\.\.)\s*-?\d|\d\+")


@dataclass(frozen=True)
class Range:
    """``low < column <= high``, where None leaves a side open.

    A new level of an ordered column has no place in the order, so it is in no range.
    """

    column: Column
    low: float | None = None
    high: float | None = None

    def holds(self, values: np.ndarray) -> np.ndarray:
        low = UNSEEN if self.low is None and self.column.kind == "ordered" else self.low
        if low is None:
            return values <= self.high
        return values > low if self.high is None else (values > low) & (values <= self.high)

    def __str__(self) -> str:
        if self.column.kind == "ordered":
            inside = np.flatnonzero(self.holds(np.arange(len(self.column.levels)))).astype(float)
            bounds = [self.column.show(b) for b in (self.low, self.high) if b is not None]
            # A level that is itself a range, such as "20-50", makes a riddle of a comparison.
            if len(inside) == 1 or (len(inside) and any(map(_SPAN.search, bounds))):
                return str(OneOf(self.column, tuple(inside.tolist())))
        if self.high is None:
            return f"{self.column.name} {self._bound(self.low, '> {}', '>= {}')}"
        start = self._bound(self.low, "{} < ", "{} <= ")
        return f"{start}{self.column.name} {self._bound(self.high, '<= {}', '< {}')}"

    def _bound(self, value: float | None, plain: str, shifted: str) -> str:
        """A bound as text. ``x >= 65`` is held as x > the float just below 65."""
        if value is None:
            return ""
        text, above = self.column.show(value), repr(math.nextafter(value, math.inf) + 0.0)
        if self.column.kind == "number" and len(above) < len(text) - 2:
            return shifted.format(above.removesuffix(".0"))
        return plain.format(text)


@dataclass(frozen=True)
class OneOf:
    """The column is one of `values` or, if `negated`, any other value, even a new one."""

    column: Column
    values: tuple[float, ...]
    negated: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        listed = values == self.values[0] if len(self.values) == 1 else np.isin(values, self.values)
        return ~(listed | np.isnan(values)) if self.negated else listed

    def __str__(self) -> str:
        shown = ", ".join(self.column.show(value) for value in self.values)
        if len(self.values) == 1:
            return f"{self.column.name} {'!=' if self.negated else '='} {shown}"
        return f"{self.column.name} {'not in' if self.negated else 'in'} {{{shown}}}"


@dataclass(frozen=True)
class Flag(OneOf):
    """A boolean column that is a ready antecedent, and so prints as its bare name."""

    values: tuple[float, ...] = (1.0,)

    def __str__(self) -> str:
        return self.column.name


@dataclass(frozen=True)
class Missing:
    """The column is missing or, if `negated`, present."""

    column: Column
    negated: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values) != self.negated

    def __str__(self) -> str:
        return f"{self.column.name} is {'not ' if self.negated else ''}missing"


type Condition = Range | OneOf | Missing
type Conjunction = tuple[Condition, ...]

_TYPES = {kind.__name__: kind for kind in (Range, OneOf, Flag, Missing)}


def condition_to_dict(condition: Condition) -> dict[str, Any]:
    """A condition in JSON types, with its column by name."""
    plain = {field.name: getattr(condition, field.name) for field in fields(condition)}
    if isinstance(condition, OneOf):
        plain["values"] = list(condition.values)
    return {"test": type(condition).__name__, **plain, "column": condition.column.name}


def condition_from_dict(plain: Mapping[str, Any], columns: Mapping[str, Column]) -> Condition:
    """The inverse of `condition_to_dict`."""
    arguments = {**plain, "column": columns[plain["column"]]}
    if "values" in arguments:
        arguments["values"] = tuple(arguments["values"])
    return _TYPES[arguments.pop("test")](**arguments)


def merge(conditions: Iterable[Condition]) -> Conjunction:
    """The same conjunction, with the tests on each column joined into one range or set."""
    merged: list[Condition] = []
    for condition in conditions:
        for position, earlier in enumerate(merged):
            if both := _intersection(earlier, condition):
                merged[position] = both
                break
        else:
            merged.append(condition)
    return tuple(merged)


def sides(condition: Condition) -> Conjunction:
    """A range with two ends as its two bounds; any other condition as it is."""
    if isinstance(condition, Range) and condition.low is not None and condition.high is not None:
        return Range(condition.column, low=condition.low), Range(
            condition.column, high=condition.high
        )
    return (condition,)


def count_conditions(rules: Iterable[Conjunction]) -> int:
    """The conditions in some rules; a range with two ends is two."""
    return sum(len(sides(condition)) for rule in rules for condition in rule)


def describe(conditions: Iterable[Condition]) -> str:
    """A conjunction as a person reads it."""
    return AND.join(map(str, merge(conditions)))


def _intersection(first: Condition, second: Condition) -> Condition | None:
    """One condition that says what both do, if there is one."""
    if first.column.name != second.column.name:
        return None
    if isinstance(first, Range) and isinstance(second, Range):
        lows = [low for low in (first.low, second.low) if low is not None]
        highs = [high for high in (first.high, second.high) if high is not None]
        return Range(first.column, max(lows, default=None), min(highs, default=None))
    if isinstance(first, OneOf) and isinstance(second, OneOf):
        listed = np.union1d(first.values, second.values)
        negated = first.negated and second.negated
        values = listed if negated else listed[first.holds(listed) & second.holds(listed)]
        return OneOf(first.column, tuple(values.tolist()), negated) if len(values) else None
    return None
