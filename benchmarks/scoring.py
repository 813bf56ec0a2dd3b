"""How fast fitted models predict, and the command starts: ``python -m benchmarks.scoring``.

Name some of batch, stream and start to run only those. Times are CPU seconds.
"""

import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from brl_pymc import (
    BayesianRuleListClassifier,
    MarkovBlanketClassifier,
    NaiveBayesClassifier,
    TANClassifier,
)
from tests.shared import shared_table

RULES = 10
BATCH_ROWS = 1_000_000
STREAM_ROWS = 10_000_000
BRL = [sys.executable, "-m", "brl_pymc"]

# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def seconds(call, number=1):
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=3)) / number


def measure(command):
    """CPU seconds and peak megabytes of a command."""
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *command], capture_output=True, check=True
    )
    return tuple(map(float, done.stdout.split()))


def rule_list(X, y):
    """A short run, since prediction time depends only on the printed list."""
    settings = {"draws": 200, "proposals_per_draw": 1000, "n_jobs": 1, "random_state": 0}
    with warnings.catch_warnings(action="ignore"):
        return BayesianRuleListClassifier(**settings).fit(X, y).with_length(RULES)


def tree(X, y, leaves):
    text = X.select_dtypes("str").columns.tolist()
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype="float32"), text),
        remainder="passthrough",
    )
    grower = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    return make_pipeline(encoder, grower).fit(X, y)


def columns_split_on(pipeline, columns):
    used = pipeline[0].get_feature_names_out()[pipeline[-1].feature_importances_ > 0]
    encoded = [f"{name.partition('__')[2]}_" for name in used]
    return [column for column in columns if any(e.startswith(f"{column}_") for e in encoded)]


def batch_row(name):
    X, y = shared_table(name)
    ours, rows, row = rule_list(X, y), X.sample(BATCH_ROWS, replace=True, random_state=0), X[:1]
    leaves = len(ours.rule_list_) + 1
    whole = tree(X, y, leaves)
    narrow = tree(X[columns_split_on(whole, X.columns)], y, leaves)
    own = seconds(lambda: ours.predict_proba(rows))
    result = {
        "rules": leaves - 1,
        "list s": own,
        "tree / list": seconds(lambda: whole.predict_proba(rows)) / own,
        "narrow tree / list": seconds(lambda: narrow.predict_proba(rows)) / own,
    }
    networks = {
        "naive": NaiveBayesClassifier,
        "TAN": TANClassifier,
        "blanket": MarkovBlanketClassifier,
    }
    models = {
        "list": ours,
        **{key: make().fit(X, y) for key, make in networks.items()},
        "tree": whole,
    }
    for key, model in models.items():
        result[f"{key} row ms"] = 1000 * seconds(lambda m=model: m.predict_proba(row), 100)
    return result


def batch():
    names = ["adult", "mushroom", "telco_churn", "pima"]
    return pd.DataFrame([batch_row(name) for name in names], names)


def stream():
    X, y = shared_table("adult")
    block = X.sample(STREAM_ROWS // 100, replace=True, random_state=0)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        data, saved = Path(folder, "rows.csv"), Path(folder, "model.nc")
        with data.open("w") as file:
            file.writelines(
                [X[:0].to_csv(index=False), *[block.to_csv(index=False, header=False)] * 100]
            )
        for name, model in {"list": rule_list(X, y), "TAN": TANClassifier().fit(X, y)}.items():
            model.save(saved)
            results[name] = measure([*BRL, "predict", saved, data])
    return pd.DataFrame(results, ["s", "peak MB"]).T


def start():
    pairs = {"--help": "pandas", "demo": "pymc"}
    results = {}
    for argument, peer in pairs.items():
        commands = [*BRL, argument], [sys.executable, "-c", f"import {peer}"]
        own, other = (min(measure(command)[0] for _ in range(5)) for command in commands)
        results[f"brl {argument} / import {peer}"] = own, other, own / other
    return pd.DataFrame(results, ["s", "import s", "ratio"]).T


if __name__ == "__main__":
    parts = {part.__name__: part for part in (batch, stream, start)}
    for part in sys.argv[1:] or parts:
        print(parts[part]().round(2).to_string(), end="\n\n", flush=True)
