"""Names, values and comparisons in the SQL that SQLite, DuckDB and PostgreSQL share."""

import datetime as dt
from collections.abc import Iterable, Sequence

from ...data.columns import Column
from .comparisons import Comparison, Value, value_type

DIALECTS = ("standard", "sqlite", "duckdb", "postgresql")


def identifier(name: str) -> str:
    """A name, quoted."""
    return _quoted(name, '"')


def table_name(table: str | Sequence[str]) -> str:
    """A table, with its schema before a dot or as the first of a pair."""
    return ".".join(map(identifier, table.split(".") if isinstance(table, str) else table))


def literal(value: Value | bool) -> str:
    """A constant."""
    if isinstance(value, str | dt.datetime):
        return _quoted(str(value), "'")
    text = repr(value).upper()
    # Without an exponent DuckDB reads a decimal, and rounds a long one on its way to a double.
    return f"{text}E0" if isinstance(value, float) and len(text) > 12 and "E" not in text else text


def double(expression: str) -> str:
    """An expression as a 64-bit float."""
    return f"CAST({expression} AS DOUBLE PRECISION)"


def case(branches: Iterable[tuple[str, str]], otherwise: str, gap: str = " ") -> str:
    """The result of the first test that holds."""
    parts = [f"WHEN {test} THEN {result}" for test, result in branches]
    return gap.join(["CASE", *parts, f"ELSE {otherwise} END"]) if parts else otherwise


def holds(comparison: Comparison, dialect: str) -> str:
    """A comparison on the table called ``t``. NULL makes it NULL, which counts as false."""
    operand, operator = _operand(comparison.column, dialect), comparison.operator
    values = [literal(value) for value in comparison.values]
    if dialect == "sqlite" and comparison.column.kind == "date":
        values = [f"julianday({value})" for value in values]
    if operator.endswith("missing"):
        return f"{operand} {operator.replace('missing', 'null').upper()}"
    if len(values) == 1:
        return f"{operand} { {'in': '=', 'not in': '<>'}.get(operator, operator) } {values[0]}"
    return f"{operand} {operator.upper()} ({', '.join(values)})" if values else "1 = 0"


def _operand(column: Column, dialect: str) -> str:
    name = f"t.{identifier(column.name)}"  # unqualified, SQLite takes an unknown name for text
    if dialect == "sqlite" and "" not in column.levels:
        name = f"NULLIF({name}, '')"  # its own CSV import leaves empty text for a gap
    if value_type(column) == "text":
        return name
    if column.kind == "date":
        return f"julianday({name})" if dialect == "sqlite" else name
    if column.boolean:  # SQLite casts the text True to 0
        spelled = f"CASE lower(CAST({name} AS TEXT)) WHEN 'true' THEN 1 WHEN '' THEN NULL"
        return f"{spelled} ELSE CAST({name} AS INTEGER) END"
    if dialect == "sqlite":
        return double(name)
    return f"NULLIF({double(name)}, 'NaN')"  # in SQL, NaN is greater than every number


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    return quote + text.replace(quote, 2 * quote) + quote
