"""Building and writing SQLGlot's syntax trees."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from sqlglot import exp
from sqlglot.generator import Generator

from ....networks.names import safe_names
from .dialects import Dialect

type Sql = Any  # a node of a tree; SQLGlot's releases disagree on the name of their base class

_MOST_TERMS = 50
# Even inside quotes, Spark replaces ${name}, and SQL Server drops a backslash that ends a line.
_INSIDE_ESCAPE = {"spark": r"(?<=\$)(?=\{)", "tsql": r"(?<=\\)(?=[\r\n])"}


def write(tree: Sql, dialect: Dialect) -> str:
    """A whole statement as text."""
    return tree.sql(dialect.writer, copy=False, pretty=True) + "\n"


def line(tree: Sql, dialect: Dialect) -> Sql:
    """An expression that stays on one line, and can stand in several places."""
    return verbatim(tree.sql(dialect.writer, copy=False))


def verbatim(text: str) -> Sql:
    """SQL that is already written. A line break in it is part of a name or a value."""
    return exp.Var(this=text.replace("\n", Generator.SENTINEL_LINE_BREAK))


def template(text: str, dialect: Dialect, x: Sql) -> Sql:
    """One of a dialect's templates, applied to an expression."""
    written = x.sql(dialect.writer)
    return verbatim(text.format(x=written, text=dialect.text.format(x=written)))


def identifier(name: str, dialect: Dialect) -> Sql:
    """A name, quoted."""
    if len(_pieces(name, dialect)) > 1:
        raise ValueError(f"The {dialect.name} dialect cannot hold the name {name!r}; rename it.")
    return exp.to_identifier(name, quoted=True)


def table_name(table: str | Sequence[str], dialect: Dialect) -> Sql:
    """A table, with its schema before a dot or earlier in a list."""
    parts = table.split(".") if isinstance(table, str) else list(table)
    if not parts or not all(parts):
        raise ValueError(f"{table!r} is not the name of a table.")
    names = [identifier(part, dialect) for part in parts]
    return exp.Table(this=reduce(lambda a, b: exp.Dot(this=a, expression=b), names))


def named(outputs: Mapping[str, Sql], dialect: Dialect) -> list[Sql]:
    """Columns of the result. BigQuery allows no brackets in their names."""
    names = safe_names(list(outputs)) if dialect.writer == "bigquery" else list(outputs)
    pairs = zip(names, outputs.values(), strict=True)
    return [exp.Alias(this=value, alias=identifier(name, dialect)) for name, value in pairs]


def aliased(source: Sql, alias: str) -> Sql:
    """A table or a subquery under a short name."""
    source.set("alias", exp.TableAlias(this=exp.to_identifier(alias)))
    return source


def commented(tree: Sql, notes: Iterable[str]) -> Sql:
    """A tree with a comment for each note, in which nothing looks like a parameter or an end."""
    spaced = (re.sub(r"(?<=[$*/])(?=[{*/])", " ", note.replace("\0", " ")) for note in notes)
    tree.comments = [" ".join(note.replace("%", " percent").split()) for note in spaced]
    return tree


def string(text: str, dialect: Dialect) -> Sql:
    """A constant that is text."""
    unicode = dialect.writer == "tsql"  # there, plain quotes hold only one code page
    pieces = [
        exp.National(this=p) if unicode else exp.Literal.string(p) for p in _pieces(text, dialect)
    ]
    return pieces[0] if len(pieces) == 1 else call("CONCAT", *pieces)


def number(value: float) -> Sql:
    """A constant that is a number."""
    if value != value:
        return exp.Null()
    if math.isinf(value):
        raise ValueError("SQL has no way to write an infinite value that every engine reads.")
    text = repr(value).upper()
    # Without an exponent DuckDB reads a decimal, and rounds a long one on its way to a double.
    is_long = isinstance(value, float) and len(text) > 12 and "E" not in text
    return exp.Literal(this=f"{text}E0" if is_long else text, is_string=False)


def constants(values: Sequence[Any], dialect: Dialect) -> list[Sql]:
    """Values of one result column, which must share a type: text, unless all are numbers."""
    if all(isinstance(value, bool) for value in values) and dialect.writer != "tsql":
        return [exp.Boolean(this=value) for value in values]
    if all(isinstance(value, int | float) for value in values):
        return [number(value + 0) for value in values]
    return [string(str(value), dialect) for value in values]


def call(function: str, *arguments: Sql) -> Sql:
    """A function that is spelt alike wherever it is used."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def double(value: Sql) -> Sql:
    """An expression as a 64-bit float."""
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type.DOUBLE))


def case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql = None, of: Sql = None) -> Sql:
    """The result of the first test that holds, or of the first value that equals `of`."""
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    return exp.Case(this=of, ifs=ifs, default=otherwise) if ifs else otherwise or exp.Null()


def among(value: Sql, options: Sequence[Sql]) -> Sql:
    """Whether a value equals one of some others."""
    if len(options) == 1:
        return exp.EQ(this=value, expression=options[0])
    return exp.In(this=value, expressions=list(options)) if options else any_of([])


def is_null(value: Sql) -> Sql:
    """Whether a value is NULL."""
    return exp.Is(this=value, expression=exp.Null())


def negated(test: Sql) -> Sql:
    """The opposite of a test; NULL stays NULL."""
    return exp.Not(this=test if isinstance(test, exp.Paren) else exp.Paren(this=test))


def all_of(tests: Sequence[Sql]) -> Sql:
    """Whether every test holds."""
    return _joined(exp.And, tests) if tests else exp.EQ(this=number(1), expression=number(1))


def any_of(tests: Sequence[Sql]) -> Sql:
    """Whether some test holds."""
    return _joined(exp.Or, tests) if tests else exp.EQ(this=number(1), expression=number(0))


def total(terms: Sequence[Sql]) -> Sql:
    """A sum."""
    return _joined(exp.Add, terms)


def _joined(operator: Callable[..., Sql], terms: Sequence[Sql]) -> Sql:
    """Terms in brackets, nested so that they stay below the engines' limits on depth."""
    if len(terms) > _MOST_TERMS:
        starts = range(0, len(terms), _MOST_TERMS)
        terms = [_joined(operator, terms[start : start + _MOST_TERMS]) for start in starts]
    joined = reduce(lambda left, right: operator(this=left, expression=right), terms)
    return joined if len(terms) == 1 else exp.Paren(this=joined)


def _pieces(text: str, dialect: Dialect) -> list[str]:
    if "\0" in text or Generator.SENTINEL_LINE_BREAK in text:
        raise ValueError(f"SQL cannot hold the text {text!r}.")
    escape = _INSIDE_ESCAPE.get(dialect.writer)
    return re.split(escape, text) if escape else [text]
