"""Whether the intervals of the scores of numbers, counts and times cover their true values.

Run as ``python -m benchmarks.validation.coverage``. The predictions are those of a fixed list.
"""

import numpy as np
import pandas as pd

from brl_pymc.data.responses import read_response
from brl_pymc.validation.kinds import family_outcome
from brl_pymc.validation.scores import score_table

REPEATS, ROWS, POPULATION = 500, 400, 1_000_000
FAMILIES = {"normal": {}, "poisson": {}, "survival": {"horizon": 1.0}}


def scores(family: str, n_rows: int, rng: np.random.Generator) -> pd.DataFrame:
    level, years, exposure = rng.normal(0, 0.7, n_rows), rng.uniform(0.5, 3, n_rows), None
    predicted = np.round(2 * level) / 2.5
    if family == "normal":
        y = level + rng.gamma(4, 0.5, n_rows) - 2
    elif family == "poisson":
        y, exposure = rng.negative_binomial(years * np.exp(level), 0.5), years
        predicted = np.exp(predicted)
    else:
        true, lost = rng.exponential(2 * np.exp(-level)), rng.uniform(0, 2.5, n_rows)
        y = pd.DataFrame({"time": np.minimum(true, lost), "event": true <= lost})
        predicted = -np.expm1(-np.exp(predicted) / 2)
    outcome = family_outcome(family, read_response(family, y, exposure), **FAMILIES[family])
    no_interval = np.full((n_rows, 2 * (family != "survival")), np.nan)
    sampling = outcome.sampling(np.ones(n_rows), None, "auto")
    return score_table(outcome.estimates(np.column_stack([predicted, no_interval]), sampling))


def main() -> None:
    rng = np.random.default_rng(0)
    for family in FAMILIES:
        truth = scores(family, POPULATION, rng)["estimate"]
        samples = (scores(family, ROWS, rng) for _ in range(REPEATS))
        covers = pd.DataFrame(truth.between(found["lower"], found["upper"]) for found in samples)
        print(family, covers.mean()[truth.notna()].round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
