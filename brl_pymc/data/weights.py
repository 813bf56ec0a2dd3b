"""How the rows were sampled, and how much evidence they hold.

A weight can say two things: how much of the population a row stands for, and how many observations
it is. Counts say both. Sampling weights say only the first, and several rows of one person are
fewer observations than rows. So a likelihood gets weights that add up, in each class, to the
effective sample size, and its class probabilities are then moved to the population's mix of classes
by Bayes' rule.
"""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .parameters import check_choice

WEIGHT_TYPES = ("auto", "counts", "sampling")
# A table of counts seldom has so many rows with so typical a count, and a survey usually has.
_SURVEY_ROWS, _SURVEY_WEIGHT = 100, 20


@dataclass(frozen=True, eq=False)
class Sampling:
    """What each of some rows stands for.

    Attributes
    ----------
    weights : ndarray of float64
        Its part in the population, on any scale. All are positive.
    counts : ndarray of float64
        How many observed rows it is.
    groups : ndarray of int, optional
        Whose row it is, numbered from 0.
    strata : ndarray of int, optional
        Its class, if the classes' shares were set and not observed.
    weight_type : {"counts", "sampling"}
        What the user's weights were taken for.
    """

    weights: np.ndarray
    counts: np.ndarray
    groups: np.ndarray | None = None
    strata: np.ndarray | None = None
    weight_type: str = "counts"

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Any) -> Self:
        """Some of the rows, in which no class's share was set."""
        groups = None if self.groups is None else pd.factorize(self.groups[rows])[0]
        return type(self)(self.weights[rows], self.counts[rows], groups, None, self.weight_type)

    def with_shares(self, codes: np.ndarray, shares: np.ndarray) -> Self:
        """The rows reweighted so that the classes have these shares."""
        totals = np.bincount(codes, self.weights, len(shares))
        return replace(self, weights=self.weights * shares[codes] / totals[codes], strata=codes)


@dataclass(frozen=True)
class Weighting:
    """How weights, groups and a stated prevalence were read. Print it for a sentence.

    Attributes
    ----------
    rows : float
        The observed rows; a count of 3 is three.
    effective_rows : float
        How many independent rows hold as much evidence.
    weight_type : {"counts", "sampling"}
    groups : int, optional
        How many groups the rows fall in.
    correlation : float
        Of the outcome between two rows of a group.
    prevalence : tuple of float, optional
        The share of each class that the user stated.
    class_factors : tuple of float, optional
        What turns class probabilities among these rows into those of the population.
    """

    rows: float
    effective_rows: float
    weight_type: str = "counts"
    groups: int | None = None
    correlation: float = 0.0
    prevalence: tuple[float, ...] | None = None
    class_factors: tuple[float, ...] | None = None

    @property
    def is_plain(self) -> bool:
        """Whether each row is simply one independent observation, or a count of them."""
        return self.weight_type == "counts" and self.groups is None and self.prevalence is None

    def to_population(self, probabilities: np.ndarray) -> np.ndarray:
        """Class probabilities (..., class) among the rows, as those of the population."""
        if self.class_factors is None:
            return probabilities
        odds = probabilities * np.array(self.class_factors)
        return odds / odds.sum(axis=-1, keepdims=True)

    def to_sample(self, probabilities: np.ndarray) -> np.ndarray:
        """The inverse of `to_population`."""
        inverse = self.class_factors and tuple(1 / factor for factor in self.class_factors)
        return replace(self, class_factors=inverse).to_population(probabilities)

    def __str__(self) -> str:
        text = f"{self.rows:,.0f} rows"
        if self.groups is not None:
            text += f" in {self.groups:,} groups (correlation {self.correlation:.2f} within them)"
        if self.weight_type == "sampling":
            text += ", with weights that are not counts,"
        if self.groups is not None or self.weight_type == "sampling":
            text += f" count as {self.effective_rows:,.0f} independent rows"
        if self.prevalence is not None:
            shares = " : ".join(f"{100 * share:.3g}" for share in self.prevalence)
            text += f"; probabilities are for classes in the stated ratio {shares}"
        return f"{text}."

    def to_dict(self) -> dict[str, Any]:
        """The weighting in JSON types."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in plain.items()
        }
        return cls(**fields)


def as_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Checked float64 weights, ones by default."""
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.asarray(sample_weight).astype(float)
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold numbers, with none missing.") from None
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so no row is left to fit.")
    return weights


def as_codes(name: str, values: Any, n_rows: int, *, sort: bool = False) -> np.ndarray | None:
    """Each row's group or time, numbered from 0; None stays None."""
    if values is None:
        return None
    if np.shape(values) != (n_rows,):
        given = f"is {values!r}" if np.ndim(values) == 0 else f"has shape {np.shape(values)}"
        raise ValueError(f"{name} needs one value for each of the {n_rows:,} rows, but {given}.")
    codes = pd.factorize(pd.Series(values), sort=sort)[0]
    if n_missing := np.count_nonzero(codes < 0):
        raise ValueError(f"{name} is missing in {n_missing:,} of {n_rows:,} rows.")
    return codes


