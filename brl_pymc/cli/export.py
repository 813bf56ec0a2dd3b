"""The command that writes a saved model in another language."""

from typing import Annotated, Literal

from .options import Costs, Utilities, check_outputs, option, payoff_tables
from .score import Model, Out, load_model, open_output

Dialect = Literal[
    "standard",
    "sqlite",
    "duckdb",
    "postgresql",
    "mysql",
    "sqlserver",
    "bigquery",
    "snowflake",
    "spark",
]


def export(
    model: Model,
    form: Annotated[
        Literal["sql", "python", "json", "markdown", "latex", "bif"],
        option("What to write; bif is for networks.", None, "--format"),
    ] = "sql",
    table: Annotated[str, option("The table that the SQL reads.", "NAME")] = "data",
    dialect: Annotated[
        Dialect, option("The database; standard runs on SQLite, DuckDB and PostgreSQL.")
    ] = "standard",
    utilities: Utilities = None,
    costs: Costs = None,
    out: Out = None,
) -> None:
    """Write a saved model as SQL, Python, JSON, Markdown or LaTeX."""
    check_outputs([out], [model, utilities, costs])
    if form == "bif" and (utilities or costs):
        raise ValueError("BIF has no place for actions; leave out --costs and --utilities.")
    write = getattr(load_model(model), f"to_{form}", None)
    if write is None:
        raise ValueError(f"A rule list cannot be written as {form}.")
    payoffs = payoff_tables(utilities, costs)
    text = write(table, dialect=dialect, **payoffs) if form == "sql" else write(**payoffs)
    with open_output(out) as sink:
        sink.write(text.encode())
