"""Five-fold AUC and log loss of the three classifiers on the public tables."""

import sys
import warnings

import pandas as pd

from brl_pymc import MarkovBlanketClassifier, NaiveBayesClassifier, TANClassifier, compare
from brl_pymc.validation.references import ReferenceTree

from ..accuracy.tables import load, shared_names

MODELS = {
    "naive Bayes": NaiveBayesClassifier(),
    "TAN": TANClassifier(),
    "blanket": MarkovBlanketClassifier(),
    "blanket by PC": MarkovBlanketClassifier(structure="pc"),
    "tree": ReferenceTree(),
}


def main() -> None:
    warnings.simplefilter("ignore")
    names = sys.argv[1:] or shared_names()
    results = pd.concat({name: compare(*load(name), models=MODELS) for name in names})
    for score in ("auc", "log_loss", "inputs"):
        table = results[score].unstack()[list(MODELS)]
        table.loc["mean"] = table.mean()
        print(f"{score}\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
