"""Showing how a run goes: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LINES = 5.0


class Reporter:
    """Writes to standard error. If it is not `wanted`, it does nothing and reads no clock."""

    def __init__(self, wanted: bool) -> None:
        self._console = Console(stderr=True) if wanted else None
        self._started = self._last_line = time.monotonic() if wanted else 0.0

    @contextmanager
    def round(self, label: str, total: float) -> Iterator[Callable[[float], None] | None]:
        """Yields a function that takes each amount of work done."""
        console = self._console
        if console is None:
            yield None
        elif console.is_interactive or console.is_jupyter:
            columns = TextColumn(label), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
            with Progress(*columns, console=console, transient=True) as bar:
                yield partial(bar.advance, bar.add_task(label, total=total))
        else:
            done = 0.0

            def advance(amount: float) -> None:
                nonlocal done
                done += amount
                if (now := time.monotonic()) > self._last_line + _SECONDS_BETWEEN_LINES:
                    self._last_line = now
                    console.out(f"{label}: {done / total:.0%}, after {now - self._started:.0f} s.")

            yield advance
