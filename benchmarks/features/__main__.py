"""Time every feature: ``python -m benchmarks.features [PART ...]``."""

import argparse
import json
import sys
import tempfile
import warnings
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd

from ..stopwatch import Cost
from .jobs import FEATURES, Bench, measure, warm_up
from .scoring import batch, stream
from .shapes import SHAPES, TENFOLD, make_table
from .startup import start_up

OTHER_PARTS = {"start-up": start_up, "batch": batch, "stream": stream}
BIG_CELLS = 500_000
LEAST = Cost(seconds=0.05, megabytes=5)  # smaller figures are too rough to divide by


def shape_costs(shape: str, features: list[str], converge: bool) -> Iterator[tuple[str, Cost]]:
    X, y = make_table(**SHAPES[shape])
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(X, y, Path(folder))
        for feature in features:
            if converge or X.size <= BIG_CELLS or not feature.startswith("converged:"):
                yield feature, measure(bench, feature)


def show(results: dict[str, dict[str, Cost]]) -> None:
    for index, unit in enumerate(Cost._fields):
        figures = {shape: {k: v[index] for k, v in of.items()} for shape, of in results.items()}
        table = pd.DataFrame(figures, FEATURES, list(SHAPES)).dropna(how="all")
        for large, small in TENFOLD.items():
            table[f"{large}/{small}"] = table[large] / table[small].clip(lower=LEAST[index])
        print(f"\n{unit}\n{table.dropna(how='all', axis=1).round(2).to_string()}")


def read_options() -> argparse.Namespace:
    parts = [*SHAPES, *OTHER_PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--features", nargs="+", default=["*"], help=", ".join(FEATURES))
    parser.add_argument("--converge", action="store_true", help="converged:* on big shapes too")
    parser.add_argument("--results", type=Path, help="a JSON file that gathers several runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    options.parts = options.parts or parts
    options.features = [f for f in FEATURES if any(fnmatch(f, given) for given in options.features)]
    return options


def main() -> None:
    options = read_options()
    warnings.simplefilter("ignore")
    saved = options.results
    results = json.loads(saved.read_text()) if saved and saved.exists() else {}
    if shapes := [part for part in options.parts if part in SHAPES]:
        with tempfile.TemporaryDirectory() as folder:
            warm_up(Bench(*make_table(100, 5), Path(folder)), options.features)
        for shape in shapes:
            for feature, cost in shape_costs(shape, options.features, options.converge):
                print(shape, feature, *(f"{figure:.2f}" for figure in cost), file=sys.stderr)
                results.setdefault(shape, {})[feature] = cost
                if saved:
                    saved.write_text(json.dumps(results))
        show(results)
    for part in options.parts:
        if part in OTHER_PARTS:
            print(f"\n{part}\n{OTHER_PARTS[part]().round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
