"""How long the command takes to start."""

import os
import sys
import tempfile

import pandas as pd

from ..stopwatch import command_cost
from .jobs import BRL

REPEATS = 3


def start_up() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        empty = {"NUMBA_CACHE_DIR": folder, "PYTENSOR_FLAGS": f"base_compiledir={folder}"}
        costs = {"first brl demo": command_cost([*BRL, "demo"], os.environ | empty)}
    commands = {f"brl {word}": [*BRL, word] for word in ("demo", "--help")}
    for names in ("pandas", "pymc", "pymc, sklearn.base, arviz_base, numba"):
        commands[f"import {names}"] = [sys.executable, "-c", f"import {names}"]
    for name, command in commands.items():
        costs[name] = min(command_cost(command) for _ in range(REPEATS))
    return pd.DataFrame(costs.values(), list(costs))
