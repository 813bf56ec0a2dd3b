"""A long computation on each row, as a series of SELECTs."""

from collections.abc import Iterable, Mapping
from itertools import count

from sqlglot import exp

from .dialects import Dialect
from .syntax import Sql, aliased, among, any_of, double, is_null, line, number, verbatim

MAX_SQL_COLUMNS = 1_600  # PostgreSQL's limit


class TooWideError(ValueError):
    """A SELECT would have more columns than an engine allows."""


class Selects:
    """SELECTs that each add columns to the one before, called ``t``, and carry those still needed.

    Each is materialised, or else DISTINCT, lest the engine paste its expressions into every later
    use. The column `key` is always carried.
    """

    def __init__(self, source: str, key: str, first: Mapping[str, Sql], dialect: Dialect) -> None:
        self.steps: list[Sql] = []
        self.last, self.key, self.dialect = source, key, dialect
        self.carried = {key: None}
        self._new = dict(first)
        self._numbers = count()
        self.select(always=True)

    def add(self, value: Sql) -> str:
        """The name of a new column of the next SELECT."""
        name = f"v{next(self._numbers)}"
        self._new[name] = double(value)
        return name

    def drop(self, names: Iterable[str]) -> None:
        """Carry these no further; the next SELECT can still read them."""
        for name in names:
            del self.carried[name]

    def expand(self, name: str, size: int) -> None:
        """Repeat each row in which a column is NULL, once for each of its values."""
        self.drop([name])
        self._new[name] = state = verbatim("k.state")
        rows = [exp.select(exp.alias_(number(value), "state")) for value in range(size)]
        states = line(exp.union(*rows, distinct=False, copy=False).subquery(), self.dialect)
        own = verbatim(f"t.{name}")
        query = self.select()
        query.append("joins", exp.Join(this=exp.alias_(states, "k"), kind="CROSS"))
        query.set("where", exp.Where(this=any_of([is_null(own), among(own, [state])])))

    def select(self, *, always: bool = False) -> Sql:
        """End the SELECT that holds the columns added so far, and return it if there is one."""
        if not (self._new or always):
            return None
        carried, new = (
            [exp.Column(this=exp.Identifier(this=name)) for name in self.carried],
            self._new,
        )
        self.carried, self._new = self.carried | dict.fromkeys(new), {}
        if len(self.carried) > MAX_SQL_COLUMNS:
            raise TooWideError(
                f"This network needs more than {MAX_SQL_COLUMNS:,} columns at once in SQL; "
                "export it as Python, or fit it with fewer inputs, bins or categories."
            )
        added = [
            exp.Alias(this=line(v, self.dialect), alias=exp.Identifier(this=n))
            for n, v in new.items()
        ]
        query = exp.Select(expressions=[*carried, *added])
        query.from_(step_named(self.last, "t"), copy=False)
        query.set("distinct", None if self.dialect.materializes else exp.Distinct())
        self.last = f"brl_{len(self.steps)}"
        self.steps.append(step(self.last, query, self.dialect))
        return query


def step(name: str, query: Sql, dialect: Dialect) -> Sql:
    """A step of a WITH."""
    return aliased(exp.CTE(this=query, materialized=dialect.materializes or None), name)


def step_named(name: str, alias: str) -> Sql:
    """An earlier step, to select from."""
    return aliased(exp.Table(this=exp.to_identifier(name)), alias)
