"""Public data sets and challenge posteriors kept beside the checkout, when they are there."""

import importlib.util
import sys
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).parents[2] / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def shared_table(name):
    """Inputs and target of one data set."""
    table = pd.read_csv(SHARED / "data" / f"{name}.csv", keep_default_na=False, na_values=[""])
    return table.iloc[:, :-1], table.iloc[:, -1]


@cache
def challenges():
    """The module that builds the challenge posteriors and scores lists exactly."""
    spec = importlib.util.spec_from_file_location("problems", SHARED / "challenges/problems.py")
    module = sys.modules["problems"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
