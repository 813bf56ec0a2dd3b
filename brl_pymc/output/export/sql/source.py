"""The user's table, as a query reads it."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from ....data.columns import Column
from ..comparisons import value_type
from .dialects import Dialect
from .levels import Levels
from .measures import Dates, Numbers
from .reader import Reader
from .syntax import Sql, aliased, all_of, table_name

_READERS: dict[str, type[Reader]] = {"number": Numbers, "date": Dates, "text": Levels}


class Source:
    """A table called ``t``, with a reader for each column that a model needs."""

    def __init__(
        self, table: str | Sequence[str], columns: Iterable[Column], dialect: Dialect
    ) -> None:
        self.dialect = dialect
        self.readers = {c.name: _READERS[value_type(c)](c, dialect) for c in columns}
        self._table = table_name(table, dialect)

    def select(self, *columns: Sql) -> Sql:
        """A SELECT of every row, which fails at a cell that SQL cannot read as the model does."""
        query = exp.Select(expressions=list(columns)).from_(aliased(self._table, "t"), copy=False)
        if guards := [reader.guard() for reader in self.readers.values()]:
            query.set("where", exp.Where(this=all_of(guards).unnest()))
        return query


def every_column() -> Sql:
    """``t.*``"""
    return exp.Column(this=exp.Star(), table=exp.to_identifier("t"))
