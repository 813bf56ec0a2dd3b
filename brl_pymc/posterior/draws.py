"""The result of `pm.sample` on a rule-list model, read as plain arrays."""

import json
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..data.bitsets import intersections
from ..data.labels import Labels
from ..data.responses import Response
from ..data.weights import Weighting
from ..families import Family, family_from_dict, family_to_dict, second_name
from ..rules.antecedents import Antecedents
from ..rules.conjunctions import basis_from_dict
from ..rules.prior import CENTRES, Around

PRIOR_PARAMETERS = ("expected_length", "expected_cardinality", "alpha")


class Training(NamedTuple):
    bits: np.ndarray  # (member of the basis, word)
    labels: np.ndarray  # class codes, or a family's values (row, 2)
    weights: np.ndarray


class Posterior:
    """Draws of a rule list, with the pool and the rows that they refer to.

    Attributes
    ----------
    basis : Antecedents
        What rules are joined from: the single conditions, or a fixed pool.
    antecedents : Antecedents
        The fixed pool, or else the conjunctions that the draws use.
    members : ndarray (antecedent, place)
        What each antecedent joins, as indices into `basis` padded with -1.
    lists : ndarray (chain, draw, slot)
        Indices into `antecedents` in list order, padded with -1.
    lengths, log_posterior : ndarray (chain, draw)
    theta : ndarray (chain, draw, slot + 1, class)
        Row j belongs to the rule at position j, and the last row to the default rule.
    """

    has_outcome = True

    def __init__(self, idata: Any) -> None:
        self.idata: Any = idata  # xarray cannot tell a type checker a group from an array
        self.lists: np.ndarray = idata["posterior"]["antecedents"].values
        self.is_pool = "conditions" not in idata["posterior"]
        if not self.is_pool:
            self.lists, self.members = numbered(self.lists, idata["posterior/conditions"].values)
        self.theta: np.ndarray = idata["posterior"]["theta"].values
        self.classes: np.ndarray = idata["posterior"]["outcome"].values
        self.log_posterior: np.ndarray = idata["sample_stats"]["log_posterior"].values
        self.lengths: np.ndarray = (self.lists >= 0).sum(axis=-1)

    @cached_property
    def basis(self) -> Antecedents:
        return pool_of(self.idata["constant_data"]["description"].values)

    @cached_property
    def members(self) -> np.ndarray:
        return np.arange(len(self.basis))[:, None]

    @cached_property
    def antecedents(self) -> Antecedents:
        return self.basis if self.is_pool else self.basis.joined(self.members)

    @property
    def most_members(self) -> int:
        return self.members.shape[1]

    def bits_of(self, antecedents: Any) -> np.ndarray:
        """The training rows that these antecedents match, as (antecedent, word)."""
        return intersections(self.training.bits, self.members[np.asarray(antecedents, np.intp)])

    @property
    def target(self) -> str:
        return self._description["target"]

    @cached_property
    def family(self) -> Family | None:
        """The kind of outcome, unless it has classes."""
        if "shared" not in self.idata["posterior"] or "family" not in self._description:
            return None
        return family_from_dict(self._description["family"])

    @property
    def shared(self) -> np.ndarray:
        """The parameters that a family's rules share, as (chain, draw, parameter)."""
        return self.idata["posterior"]["shared"].values

    @property
    def predictions(self) -> np.ndarray:
        """`theta`, or for a family what it predicts, on the scale of a probability."""
        if self.family is None:
            return self.theta
        return self.family.comparable(self.theta, self.shared)[..., None]

    @property
    def expected_length(self) -> float:
        if isinstance(given := self._setting("expected_length"), Around):
            # Given m rules, lambda is Gamma(1 + m, 1 + 1 / its prior mean).
            return float((1 + self.lengths.mean()) / (1 + 1 / given.centre))
        return float(given)

    @property
    def expected_cardinality(self) -> float:
        return float(self._parameter("expected_cardinality"))

    @property
    def alpha(self) -> np.ndarray:
        return np.full(len(self.classes), self._parameter("alpha"))

    @property
    def prior(self) -> dict[str, Any]:
        """Each parameter's value, or its posterior mean if it is random."""
        return {name: getattr(self, name) for name in self._prior_names}

    @property
    def prior_settings(self) -> dict[str, Any]:
        """The `prior` as `build_model` takes it, with its built-in hyperpriors."""
        return {name: self._setting(name) for name in self._prior_names}

    @property
    def _prior_names(self) -> tuple[str, ...]:
        return PRIOR_PARAMETERS[: 3 if self.family is None else 2]

    def _setting(self, name: str) -> Any:
        if CENTRES.get(name) in self.idata["constant_data"].data_vars:
            return Around(self.idata["constant_data"][CENTRES[name]].values.squeeze())
        return self._parameter(name)

    @property
    def has_rows(self) -> bool:
        return "observed_data" in self.idata.children

    @cached_property
    def training(self) -> Training:
        if not self.has_rows:
            raise ValueError(
                "This needs the training rows, and the model was saved without them; save it with "
                "include_rows=True, or fit it again."
            )
        constants = self.idata["constant_data"]
        bits = np.ascontiguousarray(constants["matches"].values).view(np.uint64)
        labels = self.idata["observed_data"]["y"].values
        if self.family is None:
            labels = labels.astype(np.int64)
        else:
            labels = np.column_stack([labels, constants[second_name(self.family)].values])
        return Training(bits, labels, constants["weights"].values)

    @property
    def labels(self) -> Labels:
        _, codes, weights = self.training
        design = self.weighting, self.row_counts, self._of_training_rows("groups")
        if self.family is None:
            return Labels(self.target, self.classes, codes, weights, *design)
        named = dict(zip(("weighting", "row_counts", "groups"), design, strict=True))
        censored = self.family.name == "survival"
        return Response.of(self.target, codes, weights, censored=censored, **named)

    @property
    def weighting(self) -> Weighting | None:
        """How the weights came about, unless they are plain counts."""
        plain = self._description.get("weighting")
        return plain and Weighting.from_dict(plain)

    @property
    def row_counts(self) -> np.ndarray | None:
        return self._of_training_rows("row_counts")

    def _of_training_rows(self, name: str) -> np.ndarray | None:
        constants = self.idata["constant_data"]
        return constants[name].values if name in constants.data_vars else None

    def other_traces(self) -> list[np.ndarray]:
        """Further numbers (chain, draw) on which the chains must agree."""
        return []

    def is_random(self, parameter: str) -> bool:
        return parameter in self.idata["posterior"]

    def has_own_hyperprior(self, parameter: str) -> bool:
        """Whether the user's model made it random, in a way that the draws do not record."""
        return self.is_random(parameter) and not isinstance(self._setting(parameter), Around)

    def alphas(self, draws: np.ndarray) -> np.ndarray:
        """Alpha (draw, class) in these draws, counted through one chain after another."""
        if not self.is_random("alpha"):
            return np.tile(self.alpha, (len(draws), 1))
        values = self.idata["posterior"]["alpha"].values.reshape(self.lengths.size, -1)
        return values[draws] * np.ones(len(self.classes))

    @cached_property
    def _description(self) -> dict[str, Any]:
        return json.loads(self.idata["constant_data"]["description"].values.tobytes())

    def _parameter(self, name: str) -> np.ndarray:
        """A prior parameter, or its posterior mean if it is random."""
        if self.is_random(name):
            return self.idata["posterior"][name].values.mean(axis=(0, 1))
        return self.idata["constant_data"][name].values.squeeze()


