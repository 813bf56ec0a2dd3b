"""Mining beside mlxtend, and a million rows: ``python -m benchmarks.mining [speed] [scale]``."""

import resource
import sys
import time

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori, fpgrowth

from brl_pymc import mine_antecedents
from brl_pymc.data.bitsets import pack
from brl_pymc.data.labels import learn_labels
from brl_pymc.rules.itemsets import bitset_itemsets

from .stopwatch import cpu_seconds

MIN_SUPPORT = 0.05


def conditions():
    """50,000 rows sorted by class, and 100 conditions that hold for 5% to 50% of them."""
    rng = np.random.default_rng(0)
    holds = rng.random((50_000, 100)) < np.linspace(0.05, 0.5, 100)
    return pd.DataFrame(holds).add_prefix("x"), np.arange(50_000) >= 35_000


def by_mlxtend(method, frame, y, cardinality, **options):
    found = set()
    for rows in frame[y], frame[~y]:
        support = MIN_SUPPORT - 0.5 / len(rows)
        found.update(method(rows, support, max_len=cardinality, **options).itemsets)
    return len(found)


def by_bitsets(frame, y, cardinality):
    levels = bitset_itemsets(pack(frame.to_numpy().T), learn_labels(y), MIN_SUPPORT, cardinality)
    return sum(map(len, levels))


def speed_row(cardinality, methods):
    frame, y = conditions()
    itemsets = by_bitsets(frame, y, cardinality)
    row = {
        "itemsets": itemsets,
        "bitset s": cpu_seconds(lambda: by_bitsets(frame, y, cardinality), 3),
    }
    for name, (method, options) in methods.items():
        start = time.process_time()
        if by_mlxtend(method, frame, y, cardinality, **options) != itemsets:
            raise AssertionError(f"{name} found a different number of itemsets.")
        row[f"{name} s"] = time.process_time() - start
    row["fastest / bitset"] = min(row[f"{name} s"] for name in methods) / row["bitset s"]
    return row


def speed():
    """Plain apriori holds rows x candidates, too much for triples. FP-Growth is the slowest."""
    lean = {"low-memory apriori": (apriori, {"low_memory": True})}
    rows = {2: speed_row(2, lean | {"apriori": (apriori, {})}), 3: speed_row(3, lean)}
    print(pd.DataFrame(rows).rename_axis(columns="cardinality").round(3))
    frame, y = conditions()
    whole = cpu_seconds(lambda: mine_antecedents(frame, y, min_support=MIN_SUPPORT), 3)
    print(f"mine_antecedents, negations and all, cardinality 2: {whole:.2f} s")


def fp_growth():
    print(speed_row(2, {"fpgrowth": (fpgrowth, {})}))


def scale():
    """The default pool for 20 columns of numbers."""
    rng = np.random.default_rng(0)
    for n_rows in 100_000, 1_000_000:
        X = rng.normal(size=(n_rows, 20))
        risk = np.select(
            [(X[:, 0] > 1) & (X[:, 1] < 0), X[:, 2] > 0.5, X[:, 3] < -1], [0.9, 0.1, 0.7], 0.3
        )
        y = rng.random(n_rows) < risk
        start = time.process_time()
        pool = mine_antecedents(X, y)
        took = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{n_rows:,} rows: {len(pool):,} antecedents in {took:.1f} s, peak {peak:.2f} GB")


if __name__ == "__main__":
    mine_antecedents(np.eye(4), [0, 0, 1, 1])  # compiles
    for part in sys.argv[1:] or ["speed", "scale"]:
        {"speed": speed, "fpgrowth": fp_growth, "scale": scale}[part]()
