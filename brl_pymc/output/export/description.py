"""A model as JSON that another program can score with."""

import json
from typing import Any

from ...networks.network import Network
from ...rules.rule_list import RuleList
from .comparisons import Comparison, rule_comparisons, state_comparisons, value_type

JSON_VERSION = 1


def to_json(model: RuleList | Network, target: str, classes: list[Any]) -> str:
    """The columns, and the rules or the nodes, with raw values."""
    description = {
        "format_version": JSON_VERSION,
        "target": target,
        "classes": classes,
        "columns": {column.name: value_type(column) for column in model.columns},
        **(_network(model) if isinstance(model, Network) else _rule_list(model)),
    }
    return json.dumps(description, indent=2, default=lambda moment: moment.isoformat()) + "\n"


def _rule_list(model: RuleList) -> dict[str, Any]:
    rules = [
        {
            "conditions": [_comparison(comparison) for comparison in rule_comparisons(rule)],
            "counts": model.counts[number].tolist(),
            "probabilities": model.probabilities[number].tolist(),
            "intervals": model.intervals[number].tolist(),
        }
        for number, rule in enumerate([*model.rules, ()])
    ]
    return {"rules": rules}


def _network(model: Network) -> dict[str, Any]:
    nodes = [
        {
            "name": variable.name,
            "states": variable.states,
            "conditions": [_comparison(c) for c in state_comparisons(variable)] if node else [],
            "parents": [model.names[parent] for parent in model.parents[node]],
            "counts": model.counts[node].tolist(),
            "probabilities": model.probabilities[node].tolist(),
        }
        for node, variable in enumerate(model.variables)
    ]
    return {"class_counts": model.class_counts.tolist(), "nodes": nodes}


def _comparison(comparison: Comparison) -> dict[str, Any]:
    return {**vars(comparison), "column": comparison.column.name}
