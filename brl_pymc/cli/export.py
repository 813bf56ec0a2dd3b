"""The command that writes a saved model in another language."""

from typing import Annotated, Literal

from .options import check_outputs, option
from .score import Model, Out, load_model, open_output
from .terminal import tell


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
    classifier = load_model(model)
    write = getattr(classifier, f"to_{form}", None)
    if write is None:
        raise ValueError(f"A rule list cannot be written as {form}.")
    text = write(table, dialect=dialect) if form == "sql" else write()
    if form in ("sql", "python", "json") and classifier._missing_spellings:
        spellings = " and ".join(classifier._missing_spellings)
        tell(f"The fit read {spellings} as missing; make such cells null for this export.")
    with open_output(out) as sink:
        sink.write(text.encode())