def read_sampling(
    weights: np.ndarray, groups: Any, weight_type: str, codes: np.ndarray | None = None
) -> Sampling:
    """Decide what positive weights mean. `codes` are the rows' classes, if they have any."""
    check_choice("weight_type", weight_type, WEIGHT_TYPES)
    groups = as_codes("groups", groups, len(weights))
    if (weights == 1).all():
        return Sampling(weights, weights, groups)
    by_class = codes is not None and _differ_by_class_alone(weights, codes)
    if weight_type == "counts" or (weight_type == "auto" and not (by_class or (weights % 1).any())):
        large = len(weights) >= _SURVEY_ROWS and np.median(weights) >= _SURVEY_WEIGHT
        if large and weight_type == "auto":
            warnings.warn(
                f"The weights are whole numbers, so {len(weights):,} rows are taken for "
                f"{weights.sum():,.0f} observations. If they are a survey's, that invents "
                "evidence. Set weight_type or --weight-type to 'sampling', or else to 'counts'.",
                stacklevel=2,
            )
        return Sampling(weights, weights, groups)
    strata = codes if by_class else None
    return Sampling(weights / weights.max(), np.sign(weights), groups, strata, "sampling")


def class_shares(prevalence: Any, classes: np.ndarray, positive: int) -> np.ndarray | None:
    """A stated prevalence as each class's share; a single number is that of class `positive`."""
    if prevalence is None:
        return None
    labels = classes.tolist()
    if isinstance(prevalence, Mapping | pd.Series):
        given = {str(label): share for label, share in prevalence.items()}
        stated = [prevalence.get(label, given.pop(str(label), None)) for label in labels]
        if len(prevalence) != len(labels) - stated.count(None):
            raise ValueError(f"prevalence names a class that y lacks; the classes are {labels}.")
    elif len(labels) == 2:
        stated = [prevalence if code == positive else None for code in range(2)]
    else:
        raise ValueError(f"With {len(labels)} classes, prevalence is a dict of each one's share.")
    known = [share for share in stated if share is not None]
    if not all(isinstance(share, float | np.floating) and 0 < share < 1 for share in known):
        raise ValueError(f"A prevalence lies between 0 and 1, such as 0.02; not {prevalence!r}.")
    shares = np.array([1 - sum(known) if share is None else share for share in stated], float)
    if len(known) < len(labels) - 1 or shares.min() <= 0 or abs(shares.sum() - 1) > 0.011:
        raise ValueError(f"prevalence needs shares that add up to 1 over the classes {labels}.")
    return shares / shares.sum()


def evidence(
    sampling: Sampling, codes: np.ndarray, n_classes: int, values: np.ndarray | None = None
) -> tuple[np.ndarray, Weighting]:
    """Each row's weight in a likelihood, and the account of it.

    `codes` are the rows' classes. An outcome without classes has one, with codes of zero, and
    gives the `values` whose correlation within groups matters.
    """
    weights, n_groups, correlation = sampling.counts, None, 0.0
    if sampling.weight_type == "sampling":
        # Kish's effective sample size, class by class.
        own = sampling.weights / np.bincount(codes, sampling.weights)[codes]
        weights = np.round(own / np.bincount(codes, own**2)[codes], 9)
    if sampling.groups is not None:
        sizes = np.bincount(sampling.groups, sampling.counts)
        outcomes = (codes == code for code in np.unique(codes)) if values is None else [values]
        n_groups, correlation = len(sizes), _correlation(outcomes, sampling, sizes)
        weights = weights / (1 + (sizes[sampling.groups] - 1) * correlation)
    wanted, held = (np.bincount(codes, w, n_classes) for w in (sampling.weights, weights))
    factors = np.divide(wanted / wanted.sum(), held / held.sum(), where=held > 0, out=held * 0 + 1)
    return weights, Weighting(
        float(sampling.counts.sum()),
        float(weights.sum()),
        sampling.weight_type,
        n_groups,
        correlation,
        class_factors=None if np.allclose(factors, 1, 1e-8) else tuple(factors.tolist()),
    )


def _differ_by_class_alone(weights: np.ndarray, codes: np.ndarray) -> bool:
    of_class = np.zeros(codes.max() + 1)
    of_class[codes] = weights
    return bool(np.ptp(weights) > 0 and (of_class[codes] == weights).all())


def _correlation(outcomes: Any, sampling: Sampling, sizes: np.ndarray) -> float:
    """The intraclass correlation by one-way analysis of variance, pooled over the outcomes."""
    assert sampling.groups is not None
    n_rows, n_groups = sizes.sum(), len(sizes)
    if n_groups < 2:
        raise ValueError("groups has only one value; it should tell people or sites apart.")
    if n_rows <= n_groups:
        return 0.0
    between = within = 0.0
    for values in outcomes:
        means = np.bincount(sampling.groups, sampling.counts * values) / sizes
        between += sizes @ (means - sizes @ means / n_rows) ** 2 / (n_groups - 1)
        within += sampling.counts @ (values - means[sampling.groups]) ** 2 / (n_rows - n_groups)
    if not within:
        return 1.0
    typical_size = (n_rows - sizes @ sizes / n_rows) / (n_groups - 1)
    return float(np.clip((between - within) / (between + (typical_size - 1) * within), 0, 1))


def design_effects(parts: np.ndarray, weights: np.ndarray, n_parts: int) -> np.ndarray:
    """How many times too small a variance the evidence `weights` give each part; at least 1."""
    totals, squares = np.bincount(parts, weights, n_parts), np.bincount(parts, weights**2, n_parts)
    return np.maximum(squares / np.maximum(totals, 1e-300) / (squares.sum() / totals.sum()), 1)


def widened(draws: np.ndarray, parts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Draws (draw, part, class) of the class shares in parts of the rows, under sampling weights.

    The evidence `weights` are scaled for the whole sample. A part whose rows are heavier than
    most has fewer effective rows than its weights add up to, so its draws are spread, in log odds,
    by the root of its own design effect.
    """
    effects = design_effects(parts, weights, draws.shape[1])
    logs = np.log(np.maximum(draws, 1e-300))
    centre = np.median(logs, axis=0)
    logs = centre + (logs - centre) * np.sqrt(effects)[:, None]
    odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
