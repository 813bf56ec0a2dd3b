"""CPU seconds of fit plus predict on 100,000 rows of ALARM, beside the peers."""

import argparse
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pgmpy.estimators import HillClimbSearch, TreeSearch
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier

from ..stopwatch import cpu_seconds
from .known import draw_rows, read_network

N_ROWS, PGMPY_ROWS = 100_000, 1_000
TARGET = "HYPOVOLEMIA"
OURS = {
    "naive Bayes": NaiveBayesClassifier(),
    "TAN": TANClassifier(),
    "blanket": MarkovBlanketClassifier(),
}


def fit_and_predict(model: Any, rows: pd.DataFrame) -> float:
    X, y = rows.drop(columns=TARGET), rows[TARGET]
    return cpu_seconds(lambda: model.fit(X, y).predict_proba(X), repeats=3)


def pgmpy_seconds(rows: pd.DataFrame, name: str) -> float:
    """Prediction is timed on the first rows, and scaled up."""
    network = DiscreteBayesianNetwork()

    def fit() -> None:
        if name == "TAN":
            search = TreeSearch(rows, root_node=rows.columns[0], n_jobs=1)
            graph = search.estimate("tan", class_node=TARGET, show_progress=False)
        else:
            graph = HillClimbSearch(rows.astype("category")).estimate("bic-d", show_progress=False)
        kept = [TARGET, *graph.get_markov_blanket(TARGET)]
        network.add_edges_from(edge for edge in graph.edges if set(edge) <= set(kept))
        network.fit(rows[kept], DiscreteBayesianEstimator(equivalent_sample_size=2))

    fitting = cpu_seconds(fit)
    first = rows[list(network.nodes)].drop(columns=TARGET)[:PGMPY_ROWS]
    predicting = cpu_seconds(partial(network.predict_probability, first))
    print(f"pgmpy {name}: fit {fitting:.1f} s, {PGMPY_ROWS:,} predictions {predicting:.2f} s")
    return fitting + predicting * N_ROWS / PGMPY_ROWS


def bnlearn_seconds(rows: pd.DataFrame, rscript: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(f"{folder}/rows.csv", index=False)
        command = [rscript, Path(__file__).with_name("bnlearn.R"), f"{folder}/rows.csv", TARGET]
        return [float(word) for word in subprocess.check_output(command).split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pgmpy", nargs="*", default=[], choices=["TAN", "blanket"], help="slow")
    parser.add_argument("--rscript", help="an Rscript that has bnlearn")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    text = draw_rows(read_network("alarm"), N_ROWS, seed=0)
    categorical = text.astype("category")
    integer = categorical.apply(lambda column: column.cat.codes.astype(int))
    for kind, rows in {"text": text, "categorical": categorical, "integer": integer}.items():
        encoded = fit_and_predict(make_pipeline(OrdinalEncoder(), CategoricalNB()), rows)
        peers = [("scikit-learn naive Bayes", name, encoded) for name in OURS]
        if kind == "integer":  # on text, its TAN takes minutes
            peers += [("pgmpy", name, pgmpy_seconds(rows, name)) for name in options.pgmpy]
        if kind == "categorical" and options.rscript:
            timed = zip(OURS, bnlearn_seconds(rows, options.rscript), strict=True)
            peers += [("bnlearn", name, seconds) for name, seconds in timed]
        ours = {name: fit_and_predict(model, rows) for name, model in OURS.items()}
        for peer, name, seconds in peers:
            ratio = seconds / ours[name]
            print(f"{kind}, {name}: {ours[name]:.3f} s; {peer}: {seconds:.3f} s; {ratio:.1f}x")


if __name__ == "__main__":
    main()
