"""Stata, SPSS and SAS files, with their value labels."""

import warnings
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ..data.cells import plain, quoted
from .source import Source
from .typed import table_source

_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "sas7bdat": "SAS", "xport": "SAS transport"}


def open_statistical(stream: IO[bytes], kind: str, encoding: str | None) -> Source:
    """The whole file. The values that it declares missing are missing."""
    import pyreadstat  # few files need it

    try:
        frame, facts = getattr(pyreadstat, f"read_{kind}")(stream, encoding=encoding)
    except Exception as error:  # the library has no one class for damage
        raise ValueError(f"The {_PROGRAMS[kind]} file cannot be read: {error}") from None
    for name, labels in facts.variable_value_labels.items():
        values = frame[name].dropna().unique()
        used = {value: labels[value] for value in sorted(values) if value in labels}
        if used and len(used) == len(values):
            frame[name] = _labelled(frame[name], used, facts.variable_measure[name] == "ordinal")
        elif used:  # such as the two ends of a scale, or 99 for no answer
            pairs = [f"{plain(value)} = {label}" for value, label in used.items()]
            warnings.warn(
                f"Of the values of {name!r}, only {quoted(pairs, 4)} have labels, so all stay as "
                "they are. Give a code that means no answer to --missing.",
                stacklevel=1,
            )
    return table_source(pa.Table.from_pandas(frame, preserve_index=False), _PROGRAMS[kind])


def _labelled(values: pd.Series, labels: dict[Any, str], ordered: bool) -> pd.Categorical:
    return pd.Categorical(values.map(labels), list(dict.fromkeys(labels.values())), ordered)
