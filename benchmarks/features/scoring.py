"""Prediction on millions of rows of the public tables, beside a decision tree."""

import tempfile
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

from ..stopwatch import command_cost, cpu_seconds
from .jobs import BRL, FIXED_LENGTH

REPEATS = 3
RULES = 10
BATCH_ROWS = 1_000_000
STREAM_ROWS = 10_000_000


def rule_list(X, y):
    """A short run, since prediction time depends only on the printed list."""
    model = BayesianRuleListClassifier(**FIXED_LENGTH, random_state=0)
    return model.fit(X, y).with_length(RULES)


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
    own = cpu_seconds(lambda: ours.predict_proba(rows), REPEATS)
    result = {
        "rules": leaves - 1,
        "list s": own,
        "tree / list": cpu_seconds(lambda: whole.predict_proba(rows), REPEATS) / own,
        "narrow tree / list": cpu_seconds(lambda: narrow.predict_proba(rows), REPEATS) / own,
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
        result[f"{key} row ms"] = 1000 * cpu_seconds(
            lambda m=model: m.predict_proba(row), REPEATS, 100
        )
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
            results[name] = command_cost([*BRL, "predict", saved, data])
    return pd.DataFrame(results, ["s", "peak MB"]).T
