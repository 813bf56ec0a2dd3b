"""Our figures beside those of R's rms: ``python -m benchmarks.validation.against_rms``."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from brl_pymc import evaluate, validate
from brl_pymc.data.weights import read_sampling
from brl_pymc.validation.risks import Risks


def main() -> None:
    rng, groups = np.random.default_rng(0), np.arange(600) % 300 // 3
    X = pd.DataFrame(rng.normal(size=(600, 12)) + rng.normal(size=(100, 12))[groups])
    X = X.add_prefix("x")
    y = (rng.random(600) < expit(X["x0"] - X["x1"] / 2 + rng.normal(size=100)[groups])).astype(int)
    unpenalised = LogisticRegression(alpha=0, solver="newton-cholesky")  # scikit-learn 1.10
    model = unpenalised.fit(X[:300], y[:300])
    X, y, groups = X[300:], y[300:], groups[300:]
    risks = model.predict_proba(X)[:, 1]

    ours = evaluate(model, X, y).metrics["estimate"].to_dict()
    pooled, ones = Risks(risks, y.to_numpy() == 1, np.ones(300)), np.ones(300)
    for name, score, among in [
        ("auc_se", pooled.auc(), None),
        ("slope_se", pooled.calibration_slope(), None),
        ("slope_se_in_groups", pooled.calibration_slope(), groups),
    ]:
        ours[name] = score.estimate(read_sampling(ones, among, "auto")).variance ** 0.5
    options = {"method": "bootstrap", "resamples": 1000, "references": False, "progress": False}
    ours |= validate(model, X, y, **options).metrics["estimate"].add_prefix("corrected_").to_dict()

    show_beside(ours, "rms.R", X.assign(y=y, risk=risks, group=groups))


def show_beside(ours: dict[str, float], script: str, rows: pd.DataFrame) -> None:
    """Print our figures beside those that an R script finds for these rows."""
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(path := f"{folder}/rows.csv", index=False)
        command = ["Rscript", str(Path(__file__).with_name(script)), path]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    theirs = {name: float(value) for name, value in map(str.split, printed.splitlines())}
    print(pd.DataFrame({"ours": ours, "R": theirs}).loc[list(theirs)].round(6))


if __name__ == "__main__":
    main()
