"""Stata, SPSS and SAS files, with their value labels."""

import pickle
import subprocess
import sys
import warnings
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ..data.cells import plain, quoted
from .source import Source
from .typed import table_source

_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "sas7bdat": "SAS", "xport": "SAS transport"}
# ReadStat can crash on a damaged file, so it gets a process of its own.
_READER = """
import io, pickle, sys, pyreadstat
read = getattr(pyreadstat, f"read_{sys.argv[1]}")
frame, facts = read(io.BytesIO(sys.stdin.buffer.read()), encoding=sys.argv[2] or None)
pickle.dump((frame, facts.variable_value_labels, facts.variable_measure), sys.stdout.buffer)
"""


def open_statistical(stream: IO[bytes], kind: str, encoding: str | None) -> Source:
    """The whole file. The values that it declares missing are missing."""
    command = [sys.executable, "-P", "-c", _READER, kind, encoding or ""]
    done = subprocess.run(command, input=stream.read(), capture_output=True, check=False)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = last_line.partition(": ")[2] if done.returncode == 1 else "it is damaged"
        raise ValueError(f"The {_PROGRAMS[kind]} file cannot be read: {cause}")
    frame, value_labels, measures = pickle.loads(done.stdout)
    for name, labels in value_labels.items():
        values = frame[name].dropna().unique()
        used = {value: labels[value] for value in sorted(values) if value in labels}
        if used and len(used) == len(values):
            frame[name] = _labelled(frame[name], used, measures[name] == "ordinal")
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
