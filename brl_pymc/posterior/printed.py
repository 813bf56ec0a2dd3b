"""The printed list: one list fitted to the posterior's predictions on the training rows."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..data.bitsets import transpose
from ..data.sampling import systematic_rows
from ..rules.capture import Rules, captured_counts, first_match, log_fit
from ..rules.rule_list import RuleList
from ..rules.wording import extra_words, plainest_rules
from .counts import Kinds, training_kinds
from .draws import Posterior, as_posterior
from .predictions import Ensemble, central_interval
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
        kinds, _ = training_kinds(posterior, ensemble)
        self._kinds, stride = _at_most(MOST_ROWS, kinds)
        self._bits = transpose(self._kinds.patterns)
        self._total = kinds.weights.sum()
        weights = stride * self._kinds.weights[:, None]
        self._mean, self._left_out = weights * _predictions(ensemble, self._kinds)
        self.lists = self._search(np.searchsorted(ensemble.used, broad).tolist())
        self.curve = self._curve()

    def _search(self, broad: list[int]) -> list[Rules]:
        from .imitation import nearest_lists  # imports Numba, which predicting must not wait for

        lists = self._ensemble.lists
        start = max(
            (tuple(r[r >= 0].tolist()) for r in lists[:: len(lists) // 20 + 1]), key=self._fit
        )
        visits = np.bincount(lists[lists >= 0], minlength=len(self._ensemble.used))
        favourites = np.argsort(-visits, kind="stable")[:CANDIDATES]
        candidates = list(dict.fromkeys([*favourites.tolist(), *start, *broad]))
        found = nearest_lists(
            self._bits[candidates],
            self._left_out,
            WORD_COST * extra_words(self._ensemble.antecedents)[candidates],
            tuple(map(candidates.index, start)),
            longest=max(20, round(1.2 * len(start))),
        )
        return [tuple(candidates[rule] for rule in rules) for rules in found]

    def _positions(self, rules: Rules) -> np.ndarray:
        return first_match(self._bits, rules, len(self._mean))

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
        price = min(0.0003 + 0.4 / self._total, 0.03 * (1 - auc.max()) + 1e-5)
        lengths, fall = np.arange(len(auc)), (loss[0] - loss) * self._total
        # A handful of rows holds few nats in all.
        informative = fall >= min(LEAST_NATS, 0.05 * loss[0] * self._total) * lengths
        enough = informative & (fall >= 0.9 * fall[informative].max())
        return int(np.where(enough, auc - price * lengths, -np.inf).argmax())

    def rule_list(self, length: int) -> tuple[RuleList, np.ndarray]:
        """The list of at most this length, and the draws (draw, rule + 1, class) behind it."""
        rules = self.lists[min(length, len(self.lists) - 1)]
        draws = self._rule_draws(rules)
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

    def _rule_draws(self, rules: Rules) -> np.ndarray:
        """Each draw's mean probabilities over the rows of each rule, as (draw, rule + 1, class)."""
        patterns, _, weights = self._kinds
        shared = self._ensemble.counts(patterns, self._positions(rules), len(rules) + 1, weights)
        shares = shared / shared[0].sum(axis=0)
        return shares.swapaxes(1, 2) @ self._ensemble.theta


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


def _predictions(ensemble: Ensemble, kinds: Kinds) -> np.ndarray:
    """The posterior mean probabilities of training rows, and the same had each been left out.

    The posterior has seen a row's label, and a list fitted to that would learn its noise. So each
    draw is weighted by one over the probability that it gave the label (importance sampling).
    """

    def plain_and_weighted(code: int) -> np.ndarray:
        weights = 1 / np.maximum(ensemble.theta[..., [code]], LEAST_LIKELIHOOD)
        return np.concatenate([ensemble.theta, weights * ensemble.theta], axis=2)

    mean, weighted = np.hsplit(kinds.mean(ensemble, plain_and_weighted), 2)
    return np.array([mean, weighted / weighted.sum(axis=1, keepdims=True)])


def _best_alone(posterior: Posterior) -> list[int]:
    from ..rules.counting import Strata  # imports Numba, which predicting must not wait for

    strata = Strata(posterior.labels)
    return strata.best_splits(posterior.training.bits, BEST_ALONE).tolist()


def _at_most(most: int, kinds: Kinds) -> tuple[Kinds, float]:
    """A systematic sample if the kinds are many, and the rows that a weight of 1 stands for."""
    if len(kinds.weights) <= most:
        return kinds, 1.0
    kept, hits = np.unique(systematic_rows(kinds.weights, most), return_counts=True)
    return Kinds(kinds.patterns[kept], kinds.codes[kept], hits), kinds.weights.sum() / most
