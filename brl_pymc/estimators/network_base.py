"""What the three network classifiers share."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Self
from warnings import warn

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.columns import Column
from ..data.labels import known_labels
from ..data.parameters import check_choice, check_whole
from ..networks import explain, uncertainty
from ..networks.counts import Sample
from ..networks.network import Network, Parameters
from ..networks.plan import Parents
from ..networks.tables import probability_table
from ..networks.variables import Variable, discretize
from ..output.atomic import atomic_write
from ..output.bif import network_bif
from .base import TableClassifier

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr
    from matplotlib.figure import Figure


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkClassifier(TableClassifier):
    """A Bayesian network over the class and the discretised inputs.

    Attributes
    ----------
    network_ : Network
        The variables, arcs and tables.
    notes_ : list of str
        Each limit that the fit ran into; `fit` also warns of them.
    """

    parameters: Parameters = "bayes"
    bins: int = 5
    max_categories: int = 64
    include: Iterable[str] | None = None
    weight_type: str = "auto"
    prevalence: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the bins, the graph and the tables.

        Parameters
        ----------
        X : DataFrame or array
            Raw inputs. A row with gaps counts in every table whose nodes it has.
        y : array-like
            Any labels.
        sample_weight : array-like, optional
            Counts of equal rows, or sampling weights; see `weight_type`.
        groups : array-like, optional
            Whose row each is, where one person or site has several.
        """
        self._check_settings()
        table, labels = self._read_training(X, y, sample_weight, groups)
        variables, sample, self.notes_ = discretize(table, labels, self.bins, self.max_categories)
        nodes, parents = self._learn_structure(variables, sample)
        if len(nodes) < len(variables):
            variables, sample = tuple(variables[node] for node in nodes), sample.select(nodes)
        self.network_ = Network.from_sample(
            variables, parents, sample, self.parameters, self.weighting_.class_factors
        )
        if self.notes_:
            more = " See notes_ for more." * (len(self.notes_) > 5)
            warn(" ".join(self.notes_[-5:]) + more, stacklevel=2)
        return self

    @property
    def structure_(self) -> Network:
        """The network."""
        return self._network

    @property
    def edges_(self) -> list[tuple[str, str]]:
        """The arcs as (parent, child) names."""
        return self._network.edges

    @property
    def input_columns_(self) -> tuple[Column, ...]:
        """How each of `columns_used_` is read, and what its training values were like."""
        return self._network.columns

    @property
    def columns_used_(self) -> list[str]:
        """The columns that a prediction needs."""
        return self._network.names[1:]

    @property
    def feature_importances_(self) -> np.ndarray:
        """The shares of `importance` in the order of the training columns."""
        shares = self.importance()["importance"]
        return shares.reindex(self._input_names, fill_value=0).to_numpy()

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as rows x classes; missing inputs are summed out."""
        return self._network.predict(self._states(X))

    def predict_interval(self, X: Any, probability: float = 0.95) -> np.ndarray:
        """Equal-tailed credible intervals of the probabilities, as rows x classes x 2.

        They come from 1,000 posterior draws of the tables, and take the bins and graph as given.
        """
        return uncertainty.prediction_intervals(self._network, self._states(X), probability)

    def probability_table(self, name: str, probability: float = 0.95) -> pd.DataFrame:
        """P(`name` | its parents), with counts and equal-tailed credible intervals."""
        return probability_table(self._network, name, probability)

    def importance(self) -> pd.DataFrame:
        """Each input's information about the class, in bits, alone and given all the others.

        ``importance`` is the mean of the two, as a share of the total.
        """
        return explain.importance(self._network)

    def explain(self, row: Any) -> pd.DataFrame:
        """Each input's share (its Shapley value) in the probabilities of one row.

        Parameters
        ----------
        row : Series, dict, or a table of one row

        Returns
        -------
        DataFrame
            A column for each class, indexed by input and state. The first line is the
            probability before any input is known, and each column sums to the prediction.
        """
        network = self._network
        states = network.states(self._read_one_row(row, network.columns))
        before, shares = explain.contributions(network, states[:, 0])
        seen = [
            (variable.name, (*variable.states, "(unknown)")[state])
            for variable, state in zip(network.variables[1:], states[1:, 0], strict=True)
        ]
        order = np.argsort(-np.abs(shares).sum(axis=1), kind="stable")
        lines = [("(prior)", ""), *(seen[i] for i in order)]
        index = pd.MultiIndex.from_tuples(lines, names=["input", "state"])
        return pd.DataFrame([before, *shares[order]], index, self.classes_)

    def plot(self) -> "Figure":
        """Draw the graph, with each input's importance."""
        from ..output.network_graph import plot_network  # matplotlib is slow to import

        return plot_network(self._network)

    def to_bif(self, path: str | PathLike[str] | None = None) -> str:
        """The network in the Bayesian Interchange Format, also written to `path` if given."""
        text = network_bif(self._network)
        if path is not None:
            with atomic_write(path) as file:
                file.write(text.encode("ascii"))
        return text

    def to_pymc(self) -> "pm.Model":
        """The tables as a PyMC model: Dirichlet ``p_<node>`` and observed ``counts_<node>``."""
        from ..networks.pymc_model import network_model  # PyMC is slow to import

        return network_model(self._network)

    def sample_posterior(
        self, X: Any = None, y: Any = None, *, draws: int = 250, random_state: Any = None
    ) -> "xr.DataTree":
        """Exact, independent draws of the tables of `to_pymc`, for ArviZ and PyMC.

        Parameters
        ----------
        X, y : optional
            With these rows, the groups ``observed_data``, ``posterior_predictive`` and
            ``log_likelihood`` hold ``y``: each row's position in `classes_`, given its inputs.
        draws : int
            Draws in each of four chains.
        random_state : int or Generator, optional
        """
        from ..networks.draws import network_draws  # xarray is slow to import

        check_whole("draws", draws, 1)
        rows = None if X is None and y is None else self._labelled_states(X, y)
        seed = int(np.random.default_rng(random_state).integers(2**63))
        return network_draws(self._network, draws, seed, rows)

    def _check_settings(self) -> None:
        check_choice("parameters", self.parameters, ["bayes", "mle"])
        check_whole("bins", self.bins, 2, 1000)
        check_whole("max_categories", self.max_categories, 2, 30_000)

    def _learn_structure(
        self, variables: tuple[Variable, ...], sample: Sample
    ) -> tuple[list[int], Parents]:
        """The nodes to keep, and the parents of each among those."""
        raise NotImplementedError

    @property
    def _network(self) -> Network:
        check_is_fitted(self, "network_")
        return self.network_

    def _states(self, X: Any) -> np.ndarray:
        network = self._network
        return network.states(self._read_rows(X, network.columns))

    def _labelled_states(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        states = self._states(X)
        return states, known_labels(self.target_, self.classes_, states.shape[1], y).codes

    def _fitted_state(self) -> dict[str, Any]:
        return {"network": self.network_.to_dict(), "notes": self.notes_}

    def _restore(self, state: dict[str, Any], idata: Any) -> None:
        self.network_, self.notes_ = Network.from_dict(state["network"]), state["notes"]
