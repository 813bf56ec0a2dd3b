"""What each heuristic of warm-up is worth: default fits with one of them switched off.

A cell gives the mean CPU seconds to converge, and the lowest mean log posterior of any seed, which
shows a fit that ended in a poor mode.
"""

import warnings
from collections.abc import Iterator
from time import process_time
from unittest.mock import patch

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from brl_pymc import mine_antecedents
from brl_pymc.model import budget
from brl_pymc.model.run import sample_rule_lists
from brl_pymc.sampler.warm_up.settings import TUNING
from tests.shared import shared_table

from .problems import load

SWITCHES: dict[str, dict] = {
    "nothing": {},
    "search": {"search": 0.0, "later_search": 0.0},
    "recombining": {"fresh": 0.6, "recombine": 0.0, "recombine_all": 0.0},
    "penalised walk": {"fresh": 0.45, "recombine": 0.4, "walk": 0.0},
    "weighing modes": {"weigh": 0.0, "later_weigh": 0.0},
    "tempering": {"levels": 1, "more_levels": 0},
    "length bonus": {"bonus": (0.0, 0.0)},
    "neighbours": {"neighbour": 0.0, "pool_neighbour": 0.0},
    "learned neighbours": {"learn_neighbours": False},
    "learned members": {"by_prior": 1.0},
    "rewrites": {"rewrite_trials": 0.0},
    "pooling": {"pooling": False},
    "recall": {"recall": 0.0},
}
POOL_SECONDS = 8.0  # less than usual, so that fits that fail end soon
# A fixed pool, or all conjunctions of a public table.
PROBLEMS = ("pool:nursery", "pool:spambase", "pool:bank_10000", "all:tictactoe", "all:car")


def _fit(name: str, seed: int):
    kind, table = name.split(":")
    if kind == "pool":
        return load(table).fit(random_state=seed)[1]
    X, y = shared_table(table)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return sample_rule_lists(mine_antecedents(X, y), X, y, random_state=seed)[1]


def ablation_rows(names: list[str], seeds: int) -> Iterator[dict]:
    _fit("all:tictactoe", 0)  # compiles
    for switch, settings in SWITCHES.items():
        row: dict = {"without": switch}
        with patch.dict(vars(TUNING), settings), patch.object(budget, "POOL_SECONDS", POOL_SECONDS):
            for name in names:
                start = process_time()
                reports = [_fit(name, seed) for seed in range(seeds)]
                seconds = (process_time() - start) / seeds
                lowest = np.min([report.mean_log_posterior for report in reports])
                failed = sum(not report.converged for report in reports)
                row[name] = f"{seconds:.1f} s, {lowest:.0f}" + f", {failed} failed" * bool(failed)
        yield row
