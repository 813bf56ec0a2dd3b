"""CPU seconds to fit and then predict the same rows, on awkward tables."""

import warnings

import numpy as np
import pandas as pd

from ..accuracy.tables import load
from .accuracy import MODELS
from .common import cpu_seconds


def synthetic(
    n_rows: int, n_columns: int, *, classes: int = 2, missing: float = 0, signal: float = 1
) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers that depend on the class and on one hidden cause."""
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=n_rows)
    shared = 0.7 * rng.normal(size=(n_rows, 1)) + 0.5 * rng.normal(size=(classes, n_columns))[y]
    X = pd.DataFrame(rng.normal(size=shared.shape) + signal * shared).add_prefix("x")
    return X.mask(rng.random(X.shape) < missing), y


def many_categories() -> tuple[pd.DataFrame, np.ndarray]:
    X, y = synthetic(100_000, 10)
    return X.assign(shop=[f"shop {row % 10_000}" for row in range(len(X))]), y


SHAPES = {
    "splice": lambda: load("splice"),
    "spambase": lambda: load("spambase"),
    "50 x 20": lambda: synthetic(50, 20),
    "500,000 x 20": lambda: synthetic(500_000, 20),
    "5,000 x 500": lambda: synthetic(5_000, 500),
    "20,000 x 30, 20 classes": lambda: synthetic(20_000, 30, classes=20),
    "100,000 x 11, 10,000 categories": many_categories,
    "20,000 x 50, half missing": lambda: synthetic(20_000, 50, missing=0.5),
    "5,000 x 100, noise": lambda: synthetic(5_000, 100, signal=0),
}


def timings(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    return {
        name: cpu_seconds(lambda model=model: model.fit(X, y).predict_proba(X))
        for name, model in MODELS.items()
        if name != "tree"
    }


def main() -> None:
    warnings.simplefilter("ignore")
    timings(*synthetic(50, 3))  # compiles the search
    print(pd.DataFrame({name: timings(*make()) for name, make in SHAPES.items()}).T.round(2))


if __name__ == "__main__":
    main()
