"""What a user asks of the printed list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ...data.cells import quoted
from ...data.columns import Column
from ...data.parameters import check_whole
from ...data.table import require_columns


@dataclass(frozen=True)
class ListSettings:
    """Checked settings.

    Attributes
    ----------
    max_rules, max_conditions : int or None
    positive : int or None
        The code of the ``pos_label``, if one was given.
    falling : bool or None
        None is a falling list if that costs little.
    signs : mapping
        For each constrained column, 1 or -1.
    """

    max_rules: int | None = None
    max_conditions: int | None = None
    positive: int | None = None
    falling: bool | None = None
    signs: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in "max_rules", "max_conditions":
            if getattr(self, name) is not None:
                check_whole(name, getattr(self, name), 0)


def read_settings(
    classes: np.ndarray | None,
    names: Sequence[str],
    columns: Sequence[Column],
    *,
    max_rules: Any = None,
    max_conditions: Any = None,
    pos_label: Any = None,
    falling: Any = "auto",
    monotonic_cst: Any = None,
) -> ListSettings:
    """Check the estimator's parameters of these names.

    Parameters
    ----------
    classes : ndarray, or None if the outcome has none
    names : sequence of str
        Those of all inputs, in order.
    columns : sequence of Column
        The inputs that rules may read.
    """
    positive = None if classes is None else _read_pos_label(pos_label, classes)
    falls, signs = _read_falling(falling), _read_signs(monotonic_cst, names, columns)
    if classes is not None and len(classes) > 2:
        if positive is None and (falls or signs):
            raise ValueError(
                f"With {len(classes)} classes, {'falling' if falls else 'monotonic_cst'} needs "
                f"pos_label, the class at risk: one of {quoted(classes.tolist())}."
            )
        falls = bool(falls)
    return ListSettings(max_rules, max_conditions, positive, falls, signs)


def _read_falling(falling: Any) -> bool | None:
    if isinstance(falling, bool | np.bool_):
        return bool(falling)
    if not isinstance(falling, str) or falling != "auto":
        raise ValueError(f"falling must be True, False or 'auto', not {falling!r}.")
    return None


def _read_pos_label(label: Any, classes: np.ndarray) -> int | None:
    """The code of a class, given as itself or as it is printed."""
    if label is None:
        return None
    for forms, wanted in (classes.tolist(), label), ([*map(str, classes)], str(label)):
        if np.ndim(label) == 0 and wanted in forms:
            return forms.index(wanted)
    raise ValueError(f"pos_label={label!r} is not one of the classes, {quoted(classes.tolist())}.")


def _read_signs(
    constraints: Any, names: Sequence[str], columns: Sequence[Column]
) -> dict[str, int]:
    """``monotonic_cst`` by column name, less the zeros."""
    if constraints is None:
        return {}
    if isinstance(constraints, Mapping | pd.Series):
        given = {f"x{n}" if isinstance(n, Integral) else n: s for n, s in constraints.items()}
        require_columns(map(str, given), names)
    elif np.shape(constraints) == (len(names),):
        given = dict(zip(names, constraints, strict=True))
    else:
        raise ValueError(
            "monotonic_cst must be a dict by column name, or hold one entry for each of the "
            f"{len(names):,} columns, not {constraints!r}."
        )
    for name, sign in given.items():
        if np.ndim(sign) or sign not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst of column {name!r} must be 1, 0 or -1, not {sign!r}.")
    for column in columns:
        if column.kind == "category" and given.get(column.name):
            raise ValueError(
                f"Column {column.name!r} has no order, so it cannot be in monotonic_cst; make it "
                "an ordered category."
            )
    return {name: int(sign) for name, sign in given.items() if sign}
