"""Print the sampler's tables: ``python -m benchmarks.sampler [TABLE ...]``."""

import argparse
import sys

import numpy as np
import pandas as pd

from .ablation import PROBLEMS, ablation_rows, search_rows
from .convergence import convergence_rows
from .problems import OTHERS, challenge_names, load
from .proposals import proposal_rows
from .scaling import SIZES, core_rows, size_rows
from .truths import WORLDS, truth_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = {
        "challenges": lambda: convergence_rows(options.only or challenge_names(), options.seeds),
        "others": lambda: convergence_rows(options.only or list(OTHERS), options.seeds),
        "proposals": lambda: proposal_rows(options.pysbrl) if options.pysbrl else [],
        "truths": lambda: truth_rows(options.only or list(WORLDS), options.seeds),
        "search": lambda: search_rows(options.only or list(PROBLEMS), options.seeds),
        "ablation": lambda: ablation_rows(options.only or list(PROBLEMS), options.seeds),
        "cores": core_rows,
        "rows": lambda: size_rows(options.only or SIZES),
    }
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; by default all")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", metavar="PROBLEM")
    parser.add_argument("--pysbrl", metavar="PYTHON", help="an interpreter that has pysbrl")
    options = parser.parse_args()

    for moves in ("auto", "paper"):  # so that nothing is timed while it compiles
        load("pima").fit(moves=moves, draws=10)
    for name in options.tables or tables:
        rows = []
        for row in tables[name]():
            rows.append(row)
            print(*row.values(), file=sys.stderr, flush=True)
        table = pd.DataFrame(rows)
        print(f"\n{name}\n{table.round(3).to_string(index=False)}")
        if "ratio" in table:
            print(f"geometric mean of the ratios: {np.exp(np.log(table['ratio']).mean()):.1f}")


if __name__ == "__main__":
    main()
