"""``python -m benchmarks.outcomes.truth RESULTS [REPEATS]``: fits to rows whose truth is known.

Every table has three columns that matter and five of noise. A stopped run carries on.
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .trees import SHORT_RUN, rule_list

ROWS, NEW_ROWS, HORIZON = 800, 20_000, 1.0
NOISE = [f"noise{n}" for n in range(5)]
EFFECTS = {
    "list": lambda X: np.select([X.age > 70, (X.dose > 5) & (X.site != "c")], [0.9, -0.7], 0.0),
    "smooth": lambda X: (X.age - 55) / 35 + 0.5 * (X.site == "a") - X.dose / 15,
    "none": lambda X: np.zeros(len(X)),
}
WORLDS = {
    "normal": ["even", "uneven", "lognormal"],
    "poisson": ["plain", "overdispersed"],
    "survival": ["weibull", "coarse"],
}


def draw(world: str, effect: str, n_rows: int, rng: np.random.Generator) -> tuple[Any, ...]:
    """Inputs, outcomes, each row's true mean, rate or risk, and its weight in a rule's."""
    columns = {
        "age": rng.integers(20, 90, n_rows),
        "dose": rng.uniform(0, 10, n_rows).round(1),
        "site": rng.choice(list("abc"), n_rows),
    }
    X = pd.DataFrame(columns | {name: rng.normal(size=n_rows).round(2) for name in NOISE})
    f, z, ones = np.asarray(EFFECTS[effect](X)), rng.normal(size=n_rows), np.ones(n_rows)
    if world in ("even", "uneven"):
        return X, f + z * np.exp(f * (world == "uneven")), f, ones
    if world == "lognormal":
        return X, np.exp(f + 0.8 * z), np.exp(f + 0.32), ones
    if world in WORLDS["poisson"]:
        exposure = np.exp(0.7 * z)
        frailty = rng.gamma(1.5, 1 / 1.5, n_rows) if world == "overdispersed" else 1
        counts = rng.poisson(2 * np.exp(f) * exposure * frailty)
        return X, np.column_stack([counts, exposure]), 2 * np.exp(f), exposure
    times = (rng.exponential(size=n_rows) / (0.5 * np.exp(f))) ** (1 / 1.5)
    ends = rng.uniform(0.2, 3, n_rows)
    if world == "coarse":
        times, ends = np.ceil(4 * times) / 4, np.ceil(4 * ends) / 4
    y = pd.DataFrame({"time": np.minimum(times, ends), "event": times <= ends})
    return X, y, -np.expm1(-0.5 * np.exp(f) * HORIZON**1.5), ones


def judge(family: str, world: str, effect: str, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng([seed, *f"{world} {effect}".encode()])
    X, y, *_ = draw(world, effect, ROWS, rng)
    X_new, y_new, truth, weights = draw(world, effect, NEW_ROWS, rng)
    settings = {"horizon": HORIZON} if family == "survival" else {}
    model = rule_list(family, random_state=seed, **settings, **SHORT_RUN).fit(X, y)
    rules, decided = model.rule_list_, model.decision_rule(X_new)
    true = np.bincount(decided, weights * truth) / np.bincount(decided, weights)
    found = {
        "intervals": len(true),
        "covered": int(((rules.intervals[:, 0] <= true) & (true <= rules.intervals[:, 1])).sum()),
        "rules": len(rules),
        "noisy": sum(any(c.column.name in NOISE for c in rule) for rule in rules.rules),
    }
    if family != "survival":
        outcomes, exposure = y_new.T if family == "poisson" else (y_new, None)
        low, high = model.predict_interval(X_new, exposure, of="outcome").T
        found["predicted"] = np.mean((low <= outcomes) & (outcomes <= high))
    return {"family": family, "world": world, "effect": effect, **found}


def main() -> None:
    folder, repeats = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 5
    folder.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")  # short runs do not converge
    cases = [(f, w, e) for f, worlds in WORLDS.items() for w in worlds for e in EFFECTS]
    lines = []
    for seed in range(repeats):
        for case in cases:
            if not (path := folder / f"{'-'.join(case)}-{seed}.json").exists():
                path.write_text(json.dumps(judge(*case, seed)))
            lines.append(json.loads(path.read_text()))
    totals = dict.fromkeys(["intervals", "covered", "rules", "noisy"], "sum") | {
        "predicted": "mean"
    }
    for keys in ["family", "world"], ["family", "effect"], ["family"]:
        print(pd.DataFrame(lines).groupby(keys).agg(totals).round(3), "\n")


if __name__ == "__main__":
    main()
