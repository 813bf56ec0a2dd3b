"""Default fits where each row's true probabilities are known, so intervals can be checked."""

import warnings
from collections.abc import Iterator
from time import process_time

import numpy as np
import pandas as pd
from scipy.special import expit, rel_entr, softmax

from brl_pymc import BayesianRuleListClassifier, inclusion_probabilities


def _table(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    """Three numbers and a category that may matter, and noise of every awkward kind."""
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(2), columns=[*"abc"])
    return X.assign(
        ward=rng.choice([*"pqrst"], n_rows),
        noise_plain=rng.normal(size=n_rows),
        noise_correlated=0.7 * X["a"] + 0.7 * rng.normal(size=n_rows),
        noise_60_levels=np.char.add("z", rng.integers(60, size=n_rows).astype(str)),
        noise_gaps=np.where(rng.random(n_rows) < 0.3, np.nan, rng.integers(10, size=n_rows)),
    )


def _two(risk: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - risk, risk])


def _planted(X: pd.DataFrame) -> np.ndarray:
    rules = [(X.a > 0.73) & X.ward.isin(["p", "q"]), X.b <= -1, (X.c > 0) & (X.a > -0.5)]
    return _two(np.select(rules, [0.9, 0.1, 0.6], 0.3))


def _smooth(X: pd.DataFrame, intercept: float = 0.0) -> np.ndarray:
    return _two(expit(intercept + X.a + 0.6 * X.b + 0.8 * (X.ward == "p")).to_numpy())


def _eight_classes(X: pd.DataFrame) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    return softmax(1.5 * X[["a", "b"]].to_numpy() @ [np.cos(angles), np.sin(angles)], axis=1)


# The truth, and the training rows.
WORLDS = {
    "planted list": (_planted, 1000),
    "smooth": (_smooth, 600),
    "eight classes": (_eight_classes, 600),
    "rare class": (lambda X: _smooth(X, -4.5), 2000),
    "40 rows": (_smooth, 40),
    "no signal": (lambda X: _two(np.full(len(X), 0.3)), 300),
}


def _trial(truth, n_rows: int, seed: int) -> dict:
    rng = np.random.default_rng(seed)
    X, new = _table(rng, n_rows), _table(rng, 20_000)
    y, chances = rng.multinomial(1, truth(X)).argmax(axis=1), truth(new)
    start = process_time()
    with warnings.catch_warnings(action="ignore"):
        model = BayesianRuleListClassifier(random_state=seed).fit(X, y)
    seconds, rule = process_time() - start, model.decision_rule(new)
    figures = chances, *np.moveaxis(model.predict_interval(new), 2, 0)
    true, low, high = (pd.DataFrame(each).groupby(rule).mean().to_numpy() for each in figures)
    covered = ((low <= true) & (true <= high))[:, int(true.shape[1] == 2) :]
    inclusion = inclusion_probabilities(model, "column").set_index("column")["probability"]
    average = model.set_params(predict_with="posterior").predict_proba(new)
    return {
        "converged": model.convergence_.converged,
        "seconds": seconds,
        "intervals": covered.size,
        "covered": covered.sum(),
        "rules": len(model.rule_list_),
        "rules with noise": sum("noise" in text for text in model.rule_list_.texts),
        "noise above 0.9": (inclusion.filter(like="noise") > 0.9).sum(),
        "excess loss": rel_entr(chances, average).sum(axis=1).mean(),
    }


def truth_rows(names: list[str], seeds: int) -> Iterator[dict]:
    """Counts are summed over the seeds; seconds and losses are means."""
    for name in names:
        sums = pd.DataFrame([_trial(*WORLDS[name], seed) for seed in range(seeds)]).sum()
        sums[["seconds", "excess loss"]] /= seeds
        yield {"world": name, **sums}
