"""The part of a rule-list estimator that chooses, explains and edits its printed list."""

import warnings
from base64 import b64decode, b64encode
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.conditions import Conjunction, Missing, count_conditions
from ..data.labels import Design, Labels, known_labels
from ..data.parameters import check_whole
from ..data.table import Table
from ..posterior.agreement import printed_shift
from ..posterior.draws import Posterior
from ..posterior.predictions import check_average_allowed
from ..posterior.printed.cells import Rows
from ..posterior.printed.classes import ClassListFinder
from ..posterior.printed.editing import known_bits, read_rules, require_rows, rule_texts
from ..posterior.printed.finder import ListFinder
from ..posterior.printed.scores import score_counts
from ..posterior.printed.settings import ListSettings, read_settings
from ..rules.antecedents import Antecedents
from ..rules.capture import class_counts, first_match
from ..rules.decision_list import DecisionList
from ..rules.levels import without_rare_levels
from ..rules.reasons import explanation
from ..rules.rule_list import RuleList
from ..rules.wording import as_bound
from ..validation.decisions import read_payoffs

_SETTINGS = ("max_rules", "max_conditions", "pos_label", "falling", "monotonic_cst")


@dataclass
class _InMemory:
    """What a fit keeps for later edits. It holds raw rows, so no pickle gets it."""

    table: Table | None = None
    finder: ListFinder | None = None

    def __reduce__(self) -> tuple[type, tuple]:
        return _InMemory, ()

    def __deepcopy__(self, memo: dict) -> "_InMemory":
        return copy(self)

    def __copy__(self) -> "_InMemory":
        return _InMemory(self.table, self.finder)


