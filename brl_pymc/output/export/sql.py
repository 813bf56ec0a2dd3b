"""A model as one SELECT."""

from collections.abc import Sequence
from typing import Any

from ...data.table import quoted
from ...networks.network import Network
from ...rules.rule_list import RuleList
from .comparisons import rule_comparisons
from .sql_network import network_query
from .sql_text import DIALECTS, case, double, holds, identifier, literal, table_name


def to_sql(
    model: RuleList | Network, classes: list[Any], table: str | Sequence[str], dialect: str
) -> str:
    """The query that adds a prediction and the class probabilities to a table's columns."""
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be one of {quoted(DIALECTS)}, not {dialect!r}.")
    if isinstance(model, Network):
        return network_query(model, classes, table_name(table), dialect)
    tests = [
        " AND ".join(holds(comparison, dialect) for comparison in rule_comparisons(rule))
        for rule in model.rules
    ]

    # Each column repeats the rules, since a subquery's names could clash with the table's own.
    def by_rule(values: Sequence[Any]) -> str:
        *results, default = map(literal, values)
        return case(zip(tests, results, strict=True), default, "\n    ")

    outputs = {
        "rule": by_rule(range(len(model) + 1)),
        "prediction": by_rule([classes[code] for code in model.probabilities.argmax(axis=1)]),
    }
    for label, probabilities in zip(classes, model.probabilities.T.tolist(), strict=True):
        outputs[f"P({label})"] = double(by_rule(probabilities))
    columns = "".join(f",\n  {value} AS {identifier(name)}" for name, value in outputs.items())
    return f"SELECT\n  t.*{columns}\nFROM {table_name(table)} AS t\n"
