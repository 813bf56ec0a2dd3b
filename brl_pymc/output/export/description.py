"""A model as JSON that another program can score with."""

import datetime as dt
import json
import math
from typing import Any

from ...networks.network import Network
from ...validation.decisions import TIE, Payoffs
from .comparisons import Comparison, rule_comparisons, state_comparisons, value_type
from .content import Content, ListContent
from .reading import reading_of

JSON_VERSION = 2


def to_json(content: Content, target: str) -> str:
    """The columns, and the rules or the nodes, with raw values."""
    run = content.convergence
    description = {
        "format_version": JSON_VERSION,
        "target": target,
        "classes": content.classes,
        "convergence": run and {"converged": bool(run.converged), "verdict": run.verdict},
        "notes": content.notes,
        "columns": {column.name: value_type(column) for column in content.columns},
        "reading": {column.name: reading_of(column) for column in content.columns},
        **(_rule_list(content) if isinstance(content, ListContent) else _network(content.network)),
        **({"decision": _decision(content.payoffs)} if content.payoffs else {}),
    }
    return json.dumps(description, indent=2, default=_text) + "\n"


def _text(value: Any) -> str:
    return value.isoformat() if isinstance(value, dt.date) else str(value)


def _decision(payoffs: Payoffs) -> dict[str, Any]:
    kind = "costs" if payoffs.are_costs else "utilities"
    return {"actions": payoffs.actions.tolist(), kind: payoffs.values.tolist(), "tie": TIE}


def _rule_list(content: ListContent) -> dict[str, Any]:
    def finite(value: Any) -> Any:  # JSON has no NaN and no infinity
        return None if isinstance(value, float) and not math.isfinite(value) else value

    values = {**content.outputs, **content.details}
    rules = [
        {
            "conditions": [_comparison(comparison) for comparison in rule_comparisons(rule)],
            **{name: finite(by_rule[number]) for name, by_rule in values.items()},
        }
        for number, rule in enumerate([*content.rule_list.rules, ()])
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
