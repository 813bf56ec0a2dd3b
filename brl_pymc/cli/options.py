"""Options that several commands share, and the checks on paths."""

import functools
import inspect
import os
import stat
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from ..files import FileOptions

Data = Annotated[
    str,
    Argument(metavar="DATA", help="A table, such as a CSV or Excel file, or - for standard input."),
]


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    """An option with its help."""
    return Option(*names, help=text, metavar=metavar)


Utilities = Annotated[
    str | None, option("Utilities, with a row for each action and a column for each class.", "FILE")
]
Costs = Annotated[str | None, option("The same as --utilities, where less is better.", "FILE")]


def with_options(name: str, group: Callable[..., Any]) -> Callable[[Callable], Callable]:
    """Give a command the parameters of ``group``, and pass it that result as ``name``."""
    shared = inspect.signature(group).parameters

    def decorate(command: Callable) -> Callable:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            grouped = group(**{key: given.pop(key) for key in shared})
            command(**given, **{name: grouped})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in [*own, *shared.values()]]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate


def file_options(
    types: Annotated[
        list[str] | None,
        option(
            "Read a column as number, date or category, or in an order: size=S,M,L. Repeatable.",
            "COLUMN=TYPE",
            "--type",
        ),
    ] = None,
    missing: Annotated[
        list[str] | None, option("A spelling of missing. Repeatable.", "TEXT")
    ] = None,
    decimal: Annotated[str | None, option("The decimal mark, . or ,", "MARK")] = None,
    day_first: Annotated[
        bool | None, option("How to read 01/02/2024.", None, "--day-first/--month-first")
    ] = None,
    year_first: Annotated[bool, option("Read 24/02/01 as in 2024.", None, "--year-first")] = False,
    header: Annotated[
        bool | None, option("Whether the file has a row of names.", None, "--header/--no-header")
    ] = None,
    separator: Annotated[str | None, option("What separates cells.", "CHARACTER")] = None,
    encoding: Annotated[str | None, option("The encoding, such as cp1250.", "NAME")] = None,
    sheet: Annotated[str | None, option("The sheet of a workbook.", "NAME")] = None,
) -> "FileOptions":
    """How to read the data file."""
    from ..data.notation import date_order
    from ..files import FileOptions

    kinds = {n: v if len(v) > 1 else v[0] for n, v in lists_by_column("--type", types).items()}
    separator = separator and {"tab": "\t", r"\t": "\t", "space": " "}.get(separator, separator)
    order = date_order(day_first, year_first)
    return FileOptions(kinds, missing or (), decimal, order, separator, encoding, sheet, header)


def lists_by_column(flag: str, given: Iterable[str] | None) -> dict[str, list[str]]:
    """Options of the form COLUMN=A,B,C."""
    lists = {}
    for text in given or ():
        name, _, values = text.partition("=")
        if not name or not values:
            raise ValueError(f"{flag} takes COLUMN=..., not {text!r}.")
        lists[name.strip()] = [value.strip() for value in values.split(",")]
    return lists


def payoff_tables(utilities: str | None, costs: str | None) -> dict[str, Any]:
    """The files' tables, as keyword arguments of ``decide``; the first column names the actions."""
    from ..files import read_table

    files = {"utilities": utilities, "costs": costs}
    tables = {name: read_table(path, header=True) for name, path in files.items() if path}
    booleans = {"TRUE": "True", "FALSE": "False", "true": "True", "false": "False"}
    return {
        name: table.set_index(table.columns[0]).rename(columns=lambda c: booleans.get(c, c))
        for name, table in tables.items()
    }


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, to write where writing fails or would destroy an input."""
    from ..output.atomic import check_writable

    taken = {_identity(0 if path == "-" else path) for path in inputs if path} - {None}
    if sys.stdout is sys.__stdout__ and _identity(1) in taken:
        raise ValueError("Standard output goes to a file that this command reads.")
    for path in filter(None, outputs):
        identity = _identity(path) or path.resolve()
        if identity in taken:
            raise ValueError(f"Writing {path} would overwrite another file of this command.")
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise ValueError(f"Cannot write {path}: it is a folder, or its folder does not exist.")
        check_writable(path)
        taken.add(identity)


def _identity(file: int | str | Path) -> Any:
    """What every name of one regular file has in common."""
    if not os.path.exists(file):
        return None
    status = os.stat(file)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
