"""Saying what a model does with a missing value that training never showed."""

from collections.abc import Iterable

from .columns import Column


def gap_note(columns: Iterable[Column]) -> str:
    """The line under a printed model that says how it treats such gaps; empty if none can arise.

    A list takes the column's typical value, and a network averages over the column.
    """
    complete = [column for column in columns if column.summary and not column.summary.missing]
    if fills := [f"{c.name} = {c.show(c.fill)}" for c in complete if c.fill is not None]:
        return f"A missing value is taken as typical: {', '.join(fills)}."
    return "A missing value is averaged over." if complete else ""
