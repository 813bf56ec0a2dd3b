"""The printed list: one list fitted to the posterior's predictions on the training rows."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..data.bitsets import pack
from ..data.labels import known_labels
from ..rules.capture import captured_counts, first_match, log_fit
from ..rules.rule_list import RuleList
from ..rules.wording import plainest_rules
from .draws import Posterior, as_posterior
from .imitation import Rules, nearest_lists
from .predictions import Ensemble, as_matches, central_interval, distinct_rows
from .scores import score_cells

MOST_ROWS = 50_000
CANDIDATES = 300
LEAST_GAIN = 0.2


class ListPath:
    """The best list of each length for one posterior.

    Attributes
    ----------
    lists : list of tuple of int
        ``lists[m]`` has m rules, as indices into the ensemble's antecedents.
    """

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior
        self._ensemble = ensemble = Ensemble.of(posterior)
        bits, _, weights = posterior.training
        packed, groups = distinct_rows(bits[ensemble.used], len(weights))
        rows, self._weights = _at_most(MOST_ROWS, np.bincount(groups, weights))
        self._matches = as_matches(packed[rows], len(ensemble.used))
        self._mass = self._weights[:, None] * ensemble.mean(self._matches)
        self.lists = self._search()

    def _search(self) -> list[Rules]:
        lists = self._ensemble.lists
        start = max(
            (tuple(r[r >= 0].tolist()) for r in lists[:: len(lists) // 20 + 1]), key=self._fit
        )
        visits = np.bincount(lists[lists >= 0], minlength=len(self._ensemble.used))
        favourites = np.argsort(-visits, kind="stable")[:CANDIDATES]
        candidates = list(dict.fromkeys([*favourites.tolist(), *start]))
        found = nearest_lists(
            self._matches[:, candidates],
            self._mass,
            tuple(map(candidates.index, start)),
            longest=max(20, round(1.3 * len(start))),
            least_gain=LEAST_GAIN,
        )
        return [tuple(candidates[rule] for rule in rules) for rules in found]

    def _positions(self, rules: Rules) -> np.ndarray:
        return first_match(
            pack(self._matches[:, list(rules)].T), range(len(rules)), len(self._mass)
        )

    def _cells(self, rules: Rules) -> np.ndarray:
        """The expected rows of each class that each rule decides, as (rule + 1, class)."""
        positions = self._positions(rules)
        return np.column_stack([np.bincount(positions, m, len(rules) + 1) for m in self._mass.T])

    def _fit(self, rules: Rules) -> float:
        return float(log_fit(self._cells(rules).T).sum())

    def curve(self, X: Any = None, y: Any = None) -> pd.DataFrame:
        """See `length_curve`."""
        expected = [self._cells(rules) for rules in self.lists]
        observed = expected if X is None else self._held_out_counts(X, y)
        scores = [
            score_cells(counts, cells / cells.sum(axis=1, keepdims=True))
            for counts, cells in zip(observed, expected, strict=True)
        ]
        return pd.DataFrame(scores).rename_axis("rules")

    def _held_out_counts(self, X: Any, y: Any) -> list[np.ndarray]:
        bits, n_rows = self._ensemble.antecedents.bits_and_length(X)
        labels = known_labels(self._posterior.target, self._posterior.classes, n_rows, y)
        return [captured_counts(bits, rules, labels) for rules in self.lists]

    def sufficient_length(self) -> int:
        """The fewest rules that are expected to predict about as well as any number."""
        loss = self.curve()["log_loss"].to_numpy()
        return int(np.argmax(loss <= loss[-1] * 1.005))

    def rule_list(self, length: int) -> tuple[RuleList, np.ndarray]:
        """The list of at most this length, and the draws (draw, rule + 1, class) behind it."""
        rules = self.lists[min(length, len(self.lists) - 1)]
        positions = self._positions(rules)
        shares = (positions == np.arange(len(rules) + 1)[:, None]) * self._weights
        shares /= shares.sum(axis=1, keepdims=True)
        draws = np.zeros((len(self._ensemble.lists), len(shares), self._mass.shape[1]))
        for rows, block in self._ensemble.blocks(self._matches):
            draws += shares[:, rows] @ block
        posterior = self._posterior
        bits = posterior.training.bits
        chosen = self._ensemble.used[list(rules)]
        rule_list = RuleList(
            plainest_rules(posterior.antecedents, bits, chosen),
            posterior.target,
            posterior.classes,
            captured_counts(bits, chosen, posterior.labels),
            draws.mean(axis=0),
            central_interval(draws),
        )
        return rule_list, draws.astype(np.float32)


def fitted_list(source: Any, n_rules: int | None = None) -> RuleList:
    """The list whose predictions on the training rows come nearest to the posterior's.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    n_rules : int, optional
        Its length, unless no list that long does better than a shorter one. By default, the
        fewest rules that predict about as well as any number.
    """
    path = ListPath(as_posterior(source))
    length = path.sufficient_length() if n_rules is None else check_length("n_rules", n_rules)
    return path.rule_list(length)[0]


def length_curve(source: Any, X: Any = None, y: Any = None) -> pd.DataFrame:
    """AUC, accuracy and log loss of `fitted_list` at each length.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of ``pm.sample``
    X, y : optional
        Held-out rows to score on. Without them the scores are those that the posterior expects
        for new labels of the training rows, which is on the hopeful side.
    """
    if (X is None) != (y is None):
        raise ValueError("Give both X and y to score on held-out rows, or neither.")
    return ListPath(as_posterior(source)).curve(X, y)


def check_length(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise ValueError(f"{name} must be a whole number from 0 up, not {value!r}.")
    return int(value)


def _at_most(most: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices and new weights of a systematic sample of weighted rows; all, if they are few."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    stride = weights.sum() / most
    rows, hits = np.unique(
        np.searchsorted(weights.cumsum(), (np.arange(most) + 0.5) * stride), return_counts=True
    )
    return rows, hits * stride
