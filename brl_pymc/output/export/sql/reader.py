"""What reading a column in SQL takes, whatever the column holds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from sqlglot import exp

from ....data.columns import Column
from ..comparisons import Comparison
from .dialects import Dialect
from .syntax import (
    Sql,
    among,
    any_of,
    call,
    case,
    identifier,
    is_null,
    line,
    number,
    string,
    template,
)


class Reader(ABC):
    """One column of the table called ``t``.

    Its tests are right for the cells that are `readable`, and `guard` stops the query at any other.
    A test may be NULL, which counts as false.
    """

    def __init__(self, column: Column, dialect: Dialect) -> None:
        self.column, self.dialect = column, dialect
        # Unqualified, SQLite takes an unknown name for text.
        cell = exp.Column(this=identifier(column.name, dialect), table=exp.to_identifier("t"))
        self.cell = line(cell, dialect)
        self.text = self.apply(dialect.text)
        self.trimmed = line(call("TRIM", self.text), dialect)
        self.lowered = line(call("LOWER", self.trimmed), dialect)

    @abstractmethod
    def holds(self, comparison: Comparison) -> Sql:
        """A comparison, on the value that fills the gap where the cell is one."""

    @abstractmethod
    def readable(self) -> Sql:
        """Whether a cell that is not NULL is read as the model reads it."""

    def state(self, comparisons: Sequence[Comparison]) -> Sql:
        """The position of the first comparison that holds; NULL if none does."""
        tests = (line(self.holds(comparison), self.dialect) for comparison in comparisons)
        return case((test, number(state)) for state, test in enumerate(tests))

    def guard(self) -> Sql:
        """A test that holds, or else stops the query with the column's name and the cell."""
        start = string(f"The model cannot read {self.column.name} in SQL from: ", self.dialect)
        message = exp.DPipe(this=start, expression=self.text)
        fine = any_of([is_null(self.cell), self.readable()])
        outcome = case([(fine, number(1))], template(self.dialect.fail, self.dialect, message))
        return line(among(outcome, [number(1)]), self.dialect)

    def apply(self, text: str) -> Sql:
        """One of the dialect's templates, on the cell."""
        return template(text, self.dialect, self.cell)

    def sound(self, text: str) -> list[Sql]:
        """One of the dialect's conditions for a right reading, if it has that one."""
        return [self.apply(text)] if text else []

    def has(self, character: str) -> Sql:
        """Whether the cell's text has a character."""
        without = call(
            "REPLACE", self.text, string(character, self.dialect), string("", self.dialect)
        )
        return exp.NEQ(this=without, expression=self.text)

    def spelt(self, value: Sql, words: Iterable[str]) -> Sql:
        """Whether some text is one of these words."""
        return among(value, [string(word, self.dialect) for word in sorted(set(words))])
