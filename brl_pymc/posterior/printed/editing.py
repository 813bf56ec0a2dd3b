"""Reading a list that a user wrote, and finding the rows that its rules match."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...data.columns import Column
from ...data.conditions import Condition, Conjunction, OneOf, describe, merge, sides
from ...rules.capture import first_match
from ...rules.decision_list import DEFAULT, DecisionList
from ...rules.parsing import parse_antecedent
from ...rules.wording import as_bound, reworded

_KEYWORD = re.compile(r"^(else\s+)?if\s+", re.IGNORECASE)
_LAST_LINES = {"", "else", "always", DEFAULT}


def rule_texts(rules: Any) -> list[str]:
    """Rules given as a list, or as the lines of one text, less blank lines and comments."""
    if isinstance(rules, DecisionList):
        return rules.texts
    if isinstance(rules, str):
        rules = [line for line in rules.splitlines() if not re.match(r"\s*#( |$)", line)]
    texts = list(rules) if isinstance(rules, Iterable) else [rules]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("rules must be a list of texts, such as ['age > 60 and sex = male'].")
    return [text.strip() for text in texts if text.strip() not in _LAST_LINES]


def read_rules(
    texts: Sequence[str], columns: Sequence[Column], printed: DecisionList
) -> list[Conjunction]:
    """The rules in these texts. One that stands as it is printed is the printed rule itself."""
    same = dict(zip(printed.texts, printed.rules, strict=True))
    keeps_word = any(_KEYWORD.match(f"{column.name} ") for column in columns)
    texts = [text if keeps_word else _KEYWORD.sub("", text) for text in texts]
    return [same.get(text) or merge(parse_antecedent(text, columns)) for text in texts]


def known_bits(
    rules: Sequence[Conjunction], known: Mapping[Condition, np.ndarray], width: int
) -> np.ndarray:
    """The rows (rule, word) that rules match, if `known` has those of their conditions."""
    forms = {form(c): rows for form in (reworded, as_bound) for c, rows in known.items()}
    forms.update(known)

    def rows_of(condition: Condition) -> np.ndarray:
        if condition in forms:
            return forms[condition]
        if isinstance(condition, OneOf) and len(condition.values) > 1:
            column, negated = condition.column, condition.negated
            levels = [rows_of(OneOf(column, (value,), negated)) for value in condition.values]
            return (np.bitwise_and if negated else np.bitwise_or).reduce(levels)
        raise ValueError(
            f"This model does not hold which training rows have {condition}; pass the rows too, "
            "as in with_rules(rules, X, y)."
        )

    parts = ([rows_of(side) for c in rule for side in sides(c)] for rule in rules)
    return np.array([*map(np.bitwise_and.reduce, parts)], np.uint64).reshape(len(rules), width)


def require_rows(rules: Sequence[Conjunction], bits: np.ndarray, weights: np.ndarray) -> None:
    """Refuse a list with a line that decides no row, since nothing could be said of that line."""
    positions = first_match(bits, range(len(rules)), len(weights))
    for position in np.flatnonzero(np.bincount(positions, weights, len(rules) + 1) == 0)[:1]:
        if position == len(rules):
            raise ValueError(
                "These rules leave no row to the final 'else'; take out the last rule, whose rows "
                "the 'else' then decides."
            )
        cause = "the rules above it take all its rows" if bits[position].any() else "none meets it"
        raise ValueError(f"The rule {describe(rules[position])!r} decides no row: {cause}.")
