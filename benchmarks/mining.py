"""Mining beside mlxtend: ``python -m benchmarks.mining [speed] [fpgrowth]``."""

import sys
from functools import partial

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori, fpgrowth

from brl_pymc import mine_antecedents
from brl_pymc.data.bitsets import pack
from brl_pymc.data.labels import learn_labels
from brl_pymc.rules.itemsets import bitset_itemsets

from .stopwatch import cpu_seconds

LEAN = {"low-memory apriori": partial(apriori, low_memory=True)}
# Columns, cardinality, least support, and mlxtend's methods. The pools stay below the cap, and
# plain apriori holds rows x candidates, which is too much for the larger jobs.
JOBS = [(50, 2, 0.05, LEAN | {"apriori": apriori}), (100, 2, 0.05, LEAN), (50, 3, 0.25, LEAN)]


def table(n_columns):
    """50,000 rows of two classes, and boolean columns that hold for 5% to 50% of them."""
    rng = np.random.default_rng(0)
    holds = rng.random((50_000, n_columns)) < np.linspace(0.05, 0.5, n_columns)
    return pd.DataFrame(holds).add_prefix("x"), rng.random(50_000) < 0.3


def by_mlxtend(method, conditions, y, cardinality, min_support):
    found = set()
    for rows in conditions[y], conditions[~y]:
        found.update(method(rows, min_support - 1e-9, max_len=cardinality).itemsets)
    return len(found)


def by_bitsets(conditions, y, cardinality, min_support):
    bits = pack(conditions.to_numpy().T)
    return sum(map(len, bitset_itemsets(bits, learn_labels(y), min_support, cardinality)))


def speed_row(n_columns, cardinality, min_support, methods):
    """All find the same itemsets of the columns and their negations; ours also builds the pool."""
    frame, y = table(n_columns)
    job = frame.join((~frame).add_prefix("not ")), y, cardinality, min_support
    whole = partial(
        mine_antecedents, frame, y, min_support=min_support, max_cardinality=cardinality
    )
    row = {
        "conditions": 2 * n_columns,
        "cardinality": cardinality,
        "itemsets": len(whole()),
        "mine_antecedents s": cpu_seconds(whole, 5),
        "its miner s": cpu_seconds(partial(by_bitsets, *job), 5),
    }
    for name, method in methods.items():
        if by_mlxtend(method, *job) != row["itemsets"]:
            raise AssertionError(f"{name} found a different number of itemsets.")
        row[f"{name} s"] = cpu_seconds(partial(by_mlxtend, method, *job), 2)
    row["ratio"] = min(row[f"{name} s"] for name in methods) / row["mine_antecedents s"]
    return row


def speed():
    print(pd.DataFrame([speed_row(*job) for job in JOBS]).round(3).to_string(index=False))


def fp_growth():
    """On few columns, since the negations make its tree dense and slow."""
    print(speed_row(6, 2, 0.05, LEAN | {"fpgrowth": fpgrowth}))


if __name__ == "__main__":
    mine_antecedents(np.eye(4), [0, 0, 1, 1], min_support=0.1)  # compiles
    for part in sys.argv[1:] or ["speed"]:
        {"speed": speed, "fpgrowth": fp_growth}[part]()
