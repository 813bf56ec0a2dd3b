"""How well lists predict, from the class counts of their rules."""

import numpy as np
from scipy.special import xlogy


def score_counts(counts: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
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
