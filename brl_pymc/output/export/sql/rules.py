"""A rule list as one SELECT."""

from collections.abc import Sequence
from typing import Any

from ....data.conditions import describe
from ..comparisons import rule_comparisons
from ..content import ListContent
from .source import Source, every_column
from .syntax import Sql, all_of, case, commented, constants, double, line, named


def list_query(content: ListContent, source: Source) -> Sql:
    """The table's columns, the number of the rule that decides, and that rule's outputs."""
    dialect, tests = source.dialect, []
    for rule in content.rule_list.rules:
        parts = [source.readers[c.column.name].holds(c) for c in rule_comparisons(rule)]
        tests.append(line(all_of(parts).unnest(), dialect))

    # Each column repeats the rules, since a subquery's names could clash with the table's own.
    def by_rule(values: Sequence[Any]) -> Sql:
        *results, default = constants(values, dialect)
        for result, rule in zip(results, content.rule_list.rules, strict=True):
            commented(result, [describe(rule)])
        chosen = case(zip(tests, results, strict=True), default)
        return double(chosen) if all(isinstance(value, float) for value in values) else chosen

    outputs = {"rule": range(len(tests) + 1), **content.outputs}
    columns = named({name: by_rule(values) for name, values in outputs.items()}, dialect)
    return source.select(every_column(), *columns)
