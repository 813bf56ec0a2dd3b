"""Saying what a model does with a missing value that training never showed."""

from collections.abc import Iterable

from .columns import Column


def gap_note(columns: Iterable[Column]) -> str:
    """The line under a printed list that says which values fill gaps; empty if none does."""
    fills = [f"{c.name} = {c.show(c.fill)}" for c in columns if c.fill is not None]
    return f"A missing value is taken as typical: {', '.join(fills)}." if fills else ""
