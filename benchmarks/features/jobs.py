"""Each public feature as a job on one table."""

import io
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import brl_pymc as brl
from brl_pymc.cli.settings import ESTIMATORS

from ..stopwatch import Cost, call_cost, command_cost

BRL = [sys.executable, "-m", "brl_pymc"]
FIXED_LENGTH = {"draws": 200, "proposals_per_draw": 1000}
NETWORKS = [name for name in ESTIMATORS if name != "rule-list"]
FAMILIES = ("normal", "poisson", "survival")
COMPARED = [*NETWORKS, "decision-tree"]  # each fold of a rule list would cost one more fit
OWN_INPUT = ("plot_survival", "plot_performance")  # plots that take no classifier


class Bench:
    """A table, and what has been made of it so far. Whatever a job needs is made off the clock."""

    def __init__(self, X: pd.DataFrame, y: pd.Series, folder: Path) -> None:
        self.X, self.y, self.folder = X, y, folder
        self._fitted: dict[str, Any] = {}

    def fit(self, name: str) -> None:
        settings = {"random_state": 0, **FIXED_LENGTH} if name == "rule-list" else {}
        self._fitted[name] = getattr(brl, ESTIMATORS[name])(**settings).fit(self.X, self.y)

    def model(self, name: str = "rule-list") -> Any:
        if name not in self._fitted:
            self.fit(name)
        return self._fitted[name]

    def saved(self, name: str = "rule-list") -> Path:
        path = self.folder / f"{name}.nc"
        if not path.exists():
            self.model(name).save(path)
        return path

    @cached_property
    def outcomes(self) -> dict[str, Any]:
        """A number, a count and a censored time, which all depend on two columns."""
        rng = np.random.default_rng(0)
        score = self.X[["x1", "x2"]].fillna(0).to_numpy() @ [0.5, 0.3]
        event, censoring = rng.exponential([np.exp(-score), np.full(len(score), 2)])
        return {
            "normal": rng.normal(score),
            "poisson": rng.poisson(np.exp(score)),
            "survival": pd.DataFrame(
                {"time": event.clip(max=censoring), "event": event < censoring}
            ),
        }

    @cached_property
    def csv(self) -> Path:
        path = self.folder / "table.csv"
        self.X.join(self.y).to_csv(path, index=False)
        return path

    @property
    def page(self) -> Path:
        return self.folder / "page.html"


def _plots(model: Any) -> None:
    for name in [
        name for name in brl.__all__ if name.startswith("plot_") and name not in OWN_INPUT
    ]:
        getattr(brl, name)(model).savefig(io.BytesIO(), format="png")


def _exports(model: Any) -> list[str]:
    return [model.to_sql("data"), model.to_python(), model.to_json(), model.to_markdown()]


def _converge(bench: Bench) -> None:
    model = brl.BayesianRuleListClassifier(random_state=0).fit(bench.X, bench.y)
    print(f"{len(model.rule_list_)} rules. {model.convergence_.verdict}", file=sys.stderr)


def _forest(bench: Bench) -> Callable[[], Any]:
    words = bench.X.select_dtypes("str")
    coded = bench.X.assign(**{name: pd.factorize(words[name])[0] for name in words})
    return partial(RandomForestClassifier(500, random_state=0).fit, coded, bench.y)


def _family_fit(bench: Bench, family: str) -> Callable[[], Any]:
    regressor = partial(brl.BayesianRuleListRegressor, family=family)
    make = brl.BayesianRuleListSurvival if family == "survival" else regressor
    return partial(make(random_state=0, **FIXED_LENGTH).fit, bench.X, bench.outcomes[family])


def _bare_sample(bench: Bench) -> None:
    import pymc as pm

    with brl.build_model(brl.mine_antecedents(bench.X, bench.y), bench.X, bench.y):
        step = {"proposals_per_draw": FIXED_LENGTH["proposals_per_draw"]}
        draws = FIXED_LENGTH["draws"]
        quiet = {"quiet": True, "compute_convergence_checks": False}
        pm.sample(draws, tune=draws, chains=4, cores=1, rule_list=step, random_seed=0, **quiet)


