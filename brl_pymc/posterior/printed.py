"""The printed list: one list fitted to the posterior's predictions on the training rows."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..data.bitsets import pack
from ..data.sampling import systematic_rows
from ..rules.capture import captured_counts, first_match, log_fit
from ..rules.rule_list import RuleList
from ..rules.wording import extra_words, plainest_rules
from .draws import Posterior, as_posterior
from .imitation import Rules, nearest_lists
from .predictions import Ensemble, as_matches, central_interval, distinct_rows
from .scores import LengthCurve

MOST_ROWS = 50_000
LEAST_LIKELIHOOD = 0.01  # caps a draw's importance weight
WORD_COST = 0.1  # nats for each extra condition in a rule; of near equals, the plainer wins
LEAST_NATS = 2.0  # that a list must gain for each of its rules, on average
CANDIDATES = 300  # the antecedents that the chains use most
BEST_ALONE = 60  # and those that predict best by themselves, which very short lists need


class ListPath:
    """The best list of each length for one posterior.

    Attributes
    ----------
    lists : list of tuple of int
        ``lists[m]`` has m rules, as indices into the ensemble's antecedents.
    curve : LengthCurve
    """

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior
        broad = _best_alone(posterior)
        self._ensemble = ensemble = Ensemble.of(posterior, also=broad)
        bits, codes, weights = posterior.training
        packed, groups = distinct_rows(bits[ensemble.used], len(codes))
        kinds, kind = np.unique(groups * len(posterior.classes) + codes, return_inverse=True)
        kept, self._weights = _at_most(MOST_ROWS, np.bincount(kind, weights))
        rows, codes = np.divmod(kinds[kept], len(posterior.classes))
        self._matches = as_matches(packed[rows], len(ensemble.used))
        self._mean, self._left_out = self._weights[:, None] * _predictions(
            ensemble, self._matches, codes
        )
        self.lists = self._search(np.searchsorted(ensemble.used, broad).tolist())
        self.curve = self._curve()

    def _search(self, broad: list[int]) -> list[Rules]:
        lists = self._ensemble.lists
        start = max(
            (tuple(r[r >= 0].tolist()) for r in lists[:: len(lists) // 20 + 1]), key=self._fit
        )
        visits = np.bincount(lists[lists >= 0], minlength=len(self._ensemble.used))
        favourites = np.argsort(-visits, kind="stable")[:CANDIDATES]
        candidates = list(dict.fromkeys([*favourites.tolist(), *start, *broad]))
        found = nearest_lists(
            self._matches[:, candidates],
            self._left_out,
            WORD_COST * np.array([extra_words(self._ensemble.antecedents[c]) for c in candidates]),
            tuple(map(candidates.index, start)),
            longest=max(20, round(1.2 * len(start))),
        )
        return [tuple(candidates[rule] for rule in rules) for rules in found]

    def _positions(self, rules: Rules) -> np.ndarray:
        return first_match(
            pack(self._matches[:, list(rules)].T), range(len(rules)), len(self._mean)
        )

    def _cells(self, rules: Rules, mass: np.ndarray) -> np.ndarray:
        """The sum of `mass` (row, class) over each rule's rows, as (rule + 1, class)."""
        positions = self._positions(rules)
        return np.column_stack([np.bincount(positions, part, len(rules) + 1) for part in mass.T])

    def _fit(self, rules: Rules) -> float:
        return float(log_fit(self._cells(rules, self._left_out).T).sum())

    def _curve(self) -> LengthCurve:
        sums = [self._cells(rules, self._mean) for rules in self.lists]
        return LengthCurve(
            self._ensemble.antecedents,
            self._posterior.classes,
            self.lists,
            [cells / cells.sum(axis=1, keepdims=True) for cells in sums],
            [self._cells(rules, self._left_out) for rules in self.lists],
        )

    def sufficient_length(self) -> int:
        """The length past which rules no longer earn their place.

        Each must add more expected AUC than a price, which is higher where few rows make the AUC
        uncertain and lower where little is left to gain. AUC sees only the order of rows, so the
        list must also make most of the fall in log loss that any length does. On noise no
        length makes a fall worth its rules, and the list is empty.
        """
        curve = self.curve.scores()
        auc, loss = curve["auc"].to_numpy(), curve["log_loss"].to_numpy()
        price = min(0.0003 + 0.4 / self._weights.sum(), 0.03 * (1 - auc.max()) + 1e-5)
        lengths, fall = np.arange(len(auc)), (loss[0] - loss) * self._weights.sum()
        # A handful of rows holds few nats in all.
        informative = fall >= min(LEAST_NATS, 0.05 * loss[0] * self._weights.sum()) * lengths
        enough = informative & (fall >= 0.9 * fall[informative].max())
        return int(np.where(enough, auc - price * lengths, -np.inf).argmax())

    def rule_list(self, length: int) -> tuple[RuleList, np.ndarray]:
        """The list of at most this length, and the draws (draw, rule + 1, class) behind it."""
        rules = self.lists[min(length, len(self.lists) - 1)]
        positions = self._positions(rules)
        shares = (positions == np.arange(len(rules) + 1)[:, None]) * self._weights
        shares /= shares.sum(axis=1, keepdims=True)
        draws = np.zeros((len(self._ensemble.lists), len(shares), self._mean.shape[1]))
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
    return ListPath(as_posterior(source)).curve.scores(X, y)


def check_length(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise ValueError(f"{name} must be a whole number from 0 up, not {value!r}.")
    return int(value)


def _predictions(ensemble: Ensemble, matches: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The posterior mean probabilities of training rows, and the same had each been left out.

    The posterior has seen a row's label, and a list fitted to that would learn its noise. So each
    draw is weighted by one over the probability that it gave the label (importance sampling).
    """
    both = np.empty((2, len(matches), ensemble.theta.shape[2]))
    for rows, draws in ensemble.blocks(matches):
        own = draws[:, np.arange(draws.shape[1]), codes[rows]]
        weights = 1 / np.maximum(own, LEAST_LIKELIHOOD)
        both[0, rows] = draws.mean(axis=0)
        both[1, rows] = np.einsum("dr,drc->rc", weights / weights.sum(axis=0), draws)
    return both


def _best_alone(posterior: Posterior) -> list[int]:
    from ..rules.counting import Strata  # imports Numba, which predicting must not wait for

    strata = Strata.of(posterior.labels)
    return strata.best_splits(posterior.training.bits, BEST_ALONE).tolist()


def _at_most(most: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices and new weights of a systematic sample of weighted rows; all, if they are few."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    rows, hits = np.unique(systematic_rows(weights, most), return_counts=True)
    return rows, hits * (weights.sum() / most)