class ListMixin:
    """Methods of an estimator that has a ``_posterior`` and prints ``rule_list_``.

    A subclass names its `ListFinder` and its `DecisionList`, and gives `_outcomes` and `_scores`.
    """

    _finder_type: type[ListFinder]
    _list_type: Any

    @property
    def list_settings_(self: Any) -> ListSettings:
        """The settings of the printed list, as they were understood."""
        check_is_fitted(self)
        return self._read_list_settings(self._ensemble.antecedents.columns)

    @property
    def structure_(self) -> RuleList:
        """The printed list."""
        check_is_fitted(self)
        return self.rule_list_

    @property
    def edited_rules(self: Any) -> list[str] | None:
        """The rules, if they come from `with_rules`."""
        return self.rule_list_.texts if vars(self).get("_edit_cost") else None

    def decision_rule(self: Any, X: Any) -> np.ndarray:
        """Which printed rule decides each row: 0 is the first, ``len(rule_list_)`` the default."""
        check_is_fitted(self)
        return self.rule_list_.decision_rule(self._read_rows(X, self.rule_list_.columns))

    def explain(self: Any, row: Any) -> pd.DataFrame:
        """The printed rule that decides one row, and what kept the row from the rules above it.

        Parameters
        ----------
        row : Series, dict, or a table of one row

        Returns
        -------
        DataFrame
            A line for each rule, down to the one that ``decides``. ``unmet`` holds the conditions
            that the row fails, and ``because`` the row's values that settle the line.
        """
        check_is_fitted(self)
        if not self.predicts_by_list:
            raise ValueError(
                "No single rule decides the average over the posterior; set predict_with='list' "
                "to explain the printed list."
            )
        columns = [replace(column, typical=None) for column in self.rule_list_.columns]
        return explanation(self.rule_list_, self._read_one_row(row, columns))

    def with_length(self: Any, n_rules: int) -> Any:
        """A copy whose printed list is the best of `n_rules` rules, with no new sampling.

        It has fewer if no longer list predicts better.
        """
        check_is_fitted(self)
        check_whole("n_rules", n_rules, 0)
        return self._with_list(*self._finder().printed(n_rules)).set_params(max_rules=n_rules)

    def with_rules(
        self: Any, rules: Any, X: Any = None, y: Any = None, sample_weight: Any = None
    ) -> Any:
        """A fitted copy that prints and predicts with your own rules, with no new sampling.

        Its figures come from the posterior, as those of the fitted list do. The copy's
        ``edit_cost_``, and a note under its list, compare it with the list that was edited.

        Parameters
        ----------
        rules : list of str, or one text with a rule on each line
            The antecedents in order, such as ``["rate > 15", "inquiries > 2 and term = 60"]``.
        X, y, sample_weight : optional
            The training rows. A model that was loaded or unpickled may no longer have them.
        """
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise ValueError("Give both X and y, or neither.")
        finder, old = self._finder(), self.rule_list_
        new, rows = self._edited_rows(rule_texts(rules), X, y, sample_weight)
        bits, old_bits = rows.bits[: len(new)], rows.bits[len(new) :]
        require_rows(new, bits, rows.weights)
        edited, draws = finder.given(new, rows._replace(bits=bits), bool(finder.settings.falling))
        cost = {
            name: {"rules": len(each), "conditions": count_conditions(each.rules)}
            | self._scores(each, first_match(matched, range(len(each)), len(rows.weights)), rows)
            for name, each, matched in (("before", old, old_bits), ("after", edited, bits))
        }
        n_rows = (rows.weights if rows.counts is None else rows.counts).sum()
        edited = replace(edited, remarks=(*edited.remarks, _edit_remark(cost, n_rows)))
        for remark in edited.remarks[:-1]:
            warnings.warn(remark, stacklevel=2)
        return self._with_list(edited, draws, cost).set_params(predict_with="list")

    @property
    def edit_cost_(self: Any) -> pd.DataFrame | None:
        """After `with_rules`, the size and the scores of the list before and after; else None."""
        check_is_fitted(self)
        return self._edit_cost and pd.DataFrame.from_dict(self._edit_cost, orient="index")

    def _outcomes(self, n_rows: int, y: Any, sample_weight: Any) -> tuple[Any, ...]:
        """Outcomes, weights and any counts, as the posterior holds those of the training rows."""
        raise NotImplementedError

    def _scores(self, rules: Any, positions: np.ndarray, rows: Rows) -> dict[str, float]:
        """How well a list predicts some rows, given the rule that decides each."""
        raise NotImplementedError

    def _edited_rows(
        self: Any, texts: list[str], X: Any, y: Any, sample_weight: Any
    ) -> tuple[list[Conjunction], Rows]:
        """A user's rules, and rows with the bits of those rules and then of the printed ones."""
        finder, old, table = self._finder(), self.rule_list_, self._in_memory.table
        columns = {column.name: column for column in finder.posterior.basis.columns}
        if table is not None:  # it may have columns that no member of the basis reads
            others = Antecedents((Missing(c),) for c in table.columns if c.name not in columns)
            others = without_rare_levels(others, table, finder.posterior.training.weights)
            columns |= {column.name: column for column in others.columns}
        rules = read_rules(texts, [*columns.values()], old)
        signs = finder.settings.signs
        rules = [tuple(as_bound(c) if c.column.name in signs else c for c in r) for r in rules]
        if X is not None:
            needed = Antecedents([*rules, *old.rules]).columns + finder.ensemble.antecedents.columns
            table = self._read_rows(X, {column.name: column for column in needed}.values())
        elif table is None:
            if not finder.posterior.has_rows:
                raise ValueError(
                    "This model was saved without its training rows, so pass them too, as in "
                    "with_rules(rules, X, y)."
                )
            width = finder.posterior.training.bits.shape[1]
            return rules, finder.training_rows(
                known_bits([*rules, *old.rules], finder.known, width)
            )
        bits = np.vstack([Antecedents(rules).bits(table), old.antecedents.bits(table)])
        if X is None:
            rows = finder.training_rows(bits)
        else:
            members = finder.ensemble.antecedents.bits(table)
            rows = Rows(bits, members, *self._outcomes(table.n_rows, y, sample_weight))
        return rules, rows

    def _with_list(self: Any, rules: DecisionList, draws: np.ndarray, cost: Any = None) -> Any:
        other = copy(self)
        other.rule_list_, other._rule_draws, other._edit_cost = rules, draws, cost
        other._in_memory = copy(self._in_memory)
        return other

    def _finder(self: Any) -> Any:
        settings, finder = self.list_settings_, self._in_memory.finder
        if finder is None or replace(finder.settings, max_rules=settings.max_rules) != settings:
            finder = self._finder_type(self._posterior, settings, self._ensemble)
            self._in_memory.finder = finder
        return finder

    def _read_list_settings(self: Any, columns: Any) -> ListSettings:
        given = {name: value for name, value in self.get_params().items() if name in _SETTINGS}
        return read_settings(getattr(self, "classes_", None), self._input_names, columns, **given)

    def _check_list_settings(self: Any, table: Table) -> None:
        """Refuse bad settings before any sampling, and keep the rows for `with_rules`."""
        self._read_list_settings(table.columns)
        self._in_memory = _InMemory(replace(table, values=tuple(map(np.copy, table.values))))

    def _check_average_allowed(self: Any) -> None:
        check_average_allowed(self)

    def _fit_list(self: Any, posterior: Posterior) -> None:
        finder = self._finder_type(posterior, self._read_list_settings(()), self._ensemble)
        self._in_memory.finder, self._edit_cost = finder, None
        self.rule_list_, self._rule_draws = finder.printed()
        if not self.convergence_.converged and self.convergence_.is_full_length:
            alike = replace(finder.settings, falling=finder.falling)  # which saves a search
            shift = printed_shift(posterior, lambda half: self._finder_type(half, alike).rules()[1])
            self.idata_["sample_stats"].attrs["printed_shift"] = shift
            self.convergence_ = replace(self.convergence_, printed_shift=shift)

    def _list_state(self: Any) -> dict[str, Any]:
        draws = self._rule_draws.astype("<f4")
        return {
            "rule_list": self.rule_list_.to_dict(),
            "rule_draws": b64encode(draws.tobytes()).decode(),
            "edit_cost": self._edit_cost,
        }

    def _restore_list(self: Any, state: dict[str, Any]) -> None:
        self._in_memory, self._edit_cost = _InMemory(), state["edit_cost"]
        self.rule_list_ = self._list_type.from_dict(state["rule_list"])
        draws = np.frombuffer(b64decode(state["rule_draws"]), "<f4")
        self._rule_draws = draws.reshape(
            -1, len(self.rule_list_) + 1, self._ensemble.theta.shape[2]
        )


