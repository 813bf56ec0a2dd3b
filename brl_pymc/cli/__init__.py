"""The ``brl`` command. Each command imports what it needs when it runs, so help is instant."""

import gc
import os
import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer

from .. import __version__
from .edit import edit, rules
from .export import export
from .fit import compare, demo, fit
from .score import predict
from .terminal import tell
from .validate import evaluate, validate

INTERRUPTED = 130

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for _command in (demo, fit, validate, evaluate, predict, rules, edit, export, compare):
    app.command()(_command)


@app.callback(invoke_without_command=True)
def _brl(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Fit a Bayesian rule list or a Bayesian-network classifier to a table, and use it."""
    if version or context.invoked_subcommand is None:
        print(f"brl-pymc {__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> NoReturn:
    """The entry point of the process."""
    # Imports make many objects and little garbage, so collecting them only costs time.
    gc.set_threshold(1_000_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command and return its status. What the user can mend is one line on stderr."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = _invoke(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again
        status = 0
    except KeyboardInterrupt:
        tell("Interrupted.")
        status = INTERRUPTED
    except typer.TyperException as error:
        status = _fail(error.format_message(), error.exit_code)
    except OSError as error:
        status = _fail(f"{error.filename}: {error.strerror}." if error.filename else error)
    except MemoryError:
        status = _fail("Out of memory; use fewer rows or columns.")
    except (ValueError, TypeError) as error:
        status = _fail(error)
    return status


def _invoke(arguments: list[str]) -> int:
    command = typer.main.get_command(app)
    try:
        with command.make_context("brl", arguments) as context:
            command.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    return 0


def _fail(cause: object, status: int = 1) -> int:
    tell(f"Error: {' '.join(str(cause).splitlines())}")
    return status


def _show_warning(message: Warning | str, *where: Any, **how: Any) -> None:
    tell(f"Warning: {message}")
