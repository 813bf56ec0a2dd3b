"""A five-class table whose names would be markup or formulas if they were not kept as text."""

from functools import cache

import numpy as np
import pandas as pd

from brl_pymc import BayesianRuleListClassifier

SCRIPT = "<script>document.title='run'</script>"
IMAGE = '<img src="stolen.png">'
FORMULA = r"$\nope{$"
LONG = "Household income in $ before tax, as declared in $ on the form of the year before"
CLASSES = [
    "$0 to $10",
    FORMULA,
    "a very long class name that goes on and on",
    "<i>high</i>",
    "{{7*7}}",
]


def hostile_table():
    rng, n = np.random.default_rng(0), 600
    X = pd.DataFrame(
        {
            LONG: rng.integers(4, size=n) * 1000,
            SCRIPT: rng.choice([FORMULA, IMAGE, "bell\x07&"], n),
        }
    )
    true = np.where(X[SCRIPT] == IMAGE, 4, X[LONG] // 1000)
    codes = np.where(rng.random(n) < 0.8, true, rng.integers(5, size=n))
    return X, pd.Series(np.array(CLASSES)[codes], name=f"Cost {FORMULA} </title>")


@cache
def hostile_fit():
    return BayesianRuleListClassifier(max_cardinality=1, random_state=0).fit(*hostile_table())
