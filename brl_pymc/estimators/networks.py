"""The three Bayesian-network classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..data.parameters import check_choice, check_fraction, check_whole
from ..networks.constraints import forced_pairs
from ..networks.counts import Sample
from ..networks.independence import Statistic
from ..networks.plan import Parents
from ..networks.pruning import blanket_of
from ..networks.skeleton import Testing
from ..networks.tree import naive_parents, tree_parents
from ..networks.variables import Variable
from .network_base import NetworkClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class NaiveBayesClassifier(NetworkClassifier):
    """Naive Bayes on a raw table: the class is each input's only parent.

    Parameters
    ----------
    parameters : {"bayes", "mle"}
        Posterior means under a Dirichlet prior of 2 / (r q) on each cell of a table with r states
        and q parent combinations; or plain shares, where one zero count rules a class out.
    bins : int
        Quantile bins for numbers, dates and ordered categories.
    max_categories : int
        A column with more keeps only its commonest categories.
    include : iterable of str, optional
        Columns to use even though they look like identifiers or free text.
    weight_type : {"auto", "counts", "sampling"}
        Counts act as repeated rows. Sampling weights change the estimates and add no evidence.
        "auto" takes whole numbers for counts, unless they differ by class alone.
    prevalence : float or dict, optional
        The true share of the second class, or of each class, where the rows have another mix.
    """

    max_categories: int = 1000

    def _learn_structure(
        self, variables: tuple[Variable, ...], sample: Sample
    ) -> tuple[list[int], Parents]:
        return list(range(len(variables))), naive_parents(sample)


class TANClassifier(NetworkClassifier):
    """Tree-augmented naive Bayes: each input depends on the class and on one other input.

    The tree is the maximum spanning tree of the inputs' mutual information given the class.

    Parameters
    ----------
    parameters, bins, max_categories, include, weight_type, prevalence
        As in `NaiveBayesClassifier`.
    """

    def _learn_structure(
        self, variables: tuple[Variable, ...], sample: Sample
    ) -> tuple[list[int], Parents]:
        return list(range(len(variables))), tree_parents(sample)


@dataclass(kw_only=True, eq=False, repr=False)
class MarkovBlanketClassifier(NetworkClassifier):
    """A network of the class's parents, its children and their other parents.

    A graph is learned over the class and the inputs, and only the part around the class is kept.
    Other inputs are never used, even when one in the blanket is missing.

    Parameters
    ----------
    structure : {"score", "pc"}
        Search for the graph of highest posterior probability, or use the PC algorithm, which
        removes edges by independence tests and then orients the rest.
    test : {"g2", "chi2"}
        The statistic of the tests.
    significance : float
        PC removes an edge at the first p-value above this.
    max_conditioning : int
        The most nodes that a test of PC conditions on.
    max_tests : int
        The most conditional tests that PC runs. Edges that are still in doubt stay.
    forced_inputs : sequence of str
        Columns that get an arc with the class, and so are in the blanket.
    forced_arcs : sequence of (str, str)
        Arcs that the graph must have, as (parent, child). The class goes by the target's name.
    parameters, bins, max_categories, include, weight_type, prevalence
        As in `NaiveBayesClassifier`.
    """

    structure: Literal["score", "pc"] = "score"
    test: Statistic = "g2"
    significance: float = 0.01
    max_conditioning: int = 5
    max_tests: int = 100_000
    forced_inputs: Sequence[str] = ()
    forced_arcs: Sequence[tuple[str, str]] = ()

    @property
    def blanket_(self) -> list[str]:
        """The inputs in the Markov blanket of the class."""
        network = self._network
        return [network.names[node] for node in blanket_of(network.parents)]

    @property
    def tests_(self) -> pd.DataFrame:
        """The independence test behind each edge that is absent, and each that PC kept.

        After a search by score, each input with no arc to or from the class is tested against
        it, given the nodes that the graph says separate them; these tests decide nothing.
        """
        check_is_fitted(self, "network_")
        figures = dict.fromkeys(["statistic", "p_value", "rows"], float)
        columns = ["first", "second", "given", "degrees_of_freedom", *figures, "outcome"]
        return pd.DataFrame(self._tests, columns=columns).astype(figures)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("structure", self.structure, ["score", "pc"])
        check_choice("test", self.test, ["g2", "chi2"])
        check_fraction("significance", self.significance)
        check_whole("max_conditioning", self.max_conditioning, 0)
        check_whole("max_tests", self.max_tests, 0)

    def _learn_structure(
        self, variables: tuple[Variable, ...], sample: Sample
    ) -> tuple[list[int], Parents]:
        from ..networks.blanket import learn_blanket  # Numba is slow to import

        names = [variable.name for variable in variables]
        forced = forced_pairs(names, self._input_names, self.forced_inputs, self.forced_arcs)
        testing = Testing(self.test, self.significance, self.max_conditioning, self.max_tests)
        blanket = learn_blanket(sample, variables, forced, self.structure, testing)
        self._tests = blanket.tests
        self.notes_ += blanket.notes
        return blanket.nodes, blanket.parents

    def _fitted_state(self) -> dict[str, Any]:
        return super()._fitted_state() | {"tests": self._tests}

    def _restore(self, state: dict[str, Any], idata: Any) -> None:
        super()._restore(state, idata)
        self._tests = state["tests"]
