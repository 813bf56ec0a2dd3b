"""The part of a rule-list estimator that chooses, explains and edits its printed list."""

from base64 import b64decode, b64encode
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.table import Table
from ..posterior.draws import Posterior
from ..posterior.printed import ListPath, check_length
from ..rules.rule_list import RuleList
from ..validation.decisions import read_payoffs


class PrintedListMixin:
    """Methods of an estimator that has a ``_posterior`` and prints ``rule_list_``."""

    rule_list_: RuleList

    def decision_rule(self: Any, X: Any) -> np.ndarray:
        """Which printed rule decides each row: 0 is the first, ``len(rule_list_)`` the default."""
        check_is_fitted(self)
        return self.rule_list_.decision_rule(self._read_rows(X, self.rule_list_.columns))

    def length_curve(self: Any, X: Any = None, y: Any = None) -> pd.DataFrame:
        """AUC, accuracy and log loss of the best list of each length, with no new sampling.

        Parameters
        ----------
        X, y : optional
            Held-out rows to score on. Without them the scores are those that the posterior
            expects for new labels of the training rows, which is on the hopeful side.
        """
        check_is_fitted(self)
        curve = self._curve or ListPath(self._posterior).curve
        return curve.scores(None if X is None else self._read_rows(X, curve.antecedents.columns), y)

    def with_length(self: Any, n_rules: int) -> Any:
        """A copy whose printed list is the best of `n_rules` rules, with no new sampling.

        It has fewer if no longer list predicts better.
        """
        check_is_fitted(self)
        check_length("n_rules", n_rules)
        resized = copy(self).set_params(max_rules=n_rules)
        resized.rule_list_, resized._rule_draws = ListPath(self._posterior).rule_list(n_rules)
        return resized

    def rule_actions(self: Any, utilities: Any = None, *, costs: Any = None) -> pd.DataFrame:
        """Each printed rule's best action, and the posterior probability that it is the best.

        Parameters
        ----------
        utilities, costs : DataFrame, dict or array, optional
            As for `decide`.
        """
        check_is_fitted(self)
        payoffs = read_payoffs(self.classes_, utilities, costs)
        verdicts = payoffs.judge(self.rule_list_.probabilities, self._rule_draws)
        return self.rule_list_.to_frame()[["antecedent", "rows"]].join(verdicts)

    def _check_list_settings(self: Any, table: Table) -> None:
        """Refuse bad settings before any sampling."""
        if self.max_rules is not None:
            check_length("max_rules", self.max_rules)

    def _check_average_allowed(self: Any) -> None:
        if self.monotonic_cst is not None:
            raise ValueError(
                "monotonic_cst binds the printed list, and the average over the posterior need "
                "not obey it; use predict_with='list', or fit without monotonic_cst."
            )

    def _fit_list(self: Any, posterior: Posterior) -> None:
        path = ListPath(posterior)
        self._curve = path.curve
        most = len(path.lists) if self.max_rules is None else self.max_rules
        self.rule_list_, self._rule_draws = path.rule_list(min(path.sufficient_length(), most))

    def _list_state(self: Any) -> dict[str, Any]:
        draws = b64encode(self._rule_draws.astype("<f4").tobytes()).decode()
        return {"rule_list": self.rule_list_.to_dict(), "rule_draws": draws}

    def _restore_list(self: Any, state: dict[str, Any]) -> None:
        self._curve = None
        self.rule_list_ = RuleList.from_dict(state["rule_list"])
        draws = np.frombuffer(b64decode(state["rule_draws"]), "<f4")
        self._rule_draws = draws.reshape(-1, *self.rule_list_.probabilities.shape)
