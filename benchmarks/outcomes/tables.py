"""The tables. Each is (family, X, y); the y of counts and of times has two columns."""

import subprocess
from collections.abc import Callable
from io import StringIO
from typing import Any

import pandas as pd
from sklearn import datasets

from ..accuracy.tables import DATA

type Problem = tuple[str, pd.DataFrame, Any]


def _split(family: str, table: pd.DataFrame, *outcome: str) -> Problem:
    X, y = table.drop(columns=list(outcome)), table[list(outcome)]
    if family == "survival":
        return family, X, y.set_axis(["time", "event"], axis=1).astype({"event": bool})
    if family == "poisson":
        return family, X, y if len(outcome) == 2 else y.assign(exposure=1.0)
    return family, X, y.iloc[:, 0]


def _shared(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "outcomes" / f"{name}.csv")


def _from_r(expression: str) -> pd.DataFrame:
    command = ["Rscript", "-e", f"write.csv({expression}, row.names = FALSE)"]
    return pd.read_csv(StringIO(subprocess.check_output(command, text=True)))


def _from_sksurv(name: str) -> Problem:
    from sksurv import datasets

    X, y = getattr(datasets, f"load_{name}")()
    event, time = y.dtype.names
    return "survival", X, pd.DataFrame({"time": y[time], "event": y[event]})


TABLES: dict[str, Callable[[], Problem]] = {
    "diabetes": lambda: (
        "normal",
        *datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False),
    ),
    "ozone": lambda: _split("normal", _from_r("subset(airquality, Ozone > 0)"), "Ozone"),
    "quakes": lambda: _split("normal", _from_r("quakes"), "mag"),
    "concrete": lambda: _split("normal", _shared("concrete"), "compressive_strength"),
    "wage": lambda: _split("normal", _shared("wage"), "wage"),
    "melanoma_deaths": lambda: _split("poisson", _shared("melanoma_deaths"), "deaths", "expected"),
    "insurance": lambda: _split("poisson", _from_r("MASS::Insurance"), "Claims", "Holders"),
    "quine": lambda: _split("poisson", _from_r("MASS::quine"), "Days"),
    "nmes_visits": lambda: _split("poisson", _shared("nmes_visits"), "visits"),
    "gbsg": lambda: _split("survival", _shared("gbsg"), "rfstime", "status"),
    "veterans": lambda: _from_sksurv("veterans_lung_cancer"),
    "whas500": lambda: _from_sksurv("whas500"),
    "aids": lambda: _from_sksurv("aids"),
    "nwtco": lambda: _split("survival", _shared("nwtco"), "edrel", "rel"),
    "rotterdam": lambda: _split("survival", _shared("rotterdam"), "dtime", "death"),
}
