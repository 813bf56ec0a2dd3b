"""A model as one query."""

from collections.abc import Sequence

from ....data.parameters import check_choice
from ..content import Content, ListContent
from .dialects import DIALECTS
from .network import network_query
from .rules import list_query
from .source import Source
from .syntax import commented, write


def to_sql(content: Content, table: str | Sequence[str], dialect: str) -> str:
    """The query that adds a model's outputs to a table's columns."""
    check_choice("dialect", dialect, DIALECTS)
    source = Source(table, content.columns, DIALECTS[dialect])
    if isinstance(content, ListContent):
        query = list_query(content, source)
    else:
        query = network_query(content, source)
    return write(commented(query, content.notes), source.dialect)
