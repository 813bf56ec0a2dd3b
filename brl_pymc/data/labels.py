"""The target: its classes, each row's class and each row's weight."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .cells import plain
from .limits import MAX_CLASSES
from .weights import Sampling, Weighting, as_weights, class_shares, evidence, read_sampling


@dataclass(frozen=True, eq=False)
class Labels:
    """An encoded target.

    Attributes
    ----------
    name : str
    classes : ndarray
        The original labels, sorted.
    codes : ndarray of int64
        Each row's index into ``classes``.
    weights : ndarray of float64
        Each row's weight as evidence: the power of its likelihood.
    weighting : Weighting, optional
        Absent where the weights are simply counts of independent rows.
    row_counts : ndarray of float64, optional
        How many observed rows each row is, where `weights` does not say so.
    groups : ndarray of int, optional
        Whose row each is.
    """

    name: str
    classes: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    weighting: Weighting | None = None
    row_counts: np.ndarray | None = None
    groups: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Any) -> Self:
        """Some of the rows, with the same classes."""
        names = "codes", "weights", "row_counts", "groups"
        taken = {
            name: values[rows] for name in names if (values := getattr(self, name)) is not None
        }
        return replace(self, **taken)

    @property
    def observed(self) -> Self:
        """The labels weighted by the rows that were observed, as a reader would count them."""
        return self if self.row_counts is None else replace(self, weights=self.row_counts)

    def to_population(self, probabilities: np.ndarray) -> np.ndarray:
        """Probabilities (..., class) that were estimated from `weights`, for the population."""
        if self.weighting is None:
            return probabilities
        return self.weighting.to_population(probabilities)


@dataclass(frozen=True, eq=False)
class Design:
    """What the user says of how the rows were sampled, besides their weights."""

    groups: Any = None
    weight_type: str = "auto"
    prevalence: Any = None
    pos_label: Any = None

    def sampling(self, labels: Labels) -> Sampling:
        """What each row stands for, given labels with the user's positive weights."""
        sampling = read_sampling(labels.weights, self.groups, self.weight_type, labels.codes)
        shares = self._shares(labels.classes)
        return sampling if shares is None else sampling.with_shares(labels.codes, shares)

    def weigh(self, labels: Labels) -> Labels:
        """Labels with the user's positive weights, as evidence."""
        return self.as_evidence(self.sampling(labels), labels)

    def as_evidence(self, sampling: Sampling, labels: Labels) -> Labels:
        """The labels of rows that were sampled in this way, with their weights as evidence."""
        if sampling.weights is sampling.counts and sampling.groups is None:
            return replace(labels, weights=sampling.counts)
        weights, weighting = self.evidence(sampling, labels)
        rest = weighting, sampling.counts, sampling.groups
        return Labels(labels.name, labels.classes, labels.codes, weights, *rest)

    def evidence(self, sampling: Sampling, labels: Labels) -> tuple[np.ndarray, Weighting]:
        """Each row's weight in a likelihood, and the account of it."""
        weights, weighting = evidence(sampling, labels.codes, len(labels.classes))
        if (shares := self._shares(labels.classes)) is not None:
            weighting = replace(weighting, prevalence=tuple(shares.tolist()))
        return weights, weighting

    def _shares(self, classes: np.ndarray) -> np.ndarray | None:
        if self.prevalence is None:
            return None
        return class_shares(self.prevalence, classes, positive_class(classes, self.pos_label))


def positive_class(classes: np.ndarray, pos_label: Any) -> int:
    """The position of `pos_label`, which may be written as text; by default, the last class."""
    if pos_label is None:
        return len(classes) - 1
    for code, label in enumerate(classes.tolist()):
        if label == pos_label or str(label) == str(pos_label):
            return code
    raise ValueError(f"pos_label is {pos_label!r}, but the classes are {classes.tolist()}.")


def learn_labels(y: Any, sample_weight: Any = None) -> Labels:
    """Check and encode a raw target, with its weights as given. A ``Labels`` passes through."""
    if isinstance(y, Labels):
        return y
    target = as_target(y)
    name = "y" if target.name in (None, "") else str(target.name)
    if n_missing := int(target.isna().sum()):
        raise ValueError(
            f"The target {name!r} is missing (NaN) in {n_missing:,} of {len(target):,} rows; "
            "label those rows or remove them."
        )
    codes, found = pd.factorize(target)
    classes = np.asarray(pd.Index(np.asarray(found)).infer_objects())
    _check_classes(name, classes)
    order = np.argsort(classes)
    ranks = np.argsort(order).astype(np.int64)
    return Labels(name, classes[order], ranks[codes], as_weights(sample_weight, len(codes)))


def known_labels(
    name: str, classes: np.ndarray, n_rows: int, y: Any, sample_weight: Any = None
) -> Labels:
    """Encode the labels of `n_rows` rows by the classes of an earlier fit."""
    target = as_target(y)
    if len(target) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(target):,}.")
    if not n_rows:
        raise ValueError("X and y have no rows.")
    places, found = pd.factorize(target)
    known = {label: code for code, label in enumerate(classes.tolist())}  # here True equals 1
    written = {str(label): code for label, code in known.items()}
    found_codes = [known.get(label, written.get(str(label), -1)) for label in found.tolist()]
    codes = np.array([*found_codes, -1])[places]
    if n_missing := np.count_nonzero(places < 0):
        raise ValueError(f"y is missing in {n_missing:,} rows; label those rows or remove them.")
    if (codes < 0).any():
        stranger = target[codes < 0].tolist()[0]
        raise ValueError(
            f"y has labels that the fit did not see, such as {stranger!r}; "
            f"its classes are {classes.tolist()}."
        )
    return Labels(name, classes, codes, as_weights(sample_weight, n_rows))


def as_target(y: Any) -> pd.Series:
    """Any one-dimensional target as a Series."""
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    if hasattr(y, "to_pandas"):
        y = y.to_pandas()
    if not isinstance(y, pd.Series | pd.DataFrame):
        y = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning  # slow to import

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[:, 0]
    if y.ndim != 1:
        raise ValueError(f"y should be a 1d array of labels, but has shape {y.shape}.")
    target = pd.Series(y)
    if len(target) and isinstance(target.iloc[0], bytes):  # as ARFF, SAS and HDF5 readers give them
        return target.astype(object).map(plain, na_action="ignore")
    return target


def _check_classes(name: str, classes: np.ndarray) -> None:
    kind = classes.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported: the target {name!r} is complex.")
    if kind == "f" and not np.isfinite(classes).all():
        raise ValueError(f"Input y contains infinity, which cannot be a class of {name!r}.")
    if kind == "f" and (classes % 1).any():
        raise ValueError(
            f"The target {name!r} is continuous, and a classifier needs classes; "
            "cut it into groups first."
        )
    if kind in "Mm" or (kind == "O" and not all(isinstance(label, str) for label in classes)):
        raise ValueError(
            f"Unknown label type: the target {name!r} must be all text, all whole numbers "
            "or all booleans."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"The target {name!r} has {len(classes):,} different values, more than the limit of "
            f"{MAX_CLASSES} classes; if it is continuous, cut it into groups first."
        )
    if len(classes) < 2:
        found = f"one class only, {classes.tolist()[0]!r}" if len(classes) else "no rows"
        raise ValueError(f"The target {name!r} has {found}; a classifier needs two classes.")
