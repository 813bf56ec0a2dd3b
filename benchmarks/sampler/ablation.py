"""What each heuristic of warm-up is worth, found by switching it off.

Those that serve the search for modes are judged by how good a list one search finds, which is quick
to repeat. The others are judged by whole fits.
"""

import warnings
from collections.abc import Iterator
from functools import cache
from time import process_time
from unittest.mock import patch

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from brl_pymc import Antecedents, RuleListStep, build_model, mine_antecedents
from brl_pymc.model import budget
from brl_pymc.model.run import sample_rule_lists
from brl_pymc.sampler.warm_up.search import best_log_posterior
from brl_pymc.sampler.warm_up.settings import TUNING
from tests.shared import shared_table

from .problems import load

IN_SEARCH: dict[str, dict] = {
    "nothing": {},
    "recombining": {"fresh": 0.6, "recombine": 0.0, "recombine_all": 0.0},
    "penalised walk": {"fresh": 0.45, "recombine": 0.4, "walk": 0.0},
    "neighbours": {"neighbour": 0.0, "pool_neighbour": 0.0},
    "learned neighbours": {"learn_neighbours": False},
    "learned members": {"by_prior": 1.0},
}
IN_FITS: dict[str, dict] = {
    "nothing": {},
    "search": {"search": 0.0, "later_search": 0.0},
    "weighing modes": {"weigh": 0.0, "later_weigh": 0.0},
    "tempering": {"levels": 1, "more_levels": 0},
    "length bonus": {"bonus": (0.0, 0.0)},
    "rewrites": {"rewrite_trials": 0.0},
    "pooling": {"pooling": False},
    "recall": {"recall": 0.0},
}
POOL_SECONDS = 8.0  # less than usual, so that fits that fail end soon
# A fixed pool, or all conjunctions of a public table.
PROBLEMS = ("pool:nursery", "pool:spambase", "pool:bank_10000", "all:car", "all:kr_vs_kp")


@cache
def _problem(name: str) -> tuple:
    kind, table = name.split(":")
    if kind == "pool":
        fixed = load(table)
        pool = Antecedents.from_columns(fixed.matches, fixed.cardinalities)
        return pool, fixed.matches, fixed.labels
    X, y = shared_table(table)
    return mine_antecedents(X, y), X, y


def search_rows(names: list[str], seeds: int) -> Iterator[dict]:
    """The mean log posterior of the best list of one chain's first search."""
    targets = {name: RuleListStep(model=build_model(*_problem(name))).target for name in names}
    efforts = {name: int(TUNING.search * t.suggested_warm_up()) for name, t in targets.items()}
    for switch, settings in IN_SEARCH.items():
        row: dict = {"without": switch}
        with patch.dict(vars(TUNING), settings):
            for name, target in targets.items():
                bests = [best_log_posterior(target, efforts[name], seed) for seed in range(seeds)]
                row[name] = f"{np.mean(bests):.1f} ± {np.std(bests) / seeds**0.5:.1f}"
        yield row


def _fit(name: str, seed: int):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return sample_rule_lists(*_problem(name), random_state=seed)[1]


def ablation_rows(names: list[str], seeds: int) -> Iterator[dict]:
    """The mean CPU seconds of a fit, and the lowest mean log posterior, which shows a poor mode."""
    _fit("all:tictactoe", 0)  # compiles
    for switch, settings in IN_FITS.items():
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
