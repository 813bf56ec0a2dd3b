"""Why a list decides a row as it does: the rule that it meets, and how it misses those above."""

import numpy as np
import pandas as pd

from ..data.columns import UNSEEN
from ..data.conditions import Condition, Missing, OneOf, Range, sides
from ..data.table import Table, encode_table
from .decision_list import DEFAULT, DecisionList
from .wording import reworded


def explanation(rules: DecisionList, row: Table) -> pd.DataFrame:
    """A line for each rule down to the one that decides a row, whose gaps are not yet filled."""
    filled = encode_table(row, rules.columns)
    decided, lines = int(rules.decision_rule(filled)[0]), []
    for position, rule in enumerate([*rules.rules, ()][: decided + 1]):
        failed = [s for c in rule for s in sides(c) if not s.holds(filled[c.column.name])[0]]
        columns = dict.fromkeys(condition.column for condition in failed or rule)
        facts = []
        for column in columns:
            own, used = row[column.name][0], filled[column.name][0]
            fact = f"{column.name} = {column.show(used)}"
            if np.isnan(own):
                fact = f"{column.name} is missing"
                fact += "" if np.isnan(used) else f", taken as {column.show(used)}"
            elif column.levels and used == UNSEEN:
                fact = f"{column.name} has a new or rare value"
            facts.append(fact)
        lines.append((position == decided, " and ".join(map(str, failed)), "; ".join(facts)))
    table = pd.DataFrame(lines, columns=["decides", "unmet", "because"]).rename_axis("rule")
    table.insert(0, "antecedent", [*rules.texts, DEFAULT][: decided + 1])
    return table


def reason_codes(rules: DecisionList, table: Table) -> tuple[list[str], np.ndarray]:
    """What kept rows from the rules above their own: the distinct texts, and each row's.

    A text reads "rule 0: age <= 60; rule 1: smoker = no, bmi is missing".
    """
    table = encode_table(table, rules.columns)
    decided = rules.decision_rule(table)
    texts, codes = [""], np.zeros(table.n_rows, np.intp)
    for position, rule in enumerate(rules.rules):
        for side in (side for condition in rule for side in sides(condition)):
            name, values = side.column.name, table[side.column.name]
            states = (~side.holds(values) & (decided > position)).astype(np.intp)
            if not isinstance(side, Missing):
                states *= 1 + np.isnan(values)
            if isinstance(side, Range) and side.column.levels:
                states *= 1 + 2 * (values == UNSEEN)
            facts = ["", str(_opposite(side)), f"{name} is missing", f"{name} has a new value"]
            codes, found = pd.factorize(4 * codes + states)
            texts = [_with_fact(texts[n // 4], position, facts[n % 4]) for n in found.tolist()]
    return texts, codes


def _with_fact(text: str, position: int, fact: str) -> str:
    opening = f"rule {position}: "
    _, begun, facts = f"; {text}".rpartition(f"; {opening}")
    if not fact or (begun and facts.endswith(fact)):
        return text
    return f"{text}, {fact}" if begun else f"{text}{'; ' * bool(text)}{opening}{fact}"


def _opposite(condition: Condition) -> Condition:
    """What holds of a value that is present and fails a one-sided condition."""
    column = condition.column
    if isinstance(condition, Range):
        return reworded(Range(column, low=condition.high, high=condition.low))
    if isinstance(condition, Missing):
        return Missing(column, not condition.negated)
    if column.summary and column.summary.binary and len(condition.values) == 1:
        return OneOf(column, (1 - condition.values[0],), condition.negated)
    return reworded(OneOf(column, condition.values, not condition.negated))
