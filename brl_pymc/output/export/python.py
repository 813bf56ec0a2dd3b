"""A model as a Python module that needs only the standard library."""

import datetime as dt
import inspect
import math
from dataclasses import dataclass
from pprint import pformat
from typing import Any

from ...data.columns import Column
from ...data.notation import fold
from . import cell_readers
from .comparisons import Comparison, rule_comparisons, state_comparisons, value_type
from .content import Content, ListContent, NetworkContent
from .reading import reading_of

_START = '''"""A model exported by brl-pymc. A row is a mapping from column names to values."""

import datetime as dt
import itertools
import math
import unicodedata
from typing import Any

NOTES = {notes}


def predict(row):
    """The prediction; of classes, the most probable."""
    return outputs(row)["prediction"]
'''

_DECIDE = '''

def decide(row):
    """The best action; the first one wins a tie."""
    return outputs(row)["action"]
'''

_LIST = '''

# What each rule gives, the default rule last.
OUTPUTS = {outputs}


def outputs(row):
    """The number of the rule that decides a row, and what that rule gives, as a dict."""
    rule = decision_rule(row)
    return {{"rule": rule, **OUTPUTS[rule]}}


def decision_rule(row):
    """The number of the first rule that matches; the last number is the default rule."""
{body}
'''

_LIST_OF_CLASSES = '''

CLASSES = {classes}


def predict_proba(row):
    """The probability of each class, as a dict."""
    return dict(zip(CLASSES, list(outputs(row).values())[-len(CLASSES) :]))
'''

_NETWORK = '''

CLASSES = {classes}
# Node 0 is the class. A table has an axis for each member of its node's family.
FAMILIES = {families}
SIZES = {sizes}
TABLES = {tables}
CLASS_SHARES = {shares}
# (node, factors, scope): the product of some factors, without a node, is the next factor.
STEPS = {steps}
REMAINING = {remaining}
# Each output's options, and the least and the most that each is worth under each class.
CHOICES = {choices}


def outputs(row):
    """The prediction, any action, and the probability of each class, as a dict."""
    shares = predict_proba(row)
    chosen = {{name: _best(shares.values(), *choice) for name, choice in CHOICES.items()}}
    return {{**chosen, **{{f"P({{label}})": share for label, share in shares.items()}}}}


def predict_proba(row):
    """The probability of each class, as a dict. Unknown inputs are summed out."""
    options = [range(n) if s is None else [s] for s, n in zip([None, *_states(row)], SIZES)]
    scores = [_log_score(code, options) for code in range(len(CLASSES))]
    total = _log_sum(scores)
    if total == -math.inf:
        return dict(zip(CLASSES, CLASS_SHARES))
    return {{label: math.exp(score - total) for label, score in zip(CLASSES, scores)}}


def _best(shares, options, least, most):
    def expected(values):
        return sum(share * value for share, value in zip(shares, values))

    bar = max(map(expected, least))
    return next(option for option, values in zip(options, most) if expected(values) >= bar)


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


def to_python(content: Content) -> str:
    """Source code that defines ``outputs(row)`` and ``predict(row)``, among others."""
    readings = {column.name: reading_of(column) for column in content.columns}
    readers = inspect.getsource(cell_readers)
    parts = [
        _START.format(notes=_shown(content.notes)),
        _DECIDE if content.payoffs else "",
        _rule_list(content) if isinstance(content, ListContent) else _network(content),
        f"\n\n# How each column is read.\nREADING = {_shown(readings)}\n\n\n",
        readers[readers.index("def ") :],
        f"\n\n{inspect.getsource(fold)}",
    ]
    return "".join(parts)


def _rule_list(content: ListContent) -> str:
    names, lines = _read(content.columns)
    for number, rule in enumerate(content.rule_list.rules):
        test = " and ".join(_holds(c, names) for c in rule_comparisons(rule))
        lines += [f"if {test}:", f"    return {number}"]
    body = _indented([*lines, f"return {len(content.rule_list)}"])
    by_rule = zip(*content.outputs.values(), strict=True)
    outputs = [dict(zip(content.outputs, values, strict=True)) for values in by_rule]
    classes = _LIST_OF_CLASSES.format(classes=_shown(content.classes)) if content.classes else ""
    return classes + _LIST.format(outputs=_shown(outputs), body=body)


def _network(content: NetworkContent) -> str:
    model = content.network
    names, lines = _read(model.columns)
    tests = [", ".join(_holds(c, names) for c in state_comparisons(v)) for v in model.variables[1:]]
    constants = {
        "families": [(*parents, node) for node, parents in enumerate(model.parents)],
        "sizes": model.sizes,
        "tables": [table.tolist() for table in model.probabilities],
        "shares": (model.class_counts / model.class_counts.sum()).tolist(),
        "steps": [(step.node, step.factors, step.scope) for step in model.plan.steps],
        "remaining": model.plan.remaining,
        "classes": content.classes,
        "choices": {
            name: (payoffs.actions.tolist(), *(bound.tolist() for bound in payoffs.bounds))
            for name, payoffs in content.choices.items()
        },
    }
    body = _indented([*lines, "return [", *(f"    _first({test})," for test in tests), "]"])
    return _NETWORK.format(body=body, **{name: _shown(value) for name, value in constants.items()})


def _read(columns: tuple[Column, ...]) -> tuple[dict[str, str], list[str]]:
    """A variable for each column, and the lines that set them."""
    names = {column.name: f"x{number}" for number, column in enumerate(columns)}
    return names, [
        f"{names[c.name]} = _read(row, {c.name!a}, READING, _{value_type(c)})" for c in columns
    ]


def _holds(comparison: Comparison, names: dict[str, str]) -> str:
    name, operator = names[comparison.column.name], comparison.operator
    values = ", ".join(map(_shown, comparison.values))
    if operator.endswith("missing"):
        return f"{name} {operator.replace('missing', 'None')}"
    if operator == "in":
        return f"{name} in [{values}]"
    return f"{name} is not None and {name} {operator} " + (
        f"[{values}]" if "in" in operator else values
    )


def _shown(value: Any) -> str:
    """A value as source code in ASCII."""
    return pformat(_literal(value), width=100, compact=True, sort_dicts=False)


@dataclass(frozen=True)
class _Source:
    text: str

    def __repr__(self) -> str:
        return self.text


def _literal(value: Any) -> Any:
    """A value whose repr is source code. An object of any other type is written as its text."""
    if isinstance(value, dict):
        return {_literal(key): _literal(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_literal, value))
    if isinstance(value, dt.date):
        kind = "datetime" if isinstance(value, dt.datetime) else "date"
        return _Source(f"dt.{kind}.fromisoformat({value.isoformat()!r})")
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else _Source(f"float('{value}')")
    return value if value is None or isinstance(value, int) else _Source(ascii(str(value)))


def _indented(lines: list[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)
