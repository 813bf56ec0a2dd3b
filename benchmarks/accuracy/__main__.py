"""``python -m benchmarks.accuracy RESULTS``; a stopped run carries on where it was."""

import argparse
import subprocess
import sys
from pathlib import Path

from brl_pymc import BayesianRuleListClassifier, load_titanic

from .rule_list import evaluate
from .summary import report
from .tables import OTHERS, run_folds, shared_names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder for each fold's scores")
    parser.add_argument("--tables", nargs="+", default=[*shared_names(), *OTHERS])
    parser.add_argument("--trees-python", help="a Python with imodels and pystreed")
    parser.add_argument("--pysbrl-python", help="a Python with pysbrl")
    options = parser.parse_args()
    options.results.mkdir(exist_ok=True)

    BayesianRuleListClassifier(random_state=0).fit(*load_titanic())  # compiles
    for table in options.tables:
        run_folds(options.results, "brl", table, evaluate)

    others = [table for table in options.tables if table in OTHERS]
    jobs = [
        (sys.executable, "cart", options.tables),
        *((sys.executable, peer, others) for peer in ("cart_tuned", "logreg", "rf", "hgb")),
        (options.trees_python, "figs", options.tables),
        (options.trees_python, "optimal_tree", options.tables),
        (options.pysbrl_python, "pysbrl", options.tables),
    ]
    for python, peer, tables in jobs:
        if python and tables:
            command = [python, "-m", "benchmarks.accuracy.peers", options.results, peer, *tables]
            subprocess.run(command, check=True)

    for tables in [table for table in options.tables if table not in OTHERS], others:
        if tables:
            print(report(options.results, tables))


if __name__ == "__main__":
    main()