class PrintedListMixin(ListMixin):
    """The printed list of a classifier."""

    _finder_type, _list_type = ClassListFinder, RuleList
    rule_list_: RuleList

    def length_curve(self: Any, X: Any = None, y: Any = None) -> pd.DataFrame:
        """AUC, accuracy and log loss of the best list of each length, with no new sampling.

        Parameters
        ----------
        X, y : optional
            Held-out rows to score on. Without them the scores are those that the posterior
            expects for new labels of the training rows, which is on the hopeful side.
        """
        finder = self._finder()
        return finder.length_curve(
            X if X is None else self._read_rows(X, finder.columns_of_curve), y
        )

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

    def _outcomes(self: Any, n_rows: int, y: Any, sample_weight: Any) -> tuple[Any, ...]:
        labels = known_labels(self.target_, self.classes_, n_rows, y, sample_weight)
        labels = Design(weight_type=self.weighting_.weight_type).weigh(labels)
        return labels.codes, labels.weights, labels.row_counts

    def _scores(self: Any, rules: RuleList, positions: np.ndarray, rows: Rows) -> dict[str, float]:
        labels = Labels(rules.target, rules.classes, rows.outcomes, rows.weights)
        counts = class_counts(positions, len(rules) + 1, labels)
        return score_counts(counts * (self.weighting_.class_factors or 1), rules.probabilities)


def _edit_remark(cost: dict[str, dict[str, float]], n_rows: float) -> str:
    before, after = cost["before"], cost["after"]
    names = {"auc": "AUC"}
    changes = [
        f"{names.get(name, name.replace('_', ' '))} {before[name]:{form}} and {after[name]:{form}}"
        for name in before
        for form in ["d" if isinstance(before[name], int) else ".3f"]
    ]
    return f"Before and after editing, on {n_rows:,.0f} rows: {'; '.join(changes[1:])}."
