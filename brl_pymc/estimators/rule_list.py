"""The Bayesian Rule List as a scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .base import TableClassifier
from .list_model import ListModel
from .printed_list import PrintedListMixin


@dataclass(kw_only=True, eq=False, repr=False)
class BayesianRuleListClassifier(ListModel, PrintedListMixin, TableClassifier):
    """An if / else-if / else list for a raw table, from a posterior over lists.

    The model is that of Letham, Rudin, McCormick and Madigan (2015). The printed list is fitted
    to the posterior's predictions, and is as short as it can be without predicting worse.

    Parameters
    ----------
    pool : {"all", "frequent"}
        Every conjunction of up to four conditions, or the paper's pool of frequent ones.
        `min_support`, ``moves="paper"`` and a `max_cardinality` above 4 imply "frequent".
    expected_length : float, optional
        Lambda, the prior's Poisson rate of the number of rules. By default it has a hyperprior.
    expected_cardinality : float
        Eta, the prior's Poisson rate of the number of conditions in a rule.
    alpha : float or array-like, optional
        The Dirichlet prior of a rule's class probabilities: one number, or one for each class.
        By default it has a hyperprior.
    min_support, max_cardinality, miner, n_bins, cut_points, extra_antecedents, exclude
        How the antecedents are made; see `mine_antecedents`.
    include : list of str, optional
        Columns to use even though they look like identifiers or free text.
    weight_type : str
        What `sample_weight` means; the manual's page on weights has the choices.
    prevalence : float or dict, optional
        The classes' shares in the population, if the sample's are not those.
    antecedents : Antecedents, optional
        A ready pool, which skips mining.
    max_rules, max_conditions : int, optional
        The most rules, and the most conditions in all, that the printed list may have. Like the
        next three, they do not change the posterior.
    pos_label : optional
        The class that is printed, and whose probability `falling` and `monotonic_cst` call the
        risk. Of two classes it is the second by default.
    falling : bool or "auto"
        Whether the risk must fall from each printed rule to the next. With "auto" and two
        classes, the list is ordered by risk wherever that costs little.
    monotonic_cst : dict or array-like of int, optional
        By column: 1 if a higher value must never lower the risk, -1 if it must never raise it.
    moves : {"auto", "paper"}
        "paper" is exactly the paper's three moves, untempered.
    chains : int
    draws : int, optional
        Kept draws a chain, after as many for warm-up. By default it runs until converged.
    proposals_per_draw : int, optional
    max_time : float, optional
        Seconds on the wall clock, in place of the default budget. Without it no clock is read, and
        a seed fixes the draws.
    warm_start : bool
        Whether a further fit of the same model to the same rows carries on from the last draws.
    predict_with : {"list", "posterior"}
        The printed list, or the average over the posterior. It can be changed after fitting.
    n_jobs : int, optional
        Chains to run at once. Results do not depend on it.
    random_state : int, Generator or RandomState, optional
    progressbar : bool

    Attributes
    ----------
    rule_list_ : RuleList
        The printed list.
    convergence_ : Convergence
    idata_ : xarray.DataTree
        The result of ``pm.sample``.
    antecedents_ : Antecedents
        The pool, or with ``pool="all"`` the antecedents that the draws use.
    prior_ : dict
        The three prior parameters, as given or as their posterior means.
    """

    alpha: Any = None
    prevalence: Any = None
    pos_label: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Sample the posterior and fit the printed list.

        Parameters
        ----------
        X : DataFrame or array
            Numbers, text, categories, dates and missing values, with no preparation.
        y : array-like
        sample_weight : array-like, optional
            Counts of equal rows, or sampling weights; see `weight_type`.
        groups : array-like, optional
            Who each row belongs to, where one person has several.
        """
        deadline = self._begin_fit()
        exclude = () if self.exclude is None else self.exclude
        table, labels = self._read_training(X, y, sample_weight, groups, exclude=exclude)
        self._check_list_settings(table)
        self._fit_list(self._sample(table, labels, deadline))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as (rows, classes)."""
        predictor = self._predictor
        return predictor.predict_proba(self._read_rows(X, predictor.antecedents.columns))

    def predict_interval(self, X: Any) -> np.ndarray:
        """The 95% intervals of `predict_proba`, as (rows, classes, 2)."""
        predictor = self._predictor
        return predictor.predict_interval(self._read_rows(X, predictor.antecedents.columns))
