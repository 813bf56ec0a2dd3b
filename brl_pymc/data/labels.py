"""The target: its classes, each row's class and each row's weight."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .limits import MAX_CLASSES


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
        Each row's weight.
    """

    name: str
    classes: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Any) -> Self:
        """Some of the rows, with the same classes."""
        return type(self)(self.name, self.classes, self.codes[rows], self.weights[rows])


def learn_labels(y: Any, sample_weight: Any = None) -> Labels:
    """Check and encode a raw target. A ``Labels`` passes through."""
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
    codes = np.array([*(known.get(label, -1) for label in found.tolist()), -1])[places]
    if (codes < 0).any():
        stranger = target[codes < 0].tolist()[0]
        raise ValueError(f"y has labels that the fit did not see, such as {stranger!r}.")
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
    return pd.Series(y)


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
