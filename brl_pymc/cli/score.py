"""The command that scores a table with a saved model."""

import sys
import warnings
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Annotated, Any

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
from .outcome import Exposure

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
    reasons: Annotated[
        bool, option("Add what kept each row from the rules above its own.", None, "--reasons")
    ] = False,
    posterior: Annotated[
        bool, option("Average over all sampled lists, not the printed one.", None, "--posterior")
    ] = False,
    exposure: Exposure = None,
    horizon: Annotated[
        list[float] | None, option("A time by which to give the risk. Repeatable.", "TIME")
    ] = None,
    utilities: Utilities = None,
    costs: Costs = None,
    allow_unfamiliar: Annotated[
        bool, option("Score rows that are unlike the training rows.", None, "--allow-unfamiliar")
    ] = False,
) -> None:
    """Write one CSV row of predictions for each row of a table."""
    from ..validation.fitted import list_of
    from .scorers import make_scorer
    from .scoring import write_predictions

    check_outputs([out], [model, data, utilities, costs])
    classifier = load_model(model)
    if posterior and list_of(classifier) is not None:  # a network always averages
        classifier.set_params(predict_with="posterior")
    payoffs = payoff_tables(utilities, costs)
    leniency = brl_pymc.allow_unfamiliar_rows() if allow_unfamiliar else nullcontext()
    scorer = make_scorer(classifier, intervals, reasons, payoffs, exposure, horizon or [])
    with open_output(out) as sink, leniency:
        write_predictions(sink, scorer, data, file, keep or [])


def load_model(path: Path) -> Any:
    classifier = brl_pymc.load(path)
    if classifier.convergence and not classifier.convergence.converged:
        warnings.warn(f"The fit in {path} is {classifier.convergence.verdict}", stacklevel=1)
    return classifier


def open_output(path: Path | None) -> AbstractContextManager[IO[bytes]]:
    from ..output.atomic import atomic_write

    # Under PYTHONUNBUFFERED, sys.stdout.buffer drops the rest of a partial write and says nothing.
    return atomic_write(path) if path else open(sys.stdout.fileno(), "wb", closefd=False)
