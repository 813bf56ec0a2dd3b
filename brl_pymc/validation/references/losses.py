"""How the reference models fit and score each kind of target."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import kl_div
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...data.labels import Labels
from ...data.responses import Response

_TINY = 1e-300


class LogLoss:
    """Of classes. Each leaf gets one extra row, shared among them, so that none is certain."""

    def tree(self, matrix: np.ndarray, labels: Labels, **limits: int) -> tuple[Any, np.ndarray]:
        """A tree, and what each of its nodes predicts."""
        tree = DecisionTreeClassifier(criterion="log_loss", random_state=0, **limits)
        nodes = tree.fit(matrix, labels.codes, labels.weights).tree_
        counts = np.full((nodes.node_count, len(labels.classes)), 1 / len(labels.classes))
        counts[:, tree.classes_] += nodes.value[:, 0] * nodes.weighted_n_node_samples[:, None]
        return tree, counts / counts.sum(axis=1, keepdims=True)

    def regression(self) -> Any:
        """An unfitted model, which starts each fit from its last."""
        return LogisticRegression(warm_start=True, max_iter=500)

    def regress(self, model: Any, inputs: np.ndarray, labels: Labels, penalty: float) -> Any:
        """Fit it with this ridge penalty, and return the function that predicts."""
        # Lighter rows are a heavier penalty.
        return model.fit(inputs, labels.codes, labels.weights / penalty).predict_proba

    def can_fit(self, labels: Labels) -> bool:
        return len(np.unique(labels.codes)) == len(labels.classes)

    def total(self, labels: Labels, predicted: np.ndarray) -> float:
        return -labels.weights @ np.log(predicted[np.arange(len(labels)), labels.codes] + _TINY)


class SquaredError:
    """Of numbers."""

    def tree(self, matrix: np.ndarray, rows: Response, **limits: int) -> tuple[Any, np.ndarray]:
        centre = rows.values[:, 0].mean()  # far from 0, the tree's sums of squares lose digits
        tree = DecisionTreeRegressor(random_state=0, **limits)
        tree.fit(matrix, rows.values[:, 0] - centre, rows.weights)
        return tree, centre + tree.tree_.value[:, 0, 0]

    def regression(self) -> Any:
        return Ridge()

    def regress(self, model: Any, inputs: np.ndarray, rows: Response, penalty: float) -> Any:
        model.fit(inputs.astype(float), rows.values[:, 0], rows.weights / penalty)
        return model.predict

    def can_fit(self, rows: Response) -> bool:
        return True

    def total(self, rows: Response, predicted: np.ndarray) -> float:
        return rows.weights @ (rows.values[:, 0] - predicted) ** 2


class Deviance:
    """Of counts with exposure. Each leaf gets one extra event, at the rate of all rows."""

    def tree(self, matrix: np.ndarray, rows: Response, **limits: int) -> tuple[Any, np.ndarray]:
        rates, sizes, overall = _rates(rows)
        tree = DecisionTreeRegressor(criterion="poisson", random_state=0, **limits)
        nodes = tree.fit(matrix, rates, sizes).tree_
        expected = nodes.weighted_n_node_samples
        return tree, overall * (nodes.value[:, 0, 0] * expected + 1) / (expected + 1)

    def regression(self) -> Any:
        return PoissonRegressor(warm_start=True, max_iter=500)

    def regress(self, model: Any, inputs: np.ndarray, rows: Response, penalty: float) -> Any:
        rates, sizes, overall = _rates(rows)
        model.set_params(alpha=penalty / sizes.sum()).fit(inputs.astype(float), rates, sizes)
        return _Scaled(model, overall)

    def can_fit(self, rows: Response) -> bool:
        return bool(rows.values[:, 0].any())

    def total(self, rows: Response, predicted: np.ndarray) -> float:
        return rows.weights @ kl_div(rows.values[:, 0], predicted * rows.values[:, 1])


class _Scaled:
    def __init__(self, model: Any, factor: float) -> None:
        self._model, self._factor = model, factor

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self._factor * self._model.predict(inputs)


def _rates(rows: Response) -> tuple[np.ndarray, np.ndarray, float]:
    """Each row's rate and size, in the unit of exposure that gives all rows a rate of 1."""
    counts, exposures = rows.values.T
    overall = rows.weights @ counts / (rows.weights @ exposures)
    expected = overall * exposures
    return counts / np.maximum(expected, _TINY), rows.weights * expected, overall


class Baseline:
    """Breslow's cumulative baseline hazard, for times whose rows have these hazard ratios."""

    def __init__(self, times: Response, ratios: Any) -> None:
        self._times, places = np.unique(times.values[:, 0], return_inverse=True)
        at_risk = np.bincount(places, times.weights * ratios)[::-1].cumsum()[::-1]
        events = np.bincount(places, times.weights * times.values[:, 1])
        self._hazards = np.append(0, np.cumsum(events / at_risk))

    def __call__(self, times: Any) -> np.ndarray:
        return self._hazards[np.searchsorted(self._times, times, "right")]

    def as_counts(self, times: Response) -> Response:
        """Under proportional hazards, an event is a count whose exposure is the baseline."""
        ended, events = times.values.T
        return replace(times, values=np.column_stack([events, self(ended)]), censored=False)
