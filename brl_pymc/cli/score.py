"""The commands that use a saved model: predict and export."""

import sys
import warnings
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import IO, Annotated, Any, Literal

from typer import Argument

import brl_pymc

from .options import (
    Costs,
    Data,
    Utilities,
    check_outputs,
    file_options,
    option,
    payoff_tables,
    with_options,
)
from .terminal import tell

Model = Annotated[Path, Argument(metavar="MODEL", help="A file that brl fit --out wrote.")]
Out = Annotated[Path | None, option("Write to this file, not to standard output.", "FILE")]


@with_options("file", file_options)
def predict(
    model: Model,
    data: Data,
    file: Any,
    out: Out = None,
    keep: Annotated[
        list[str] | None, option("An input column to copy. Repeatable.", "COLUMN")
    ] = None,
    intervals: Annotated[bool, option("Add 95% intervals.", None, "--intervals")] = False,
    posterior: Annotated[
        bool, option("Average over all sampled lists, not the printed one.", None, "--posterior")
    ] = False,
    utilities: Utilities = None,
    costs: Costs = None,
) -> None:
    """Write one CSV row of predictions for each row of a table."""
    from .scoring import write_predictions

    check_outputs([out], [model, data, utilities, costs])
    classifier = _load(model)
    if posterior and hasattr(classifier, "rule_list_"):  # a network always averages
        classifier.set_params(predict_with="posterior")
    file = replace(file, missing=[*file.missing, *classifier._missing_spellings])
    payoffs = payoff_tables(utilities, costs)
    with _output(out) as sink:
        write_predictions(sink, classifier, data, file, keep or [], intervals, payoffs)


def export(
    model: Model,
    form: Annotated[
        Literal["sql", "python", "json", "markdown", "latex", "bif"],
        option("What to write; bif is for networks.", None, "--format"),
    ] = "sql",
    table: Annotated[str, option("The table that the SQL reads.", "NAME")] = "data",
    dialect: Annotated[
        Literal["standard", "sqlite", "duckdb", "postgresql"],
        option("The standard SQL runs on all three; sqlite also takes empty text for NULL."),
    ] = "standard",
    out: Out = None,
) -> None:
    """Write a saved model as SQL, Python, JSON, Markdown or LaTeX."""
    check_outputs([out], [model])
    classifier = _load(model)
    write = getattr(classifier, f"to_{form}", None)
    if write is None:
        raise ValueError(f"A rule list cannot be written as {form}.")
    text = write(table, dialect=dialect) if form == "sql" else write()
    if form in ("sql", "python", "json") and classifier._missing_spellings:
        spellings = " and ".join(classifier._missing_spellings)
        tell(f"The fit read {spellings} as missing; make such cells null for this export.")
    with _output(out) as sink:
        sink.write(text.encode())


def _load(path: Path) -> Any:
    classifier = brl_pymc.load(path)
    if hasattr(classifier, "convergence_") and not classifier.convergence_.converged:
        warnings.warn(f"The fit in {path} is {classifier.convergence_.verdict}", stacklevel=1)
    return classifier


def _output(path: Path | None) -> AbstractContextManager[IO[bytes]]:
    from ..output.atomic import atomic_write

    # Under PYTHONUNBUFFERED, sys.stdout.buffer drops the rest of a partial write and says nothing.
    return atomic_write(path) if path else open(sys.stdout.fileno(), "wb", closefd=False)
