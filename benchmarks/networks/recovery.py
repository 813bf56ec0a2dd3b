"""How well the Markov blanket of each node of four known networks is found."""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from pgmpy.base import DAG

from brl_pymc import MarkovBlanketClassifier

from .known import draw_rows, read_network

NETWORKS = ["asia", "child", "insurance", "alarm"]


def our_blankets(rows: pd.DataFrame, structure: str, missing: float) -> tuple[dict, float]:
    """One fit for each node as the class, and the mean CPU seconds of a fit."""
    inputs = rows.mask(np.random.default_rng(0).random(rows.shape) < missing)
    model, start = MarkovBlanketClassifier(structure=structure), time.process_time()
    found = {node: model.fit(inputs.drop(columns=node), rows[node]).blanket_ for node in rows}
    return found, (time.process_time() - start) / len(found)


def agrum_blankets(rows: pd.DataFrame, python: str) -> tuple[dict, float]:
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(f"{folder}/rows.csv", index=False)
        command = [python, Path(__file__).with_name("agrum_tabu.py"), f"{folder}/rows.csv"]
        result = json.loads(subprocess.check_output(command))
    graph = DAG(result["arcs"])
    graph.add_nodes_from(rows)
    return {node: graph.get_markov_blanket(node) for node in rows}, result["seconds"]


def mean_f1(found: dict, truth: DAG) -> float:
    pairs = [(set(found[node]), set(truth.get_markov_blanket(node))) for node in found]
    return float(np.mean([2 * len(a & b) / (len(a) + len(b)) for a, b in pairs]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--structure", default="score", choices=["score", "pc"])
    parser.add_argument("--missing", type=float, default=0, help="share of input cells to blank")
    parser.add_argument("--agrum", metavar="PYTHON", help="a Python that has pyAgrum")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    records = []
    for name in NETWORKS:
        truth = read_network(name)
        for seed in options.seeds:
            rows = draw_rows(truth, 10_000, seed)
            results = {options.structure: our_blankets(rows, options.structure, options.missing)}
            if options.agrum:
                results["pyAgrum tabu"] = agrum_blankets(rows, options.agrum)
            records += [(name, by, mean_f1(found, truth), s) for by, (found, s) in results.items()]
    table = pd.DataFrame(records, columns=["network", "method", "f1", "seconds"])
    for figure in ("f1", "seconds"):
        means = table.pivot_table(figure, "method", "network")[NETWORKS]
        print(f"{figure}\n{means.assign(mean=means.mean(axis=1)).round(3)}\n")


if __name__ == "__main__":
    main()
