"""Fixed posteriors: the ten challenges, and others that the sampler was not developed on."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from time import process_time

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from brl_pymc import Antecedents
from brl_pymc.model.run import sample_rule_lists
from tests.shared import challenges, shared_table


@dataclass
class Problem:
    matches: pd.DataFrame
    cardinalities: np.ndarray
    labels: np.ndarray

    def fit(self, **options):
        """The result, its convergence report, and the CPU seconds of the whole fit."""
        start = process_time()
        pool = Antecedents.from_columns(self.matches, self.cardinalities)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            idata, report = sample_rule_lists(pool, self.matches, self.labels, **options)
        return idata, report, process_time() - start


def _from_table(name: str, rows: int | None = None) -> Problem:
    X, y = shared_table(name)
    table = X.assign(target=y).sample(rows or len(X), random_state=0)
    return Problem(**vars(challenges().from_table(table, 2, 0.05)))


def _planted(rows: int, rules: int, alpha: list[float]) -> Problem:
    """Labels from a list of pairs of 30 coin flips, whose theta is drawn from this alpha."""
    rng = np.random.default_rng(rules)
    table = pd.DataFrame(rng.random((rows, 30)) < 0.35).add_prefix("x").assign(target=0)
    pool = challenges().from_table(table, 2, 0.05)
    planted = rng.choice(np.flatnonzero(pool.matches.mean() < 0.2), rules, replace=False)
    first = np.column_stack([pool.matches.iloc[:, planted], np.ones(rows)]).argmax(axis=1)
    labels = rng.multinomial(1, rng.dirichlet(alpha, rules + 1)[first]).argmax(axis=1)
    return Problem(pool.matches, pool.cardinalities, labels)


OTHERS: dict[str, Callable[[], Problem]] = {
    **{
        name: lambda name=name: _from_table(name)
        for name in ("breast_wisconsin", "heart_cleveland", "titanic", "votes")
    },
    "bank_10000": lambda: _from_table("bank_marketing", 10_000),
    "planted_15_rules": lambda: _planted(5000, 15, [0.5, 0.5]),
    "planted_12_classes": lambda: _planted(5000, 10, [0.3] * 12),
    "planted_rare_class": lambda: _planted(20_000, 6, [30, 0.4]),
    "noise": lambda: _planted(2000, 0, [50, 50]),
}


def challenge_names() -> list[str]:
    return list(challenges().SETTINGS)


@cache
def load(name: str) -> Problem:
    return OTHERS[name]() if name in OTHERS else Problem(**vars(challenges().load(name)))
