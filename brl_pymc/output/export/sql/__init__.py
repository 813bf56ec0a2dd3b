"""A model as one query."""

from collections.abc import Sequence

from ....data.table import quoted
from ..content import Content, ListContent
from .dialects import DIALECTS
from .network import network_query
from .rules import list_query
from .source import Source
from .syntax import commented, write


def to_sql(content: Content, table: str | Sequence[str], dialect: str) -> str:
    """The query that adds a model's outputs to a table's columns."""
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be one of {quoted(DIALECTS, 20)}, not {dialect!r}.")
    source = Source(table, content.columns, DIALECTS[dialect])
    if isinstance(content, ListContent):
        query = list_query(content, source)
    else:
        query = network_query(content, source)
    return write(commented(query, content.notes), source.dialect)
