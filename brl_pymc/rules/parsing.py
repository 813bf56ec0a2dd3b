"""Reading antecedents that users write, in the form in which they are printed."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..data.cells import as_number, quoted
from ..data.columns import UNSEEN, Column
from ..data.conditions import Condition, Conjunction, Missing, OneOf, Range
from ..data.table import require_columns

_MILLISECOND = 1 / 86_400_000


def read_cut_points(
    cut_points: Mapping[str, Iterable[Any]], columns: Iterable[Column]
) -> dict[str, np.ndarray]:
    """Users' cut points, encoded and in order, by column name."""
    by_name = {column.name: column for column in columns}
    require_columns(cut_points, by_name)
    return {
        name: np.unique(
            [_threshold(by_name[name], cut) for cut in np.ravel(np.array(cuts, object))]
        )
        for name, cuts in cut_points.items()
    }


def parse_antecedent(text: str, columns: Iterable[Column]) -> Conjunction:
    """The conditions in a text such as ``"age >= 65 and smoker = yes"``."""
    by_name = {column.name: column for column in columns}
    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    test = r"[<>!=]=|[<>=]|(?<= )(?:not in|in|is not|is)\b"
    start = rf"(?:(?P<low>[^<>=]+?)\s*(?P<low_test><=?)\s*)??(?P<name>{names})\s*(?P<test>{test})"
    # Names and levels may hold " and " too, so a piece ends only where a condition follows.
    next_start = rf"(?:(?:(?! and )[^<>=])+?<=?\s*)?(?:{names})\s*(?:{test})"
    piece = re.compile(rf"{start}\s*(?P<value>.+?)(?:\s+(?i:and)\s+(?={next_start})|$)")
    conditions: list[Condition] = []
    rest = str(text).strip()
    while rest or not conditions:
        if not (match := piece.match(rest)):
            raise ValueError(
                f"Cannot read {rest!r} as a condition, such as 'age > 60', on one of the "
                f"columns {quoted(by_name)}."
            )
        column = by_name[match["name"]]
        if match["low"]:
            conditions.append(_condition(column, match["low_test"].replace("<", ">"), match["low"]))
        conditions.append(_condition(column, match["test"], match["value"]))
        rest = rest[match.end() :]
    return tuple(conditions)


def _condition(column: Column, test: str, text: str) -> Condition:
    if test in ("is", "is not"):
        if text != "missing":
            raise ValueError(f"Only 'missing' can follow '{column.name} {test}', not {text!r}.")
        return Missing(column, negated=test == "is not")
    if test in ("=", "==", "!="):
        return OneOf(column, (_value(column, text),), negated=test == "!=")
    if test in ("in", "not in"):
        values = {_value(column, part) for part in _items(column, text)}
        return OneOf(column, tuple(sorted(values)), negated=test == "not in")
    bound = _threshold(column, text)
    if test in ("<", ">="):
        bound = _just_below(column, bound)
    return Range(column, high=bound) if test.startswith("<") else Range(column, low=bound)


def _items(column: Column, text: str) -> Iterator[str]:
    """The values in "{a, b}". A level may itself hold commas and brackets, as "(0, 10]" does."""
    enclosed = text[0] + text[-1] in ("{}", "[]", "()")
    parts = (text[1:-1] if enclosed else text).split(",")
    while parts:
        spans = (
            n for n in range(len(parts), 1, -1) if ",".join(parts[:n]).strip() in column.levels
        )
        taken = next(spans, 1)
        yield ",".join(parts[:taken]).strip()
        parts = parts[taken:]


def _just_below(column: Column, value: float) -> float:
    if column.kind == "number":
        return math.nextafter(value, -math.inf)
    if column.kind == "date":
        return value - _MILLISECOND
    if value == 0:
        raise ValueError(f"Nothing in column {column.name!r} lies below {column.show(value)!r}.")
    return value - 1


def _threshold(column: Column, written: Any) -> float:
    if column.kind == "category":
        raise ValueError(
            f"Column {column.name!r} has no order, so it cannot be cut at {written!r}."
        )
    return _value(column, written)


def _value(column: Column, written: Any) -> float:
    if isinstance(written, str) and written not in column.levels:
        written = written.strip("'\"")
    try:
        value = (
            _number(column, written)
            if column.kind == "number"
            else float(column.read([written])[0])
        )
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (column.levels and value == UNSEEN):
        held = quoted(column.levels) if column.levels else f"{column.kind}s"
        raise ValueError(f"{written!r} is no value of column {column.name!r}, which holds {held}.")
    return value


def _number(column: Column, written: Any) -> float:
    """Rules have a decimal point, whatever the training file had, and may have its unit."""
    if isinstance(written, str):
        written = written.removesuffix(column.notation.unit).removeprefix(column.notation.unit)
    number = as_number(written)
    return math.nan if number is None or abs(number) > sys.float_info.max else float(number)
