"""How well lists predict, from the class counts of their rules."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from ..data.labels import known_labels
from ..rules.antecedents import Antecedents
from ..rules.capture import captured_counts


@dataclass(frozen=True, eq=False)
class LengthCurve:
    """One list of each length, with all that it takes to score them; it holds no rows."""

    antecedents: Antecedents
    classes: np.ndarray
    lists: list[tuple[int, ...]]
    probabilities: list[np.ndarray]  # (rule + 1, class) for each list
    expected_counts: list[np.ndarray]  # the same shapes

    def scores(self, X: Any = None, y: Any = None) -> pd.DataFrame:
        """AUC, accuracy and log loss by length: on these rows, or else as expected."""
        if (X is None) != (y is None):
            raise ValueError("Give both X and y to score on held-out rows, or neither.")
        counts = self.expected_counts
        if X is not None:
            bits, n_rows = self.antecedents.bits_and_length(X)
            labels = known_labels("y", self.classes, n_rows, y)
            counts = [captured_counts(bits, rules, labels) for rules in self.lists]
        return pd.DataFrame(map(_score, counts, self.probabilities)).rename_axis("rules")


def _score(counts: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """AUC, accuracy and log loss of rules with these counts and probabilities (rule, class).

    The AUC is the mean over the classes present of each against the rest.
    """
    totals = counts.sum(axis=1)
    present = [code for code, n in enumerate(counts.sum(axis=0)) if 0 < n < totals.sum()]
    areas = [_auc(counts[:, c], totals - counts[:, c], probabilities[:, c]) for c in present]
    correct = counts[np.arange(len(counts)), probabilities.argmax(axis=1)]
    return {
        "auc": float(np.mean(areas)) if areas else np.nan,
        "accuracy": float(correct.sum() / totals.sum()),
        "log_loss": float(-xlogy(counts, probabilities).sum() / totals.sum()),
    }


def _auc(positives: np.ndarray, negatives: np.ndarray, scores: np.ndarray) -> float:
    wins = (1 + np.sign(scores[:, None] - scores)) / 2
    return float(positives @ wins @ negatives / (positives.sum() * negatives.sum()))
