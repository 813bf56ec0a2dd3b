"""The sections on the data and settings that would reproduce a model, and on TRIPOD+AI."""

from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ... import __version__
from ...data.columns import Column
from ...data.percent import percent
from ...validation.fitted import FittedModel
from ...validation.results import Evaluation, Performance, Validation
from .blocks import Block, Grid, Paragraph

MOST_COLUMNS = 40
_LEVELS_SHOWN = 4
_LIBRARIES = ("pymc", "numpy", "numba", "scikit-learn")
_YOURS = "For the authors to supply"


def settings_section(source: Any, result: Performance | None, facts: dict[str, str]) -> list[Block]:
    blocks: list[Block] = []
    lines = {}
    if isinstance(source, FittedModel):
        lines = {
            "Training rows": str(source.weighting_),
            "Columns given": ", ".join(source.input_names_),
        }
        if described := [_described(column) for column in source.input_columns_ if column.summary]:
            frame = pd.DataFrame(described, columns=["Column", "Kind", "Values", "Missing"])
            caption = "The columns that the model reads, as they were in the training rows."
            if len(frame) > MOST_COLUMNS:
                caption += f" These are the first {MOST_COLUMNS} of {len(frame):,}."
            blocks.append(Grid.of(frame.head(MOST_COLUMNS), caption, (0, 1, 2)))
    if result is not None and result.settings:
        lines[type(result).__name__] = ", ".join(f"{k}={v!r}" for k, v in result.settings.items())
    lines |= facts
    if isinstance(source, BaseEstimator):
        settings = source.get_params(deep=False)
        given = [f"{name}={value!r}" for name, value in settings.items() if value is not None]
        lines["Estimator"] = f"{type(source).__name__}({', '.join(given)})"
        if unset := [name for name, value in settings.items() if value is None]:
            lines["Left at None"] = ", ".join(unset)
    libraries = [f"brl-pymc {__version__}", *(f"{name} {version(name)}" for name in _LIBRARIES)]
    lines["Report made with"] = ", ".join(libraries)
    return [*blocks, Grid.of(pd.DataFrame(lines.items(), columns=["Setting", "Value"]), "", (0, 1))]


def tripod_section(model_heading: str, result: Performance) -> list[Block]:
    validated, scores = isinstance(result, Validation), "How well it does"
    compared = isinstance(result, Evaluation) and len(result.shift) and not result.is_apparent
    topics = {
        "The full model, and how it predicts": model_heading,
        "Predictors, their preparation, and missing values": "Data and settings",
        "Numbers of participants; clustering; class imbalance": "Data and settings",
        "Model building, its settings and the software": "Data and settings",
        "Internal validation": scores if validated else "Not done; validate does it",
        "Discrimination, calibration and clinical utility, with intervals": scores,
        "The model's output, and the threshold for a decision": scores,
        "Fairness: performance in key subgroups": (
            "Whom it fails" if len(result.subgroups) else "Not done; name the subgroups with by="
        ),
        "Differences between the development and evaluation data": (
            "Whom it fails" if compared else "Not done; evaluate does it on external rows"
        ),
        "Purpose, intended users, data sources, dates, setting and eligibility": _YOURS,
        "How the outcome and predictors were defined and measured, and blinding": _YOURS,
        "Why the sample is large enough; flow and characteristics of participants": _YOURS,
        "Ethics, funding, protocol, sharing, patient involvement and limitations": _YOURS,
    }
    return [
        Paragraph(
            "TRIPOD+AI is the guideline for reporting a prediction model in health research."
        ),
        Grid.of(pd.DataFrame(topics.items(), columns=["Topic", "Where it is"]), "", (0, 1)),
    ]


def _described(column: Column) -> tuple[str, str, str, str]:
    summary = column.summary
    assert summary is not None
    if column.levels:
        order = np.argsort(np.negative(summary.shares), kind="stable")
        parts = [f"{column.levels[at]} {percent(summary.shares[at], 0)}" for at in order]
        more = len(parts) - _LEVELS_SHOWN
        values = ", ".join(parts[:_LEVELS_SHOWN]) + f" and {more:,} more" * (more > 0)
    else:
        below = np.cumsum(summary.shares)[: len(summary.cuts)]
        places = {int(np.abs(below - share).argmin()) for share in (0.1, 0.5, 0.9) if len(below)}
        values = ", ".join(
            f"{percent(below[at], 0)} up to {column.show(summary.cuts[at])}"
            for at in sorted(places)
        )
    return column.name, column.kind, values, percent(summary.missing, 0)
