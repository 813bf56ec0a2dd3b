"""What kind of outcome a command's target is, and the columns that go with it."""

from typing import Annotated, Any, Literal, NamedTuple

from .options import option
from .terminal import tell

MOST_CLASSES = 20  # of whole numbers; a target with more is taken for a number

Exposure = Annotated[
    str | None, option("What each count was gathered over, such as years at risk.", "COLUMN")
]


class OutcomeOptions(NamedTuple):
    family: str | None = None  # None until the target has been seen
    time: str | None = None
    exposure: str | None = None


def outcome_options(
    family: Annotated[
        Literal["classes", "normal", "poisson"] | None,
        option(f"What the target holds. Fractions, or over {MOST_CLASSES} numbers, are normal."),
    ] = None,
    time: Annotated[
        str | None, option("The follow-up time; the target is then the event, 1 or 0.", "COLUMN")
    ] = None,
    exposure: Exposure = None,
) -> OutcomeOptions:
    """The options that say what kind of outcome the target is."""
    if time and (family or exposure):
        raise ValueError("--time makes the target an event, which has no --family or --exposure.")
    if exposure and family not in (None, "poisson"):
        raise ValueError(f"Only counts have an --exposure, so --family cannot be {family}.")
    return OutcomeOptions("survival" if time else "poisson" if exposure else family, time, exposure)


def guess_family(y: Any) -> str:
    """Classes, unless the target is numeric and has many values. It says so if not."""
    if y.dtype.kind not in "iuf":
        return "classes"
    n_values, whole = y.nunique(), not (y.dropna() % 1).any()
    if whole and n_values <= MOST_CLASSES:
        return "classes"
    others = ["poisson if they are counts"] * bool(y.min() >= 0) + ["classes if they are codes"]
    hint = f" Give --family {', or '.join(others)}." * whole
    tell(f"{y.name!r} holds {n_values:,} different numbers, so the rules give its mean.{hint}\n")
    return "normal"


def outcome_columns(model: Any, target: str | None = None) -> list[str]:
    """The columns that a fitted model's outcome was read from, the target first."""
    return [target or model.target_, *filter(None, [model.second_column_])]


def target_of(frame: Any, columns: list[str], family: str) -> Any:
    """The ``y`` that `outcome_columns` make."""
    if len(columns) == 1:
        return frame[columns[0]]
    y = frame[columns]
    y.attrs = {"event": columns[0]} if family == "survival" else {}
    return y
