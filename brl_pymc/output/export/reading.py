"""How a column is read, as plain values for the exported module and the JSON."""

from typing import Any

from ...data.cells import NO_NUMBER
from ...data.columns import Column
from .comparisons import missing_values, raw_fill, rounds_float32


def reading_of(column: Column) -> dict[str, Any]:
    """All that another program needs to read a column's cells as the model does."""
    has_levels = column.kind in ("category", "ordered")
    return {
        "levels": list(column.levels) if has_levels else None,
        "missing_text": sorted(column.missing_words if has_levels else column.notation.missing),
        "missing_lower_text": [] if has_levels else sorted(NO_NUMBER),
        "missing_values": missing_values(column),
        "fill": raw_fill(column),
        "unit": "days" if column.duration else column.notation.unit,
        "decimal": column.notation.decimal or ".",
        "round_float32": rounds_float32(column),
    }