def as_posterior(source: Any) -> Posterior:
    """Read a fitted `BayesianRuleListClassifier`, or the result of `pm.sample`."""
    if isinstance(source, Posterior) and source.has_outcome:
        return source
    idata = source if isinstance(source, xr.DataTree) else getattr(source, "idata_", None)
    if (
        idata is None
        or "posterior" not in idata.children
        or "antecedents" not in idata["posterior"]
    ):
        raise ValueError(
            "Expected a fitted BayesianRuleListClassifier, or the result of pm.sample on a model "
            f"from build_model; this {type(source).__name__} holds no draws of a rule list "
            "with its outcome. For a BRL variable, use PyMC's and ArviZ's own functions."
        )
    return Posterior(idata)


def describe_model(
    antecedents: Antecedents,
    target: str,
    weighting: Weighting | None = None,
    family: Family | None = None,
) -> np.ndarray:
    """The pool and the target's name as bytes of JSON, the one form that PyMC data can carry."""
    text = json.dumps(
        {"antecedents": antecedents.to_dict(), "target": target}
        | ({} if weighting is None else {"weighting": weighting.to_dict()})
        | ({} if family is None else {"family": family_to_dict(family)})
    )
    return np.frombuffer(text.encode(), np.uint8)


def pool_of(description: np.ndarray) -> Antecedents:
    return _pool_of(description.tobytes())


@lru_cache(maxsize=1)  # a fit reads its own after every round
def _pool_of(description: bytes) -> Antecedents:
    return basis_from_dict(json.loads(description)["antecedents"])


def numbered(names: np.ndarray, conditions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lists whose antecedents have any `names`, with those numbered from 0; and their members."""
    used, lists = names >= 0, np.full(names.shape, -1)
    _, first, lists[used] = np.unique(names[used], return_index=True, return_inverse=True)
    return lists, conditions[used][first].astype(np.intp)
