"""``python -m benchmarks.accuracy RESULTS``; a stopped run carries on where it was."""

import argparse
import subprocess
import sys
from pathlib import Path

from brl_pymc import BayesianRuleListClassifier, load_titanic

from .rule_list import evaluate
from .summary import report
from .tables import OTHERS, SIZES, public_names, run_folds, shared_names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder for each fold's scores")
    parser.add_argument(
        "--tables", nargs="+", default=public_names(), choices=[*public_names(), *OTHERS]
    )
    parser.add_argument("--trees-python", help="a Python with imodels and pystreed")
    options = parser.parse_args()
    options.results.mkdir(exist_ok=True)

    BayesianRuleListClassifier(random_state=0).fit(*load_titanic())  # compiles
    for table in options.tables:
        run_folds(options.results, "list", table, evaluate)

    unscored = [table for table in options.tables if table not in shared_names()]
    jobs = [
        (sys.executable, "cart@own", options.tables),
        *((sys.executable, peer, unscored) for peer in ("cart_tuned", "logreg", "rf")),
        *(
            (options.trees_python, f"{peer}@{size}", options.tables)
            for peer in ("figs", "shrunken_cart", "streed")
            for size in (*SIZES, "own")
        ),
    ]
    for python, peer, tables in jobs:
        if python and tables:
            command = [python, "-m", "benchmarks.accuracy.peers", options.results, peer, *tables]
            subprocess.run(command, check=True)

    print(report(options.results, options.tables))


if __name__ == "__main__":
    main()
