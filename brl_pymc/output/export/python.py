"""A model as a Python module that needs only the standard library."""

import datetime as dt
from pprint import pformat
from typing import Any

from ...data.columns import Column
from ...networks.network import Network
from ...rules.rule_list import RuleList
from .comparisons import Comparison, Value, rule_comparisons, state_comparisons, value_type

_START = '''"""A classifier exported by brl-pymc. A row is a mapping from column names to values."""

import datetime as dt
import itertools
import math

CLASSES = {classes}


def predict(row):
    """The most probable class."""
    probabilities = predict_proba(row)
    return max(probabilities, key=probabilities.get)
'''

_LIST = '''
PROBABILITIES = {probabilities}


def predict_proba(row):
    """The probability of each class, as a dict."""
    return dict(zip(CLASSES, PROBABILITIES[decision_rule(row)]))


def decision_rule(row):
    """The number of the first rule that matches; the last number is the default rule."""
{body}
'''

_NETWORK = '''
# Node 0 is the class. A table has an axis for each member of its node's family.
FAMILIES = {families}
SIZES = {sizes}
TABLES = {tables}
CLASS_SHARES = {shares}
# (node, factors, scope): the product of some factors, without a node, is the next factor.
STEPS = {steps}
REMAINING = {remaining}


def predict_proba(row):
    """The probability of each class, as a dict. Unknown inputs are summed out."""
    options = [range(n) if s is None else [s] for s, n in zip([None, *_states(row)], SIZES)]
    scores = [_log_score(code, options) for code in range(len(CLASSES))]
    total = _log_sum(scores)
    if total == -math.inf:
        return dict(zip(CLASSES, CLASS_SHARES))
    return {{label: math.exp(score - total) for label, score in zip(CLASSES, scores)}}


def _log_score(code, options):
    results = []

    def log_factor(index, at):
        if index >= len(TABLES):
            scope, values = results[index - len(TABLES)]
            return values[tuple(at[node] for node in scope)]
        value = TABLES[index]
        for node in FAMILIES[index]:
            value = value[at[node]]
        return math.log(value) if value else -math.inf

    for node, factors, scope in STEPS:
        values = {{}}
        for states in itertools.product(*(options[member] for member in scope)):
            cells = [{{0: code, node: s, **dict(zip(scope, states))}} for s in options[node]]
            values[states] = _log_sum([sum(log_factor(f, at) for f in factors) for at in cells])
        results.append((scope, values))
    return sum(log_factor(index, {{0: code}}) for index in REMAINING)


def _log_sum(logs):
    peak = max(logs)
    return peak if peak == -math.inf else peak + math.log(sum(math.exp(x - peak) for x in logs))


def _first(*tests):
    return tests.index(True) if True in tests else None


def _states(row):
{body}
'''

_READERS = """

def _is_missing(value):
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaN", "NaT", "<NA>")


def _text(value):
    if isinstance(value, (int, float)) and not isinstance(value, bool) and value % 1 == 0:
        value = int(value)
    return None if _is_missing(value) else str(value)


def _number(value):
    if isinstance(value, str):
        value = {"": None, "true": 1, "false": 0}.get(value.strip().lower(), value)
    if isinstance(value, dt.timedelta):
        value /= dt.timedelta(days=1)
    return None if _is_missing(value) or math.isnan(float(value)) else float(value)


def _date(value):
    if _is_missing(value) or value == "":
        return None
    moment = dt.datetime.fromisoformat(str(value))
    return moment.astimezone(dt.timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment
"""


def to_python(model: RuleList | Network, classes: list[Any]) -> str:
    """Source code that defines ``predict_proba(row)`` and ``predict(row)``."""
    middle = _network(model) if isinstance(model, Network) else _rule_list(model)
    return _START.format(classes=ascii(classes)) + "\n" + middle + _READERS


def _rule_list(model: RuleList) -> str:
    names, lines = _read(model.columns)
    for number, rule in enumerate(model.rules):
        test = " and ".join(_holds(c, names) for c in rule_comparisons(rule))
        lines += [f"if {test}:", f"    return {number}"]
    body = _indented([*lines, f"return {len(model)}"])
    return _LIST.format(probabilities=pformat(model.probabilities.tolist()), body=body)


def _network(model: Network) -> str:
    names, lines = _read(model.columns)
    tests = [", ".join(_holds(c, names) for c in state_comparisons(v)) for v in model.variables[1:]]
    constants = {
        "families": [(*parents, node) for node, parents in enumerate(model.parents)],
        "sizes": model.sizes,
        "tables": [table.tolist() for table in model.probabilities],
        "shares": (model.class_counts / model.class_counts.sum()).tolist(),
        "steps": [(step.node, step.factors, step.scope) for step in model.plan.steps],
        "remaining": model.plan.remaining,
    }
    body = _indented([*lines, "return [", *(f"    _first({test})," for test in tests), "]"])
    shown = {name: pformat(value, width=100, compact=True) for name, value in constants.items()}
    return _NETWORK.format(body=body, **shown)


def _read(columns: tuple[Column, ...]) -> tuple[dict[str, str], list[str]]:
    """A variable for each column, and the lines that set them."""
    names = {column.name: f"x{number}" for number, column in enumerate(columns)}
    return names, [f"{names[c.name]} = _{value_type(c)}(row[{c.name!a}])" for c in columns]


def _holds(comparison: Comparison, names: dict[str, str]) -> str:
    name, operator = names[comparison.column.name], comparison.operator
    values = ", ".join(map(_literal, comparison.values))
    if operator.endswith("missing"):
        return f"{name} {operator.replace('missing', 'None')}"
    if operator == "in":
        return f"{name} in [{values}]"
    return f"{name} is not None and {name} {operator} " + (
        f"[{values}]" if "in" in operator else values
    )


def _literal(value: Value) -> str:
    return ascii(value).replace("datetime.", "dt.", isinstance(value, dt.datetime))


def _indented(lines: list[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)
