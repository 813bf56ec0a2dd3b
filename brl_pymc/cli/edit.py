"""The commands that write a saved model's rules as text, and read an edited text back."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from .options import Data, check_outputs, file_options, option, with_options
from .outcome import outcome_columns, target_of
from .score import Model, Out, load_model, open_output
from .terminal import show, tell

_HEADING = """\
# One rule on each line; the first that matches decides. Strike out, move, change or add lines,
# and then run: brl edit MODEL THIS_FILE DATA --out EDITED_MODEL
"""


def rules(model: Model, out: Out = None) -> None:
    """Write a saved model's rules as text, to be edited and given to brl edit."""
    check_outputs([out], [model])
    texts = _load_list(model).rule_list_.texts
    with open_output(out) as sink:
        sink.write("".join([_HEADING, *(f"{text}\n" for text in texts)]).encode())


@with_options("file", file_options)
def edit(
    model: Model,
    rules: Annotated[Path, Argument(metavar="RULES", help="A text file with a rule on each line.")],
    data: Data,
    file: Any,
    out: Annotated[Path | None, option("Save the edited model to this file.", "MODEL")] = None,
    weight: Annotated[str | None, option("How many rows each row stands for.", "COLUMN")] = None,
) -> None:
    """Put your own rules in a saved model, and show what that costs on its training table."""
    from ..files.reading import read_file

    check_outputs([out], [model, rules, data])
    classifier = _load_list(model)
    try:
        text = rules.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{rules} is not UTF-8 text; save it as that.") from None
    outcome = outcome_columns(classifier)
    needed = [*outcome, weight] if weight else outcome
    frame = read_file(data, file, needed, trained=classifier.input_columns_).frame
    y = target_of(frame, outcome, classifier.family)
    edited = classifier.with_rules(text, frame, y, frame[weight] if weight else None)
    if out:
        edited.save(out)
        tell(f"Saved the model to {out}.")
    show(edited.rule_list_)


def _load_list(path: Path) -> Any:
    from ..validation.fitted import list_of

    if list_of(classifier := load_model(path)) is None:
        raise ValueError(f"{path} holds a network, which has no rules.")
    return classifier
