"""A long computation on each row, as a chain of SELECTs."""

from collections.abc import Iterable, Mapping
from itertools import count

from .sql_text import double

MAX_SQL_COLUMNS = 1_600  # PostgreSQL's limit, and the lowest
ROW = "brl_row"


class TooWideError(ValueError):
    """A SELECT would have more columns than an engine allows."""


class Chain:
    """SELECTs that each add columns to the one before, called ``t``, and carry those still needed.

    Each is materialised, or the engines would paste its expressions into every later use.
    """

    def __init__(self, source: str, first: Mapping[str, str]) -> None:
        self.selects: list[str] = []
        self.last = source
        self.carried = {ROW: None}
        self._new = dict(first)
        self._numbers = count()
        self.select()

    def add(self, expression: str) -> str:
        """The name of a new column of the next SELECT."""
        name = f"v{next(self._numbers)}"
        self._new[name] = double(expression)
        return name

    def drop(self, names: Iterable[str]) -> None:
        """Carry these no further; the next SELECT can still read them."""
        for name in names:
            del self.carried[name]

    def expand(self, name: str, size: int) -> None:
        """Repeat each row in which a column is NULL, once for each of its values."""
        self.drop([name])
        self._new[name] = "k.state"
        states = f"SELECT 0 AS state{''.join(f' UNION ALL SELECT {s}' for s in range(1, size))}"
        self.select(f" JOIN ({states}) AS k ON t.{name} IS NULL OR t.{name} = k.state")

    def select(self, clause: str = "") -> None:
        """End the SELECT that holds the columns added so far."""
        if not self._new:
            return
        columns = [", ".join(self.carried), *(f"{e} AS {name}" for name, e in self._new.items())]
        self.carried, self._new = self.carried | dict.fromkeys(self._new), {}
        if len(self.carried) > MAX_SQL_COLUMNS:
            raise TooWideError(
                f"This network needs more than {MAX_SQL_COLUMNS:,} columns at once in SQL; "
                "export it as Python, or fit it with fewer inputs, bins or categories."
            )
        source, self.last = self.last, f"brl_{len(self.selects)}"
        body = ",\n  ".join(columns)
        self.selects.append(
            f"{self.last} AS MATERIALIZED (SELECT {body}\n  FROM {source} AS t{clause})"
        )