def _network_calls(name: str) -> dict[str, Callable[[Bench], Callable[[], Any]]]:
    return {
        f"{name}:fit": lambda b: partial(b.fit, name),
        f"{name}:predict": lambda b: partial(b.model(name).predict_proba, b.X),
        f"{name}:intervals": lambda b: partial(b.model(name).predict_interval, b.X[:1000]),
        f"{name}:report": lambda b: partial(b.model(name).report, b.page, b.X, b.y),
        f"{name}:save": lambda b: partial(b.model(name).save, b.folder / f"{name}.nc"),
        f"{name}:export": lambda b: partial(_exports, b.model(name)),
    }


_CALLS: dict[str, Callable[[Bench], Callable[[], Any]]] = {
    "read": lambda b: partial(brl.read_table, b.csv),
    "read:pandas": lambda b: partial(pd.read_csv, b.csv),
    "mine": lambda b: partial(brl.mine_antecedents, b.X, b.y),
    "fit": lambda b: partial(b.fit, "rule-list"),
    "pm.sample": lambda b: partial(_bare_sample, b),
    **{f"fit:{name}": partial(_family_fit, family=name) for name in FAMILIES},
    "converged:fit": lambda b: partial(_converge, b),
    "converged:forest": _forest,
    "printed-list": lambda b: partial(brl.fitted_list, b.model()),
    "predict": lambda b: partial(b.model().predict_proba, b.X),
    "predict-posterior": lambda b: partial(brl.posterior_probabilities, b.model(), b.X),
    "intervals-posterior": lambda b: partial(brl.posterior_intervals, b.model(), b.X[:1000]),
    "with_rules": lambda b: partial(b.model().with_rules, ["x1 > 0.3 and x2 <= 1", "x3 > 0"]),
    "evaluate": lambda b: partial(brl.evaluate, b.model(), b.X, b.y),
    "inclusion": lambda b: partial(brl.inclusion_probabilities, b.model(), "group"),
    "checks": lambda b: partial(brl.predictive_checks, b.model()),
    "sensitivity": lambda b: partial(brl.prior_sensitivity, b.model()),
    "loo": lambda b: partial(brl.loo, b.model()),
    "plots": lambda b: partial(_plots, b.model()),
    "report": lambda b: partial(b.model().report, b.page),
    "save": lambda b: partial(b.model().save, b.folder / "rule-list.nc"),
    "load": lambda b: partial(brl.load, b.saved()),
    "export": lambda b: partial(_exports, b.model()),
    **{feature: make for name in NETWORKS for feature, make in _network_calls(name).items()},
    "compare": lambda b: partial(brl.compare, b.X, b.y, models=COMPARED, folds=2),
}


def _fit(bench: Bench, name: str) -> list[Any]:
    settings = FIXED_LENGTH if name == "rule-list" else {}
    options = [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]
    out = bench.folder / f"{name}.nc"
    return ["fit", bench.csv, "--target=y", f"--model={name}", "--out", out, *options]


_COMMANDS: dict[str, Callable[[Bench], list[Any]]] = {
    "brl:fit-report": lambda b: [*_fit(b, "rule-list"), "--report", b.page],
    "brl:predict": lambda b: ["predict", b.saved(), b.csv],
    "brl:predict-posterior": lambda b: ["predict", b.saved(), b.csv, "--posterior"],
    "brl:predict-reasons": lambda b: ["predict", b.saved(), b.csv, "--reasons"],
    "brl:evaluate": lambda b: ["evaluate", b.saved(), b.csv],
    "brl:export": lambda b: ["export", b.saved()],
    **{f"brl:{name}": partial(_fit, name=name) for name in NETWORKS},
    "brl:compare": lambda b: (
        ["compare", b.csv, "--target=y", "--folds=2"] + [f"--model={name}" for name in COMPARED]
    ),
}

FEATURES = [*_CALLS, *_COMMANDS]


def measure(bench: Bench, feature: str) -> Cost:
    if feature in _CALLS:
        return call_cost(_CALLS[feature](bench))
    return command_cost([*BRL, *_COMMANDS[feature](bench)])


def warm_up(bench: Bench, features: list[str]) -> None:
    """Import and compile what the calls need."""
    for feature in features:
        if feature in _CALLS:
            _CALLS[feature](bench)()
