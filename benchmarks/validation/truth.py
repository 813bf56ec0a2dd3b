"""Intervals and corrected scores against a known truth.

python -m benchmarks.validation.truth evaluate|validate|printed REPEATS [MODEL]
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import brl_pymc as brl

from .worlds import DESIGNS, draw, population, true_auc, true_risks

MODELS = {
    "rule-list": lambda seed: brl.BayesianRuleListClassifier(random_state=seed, n_jobs=1),
    "naive-bayes": lambda seed: brl.NaiveBayesClassifier(),
    "tan": lambda seed: brl.TANClassifier(),
    "markov-blanket": lambda seed: brl.MarkovBlanketClassifier(),
}


def held_out(seeds: range, model: str) -> Iterator[dict]:
    """Whether the intervals of `evaluate` on 400 rows cover one fixed model's true scores."""
    for design in DESIGNS:
        X, y, options = draw(design, 1000, 10_000)
        fitted = MODELS[model](0).fit(X, y, **options)
        everyone, risks = population(design, 0, 400_000)
        predicted = fitted.predict_proba(everyone)[:, 1]
        odds, labels = np.tile(logit(predicted), 2)[:, None], np.repeat([1, 0], len(risks))
        line = LogisticRegression(tol=1e-8).fit(odds, labels, np.r_[risks, 1 - risks])
        truth = {
            "auc": true_auc(predicted, risks),
            "brier": np.mean(risks * (1 - risks) + (risks - predicted) ** 2),
            "calibration_slope": line.coef_[0, 0],
            "observed_expected": risks.mean() / predicted.mean(),
        }
        for seed in seeds:
            X, y, options = draw(design, 400, seed)
            found = brl.evaluate(fitted, X, y, **options).metrics
            covers = {
                k: found.at[k, "lower"] <= v <= found.at[k, "upper"] for k, v in truth.items()
            }
            yield {"case": design, **covers}


def corrected(seeds: range, model: str) -> Iterator[dict]:
    """The validated AUC on 500 rows less the true AUC of the model that was fitted to them.

    Most of that error is the sample's luck, which the AUC of the true risks shares and which
    averages to zero. Taking it off leaves the mean error as it is, with less noise.
    """
    everyone, risks = population("simple", 0, 200_000)
    best = true_auc(risks, risks)
    quiet = {"references": False, "progress": False, "resamples": 5 if model == "rule-list" else 20}
    for seed in seeds:
        X, y, _ = draw("simple", 500, seed)
        luck = roc_auc_score(y, true_risks("simple", X)) - best
        for method in "cv", "bootstrap":
            result = brl.validate(MODELS[model](seed), X, y, method=method, **quiet)
            truth = true_auc(result.model.predict_proba(everyone)[:, 1], risks)
            value, low, high, apparent = result.metrics.loc["auc"]
            errors = {"error": value - truth - luck, "apparent_error": apparent - truth - luck}
            yield {"case": method, **errors, "covers": low <= truth <= high, "width": high - low}


def printed(seeds: range, model: str) -> Iterator[dict]:
    """Whether each printed interval, from 800 rows, covers the true risk of its rule's rows."""
    for design in DESIGNS:
        everyone, risks = population(design, 0)
        for seed in seeds:
            X, y, options = draw(design, 800, seed)
            fitted = MODELS[model](seed).fit(X, y, **options)
            rules = fitted.rule_list_
            for rule, truth in (
                pd.Series(risks).groupby(fitted.decision_rule(everyone)).mean().items()
            ):
                low, high = rules.intervals[rule, 1]
                noise = any(f"x{n}" in rules.clauses[rule] for n in range(2, 6))
                yield {"case": design, "covers": low <= truth <= high, "uses_noise": noise}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    study = {"evaluate": held_out, "validate": corrected, "printed": printed}[sys.argv[1]]
    seeds, model = range(int(sys.argv[2])), [*sys.argv[3:], "rule-list"][0]
    cases = pd.DataFrame(study(seeds, model)).groupby("case")
    print(cases.agg(["mean", "sem"]).assign(n=cases.size()).round(3).to_string())
