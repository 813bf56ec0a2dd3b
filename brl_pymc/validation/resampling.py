"""Validating a whole way of fitting, by doing it again on other rows."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object
from sklearn.base import clone

from ..data.parameters import check_choice, check_whole
from ..data.table import as_grid
from ..data.unfamiliar import allow_unfamiliar_rows
from ..data.weights import as_codes
from .breakdown import by_prediction, by_subgroup
from .fitted import FittedModel
from .kinds import read_outcome
from .misses import largest_misses
from .refits import Refit, Task, run_refits
from .resampled import Bootstrapped, CrossValidated, OutOfBag, Resampled
from .results import Validation, recorded
from .rows import Rows
from .scores import score_table
from .splits import Split, bootstrap_splits, fold_splits, time_splits
from .stability import StabilityTally

MOST_COUNTED_ROWS = 5_000_000
_EDITED = (
    "The rules are the user's own, so each refit keeps them and estimates only their figures. If "
    "they were chosen with these rows in view, the scores are too hopeful."
)


def validate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    method: str = "cv",
    folds: Any = 10,
    resamples: int = 50,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    by: Any = None,
    references: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | Callable[[int, int], object] = True,
    **options: Any,
) -> Validation:
    """Fit a model, and repeat the whole fit to learn how it will do on new rows.

    Parameters
    ----------
    estimator : any estimator of this package, or a scikit-learn classifier or regressor
        It is cloned, so it need not be fitted and is not changed. A list from ``with_rules``
        keeps its rules in every refit.
    X, y, sample_weight
        As for ``fit``. The estimator's ``weight_type`` and ``prevalence`` hold for the scores too.
    method : {"cv", "bootstrap"}
        Cross-validation, or the apparent scores less the optimism that the bootstrap finds.
    folds : int or scikit-learn splitter
    resamples : int
        How many refits the bootstrap makes.
    groups : array-like, optional
        Whose row each is. A group stays whole, and the fits and the intervals count groups.
    time : array-like, optional
        When each row was seen. Each fold is then a period, predicted from those before it.
    by : optional
        Subgroups, as for `evaluate`.
    references : bool
        Whether to score a tuned tree and a regression on the same splits.
    random_state : int, optional
        Seeds the splits, and the estimator if it has no seed.
    n_jobs : int, optional
        How many fits run at once, as joblib tasks.
    progress : bool or callable
        Count the fits on standard error, or call this with how many are done and their total.
    **options
        As for `evaluate`, such as ``threshold``, ``costs``, ``exposure`` or ``horizon``.

    Returns
    -------
    Validation
        A refit that fails is left out with a warning, and the others are kept.
    """
    edited = estimator.edited_rules if isinstance(estimator, FittedModel) else None
    estimator, grid = clone(estimator), as_grid(X)
    own = estimator.get_params(deep=False)
    if own.get("random_state", 0) is None:
        estimator.set_params(random_state=random_state)
    if options.get("prevalence") is None:
        options["prevalence"] = own.get("prevalence")
    elif "prevalence" in own:
        stated = {k: v for k, v in options.items() if k in ("prevalence", "pos_label") and k in own}
        estimator.set_params(**stated)
    outcome = read_outcome(estimator, y, options, fitted=False)
    estimator.set_params(**outcome.fixed_settings)
    rows = Rows.read(grid, outcome, sample_weight, groups, own.get("weight_type", "auto"), by)
    rows = _one_row_each(rows)
    times = as_codes("time", time, len(grid), sort=True)
    splits, words = _splits(rows, method, folds, resamples, times, random_state)

    others = rows.outcome.references() if references else {}
    kind: type[Resampled] = Bootstrapped if method == "bootstrap" else CrossValidated
    if kind is Bootstrapped and isinstance(estimator, FittedModel):
        # Our fits weigh evidence for their structure, and would take copies of a row for more.
        kind, words = OutOfBag, words.replace("refits", "refits without copies")
        splits = [Split(np.unique(split.train), split.test) for split in splits]
    every = [None, *splits]
    tasks = [Task(estimator, split, rules=edited) for split in every]
    tasks += [Task(other, split, True) for other in others.values() for split in every]
    refits = _counted(run_refits(tasks, rows, n_jobs), len(every), progress)

    whole = next(refits)
    if whole.predicted is None:
        raise whole.error or AssertionError
    for warning in whole.warnings:
        warnings.warn(warning, stacklevel=2)
    with warnings.catch_warnings(action="ignore", category=UserWarning), allow_unfamiliar_rows():
        scores, tally, lines = kind(rows, whole.predicted), StabilityTally(rows, whole), []
        for split, refit in zip(splits, refits, strict=False):
            lines.append(_line(rows, split, refit))
            if refit.predicted is not None:
                scores.add(split, refit.predicted)
                tally.add(refit)
    beside = {name: _reference(kind, rows, splits, refits) for name in others}
    next(refits, None)

    metrics = score_table(scores.estimates())
    by_refit = pd.DataFrame(lines).rename_axis("refit")
    scored = np.flatnonzero(scores.is_scored)
    left_out, predicted = rows.take(scored), scores.left_out[scored]
    settings = {"method": method, "refits": len(splits), "random_state": random_state}
    settings |= recorded(sample_weight=sample_weight, groups=groups, time=time, **options)
    return Validation(
        whole.model,
        words,
        metrics.assign(
            apparent=score_table(scores.apparent)["estimate"],
            **{name: table["estimate"] for name, table in beside.items()},
        ),
        by_subgroup(left_out, predicted, metrics.index),
        largest_misses(left_out, predicted, whole.model),
        by_prediction(left_out, predicted),
        left_out.outcome.curves(predicted, left_out.sampling.weights) if len(scored) else {},
        rows.outcome.weighting(rows.sampling)[1],
        [
            *rows.outcome.notes(),
            *[_EDITED] * (edited is not None),
            *_troubles(by_refit, metrics.index[0]),
        ],
        settings | {"data_checksum": _checksum(rows)},
        rows.outcome.are_probabilities,
        pd.concat(beside, names=["model"]) if beside else score_table({}),
        tally.result(grid.index if isinstance(grid, pd.DataFrame) else pd.RangeIndex(len(grid))),
        by_refit,
    )


def _checksum(rows: Rows) -> str:
    """A mark of the inputs, outcomes and weights, by which a rerun knows that it has the same."""
    parts = rows.grid, *rows.outcome.fit_arguments().values(), rows.weights
    hashes = (hash_pandas_object(pd.DataFrame(p), index=False, categorize=False) for p in parts)
    return sha256(b"".join(each.to_numpy().tobytes() for each in hashes)).hexdigest()[:12]


def _one_row_each(rows: Rows) -> Rows:
    """Counts as repeated rows, so that those who share a line can fall in different folds."""
    counts = rows.sampling.counts
    if (counts == 1).all() or (counts % 1).any():
        return rows
    if counts.sum() > max(MOST_COUNTED_ROWS, 2 * len(rows)):
        raise ValueError(
            f"The weights count {counts.sum():,.0f} rows, and validation takes at most "
            f"{MOST_COUNTED_ROWS:,}. If they are survey weights, set weight_type='sampling'."
        )
    each = rows.take(np.repeat(np.arange(len(rows)), counts.astype(np.intp)))
    ones = np.ones(len(each))
    sampling = each.outcome.sampling(ones, each.sampling.groups, "counts")
    return replace(each, weights=ones, sampling=sampling)


def _splits(
    rows: Rows, method: str, folds: Any, resamples: int, times: np.ndarray | None, seed: int | None
) -> tuple[list[Split], str]:
    """The splits, and a sentence that describes them."""
    check_choice("method", method, ("cv", "bootstrap"))
    name, number = ("folds", folds) if method == "cv" else ("resamples", resamples)
    is_splitter = name == "folds" and times is None and callable(getattr(folds, "get_n_splits", 0))
    if not is_splitter:
        check_whole(name, number, 2)
    if method == "bootstrap":
        if times is not None:
            raise ValueError("A bootstrap ignores the order in time; use method='cv' with time.")
        splits = bootstrap_splits(rows, resamples, seed)
        words = f"Corrected for optimism by {resamples} bootstrap refits"
    elif times is not None:
        splits = time_splits(rows, times[rows.places], folds)
        words = f"Validated on {len(splits)} later periods, each predicted from those before it"
    else:
        splits = fold_splits(rows, folds, seed)
        words = f"Validated by {len(splits)}-fold cross-validation of the whole fit"
    whole = "" if rows.sampling.groups is None or is_splitter else ", with each group kept whole"
    return splits, f"{words}{whole} ({rows.sampling.counts.sum():,.0f} rows)."


def _counted(refits: Iterator[Refit], total: int, progress: Any) -> Iterator[Refit]:
    """The refits as they come, with progress over the first `total`."""
    show = progress if callable(progress) else _show_progress if progress else lambda *_: None
    show(0, total)
    for done, refit in enumerate(refits, 1):
        if done <= total:
            show(done, total)
        yield refit


def _show_progress(done: int, total: int) -> None:
    print(f"\rFitted {done} of {total}.", end="\n" * (done == total), file=sys.stderr, flush=True)


def _line(rows: Rows, split: Split, refit: Refit) -> dict[str, Any]:
    line: dict[str, Any] = {"rows": rows.sampling.counts[split.train].sum()}
    if refit.predicted is not None and len(split.test):
        outcome, weights = rows.outcome.take(split.test), rows.sampling.weights[split.test]
        scores = outcome.all_scores(refit.predicted[split.test], weights)
        line |= {name: score.value for name, score in scores}
    error = None if refit.error is None else str(refit.error) or repr(refit.error)
    return line | {"converged": refit.converged, "error": error}


def _reference(
    kind: type[Resampled], rows: Rows, splits: list[Split], refits: Iterator[Refit]
) -> pd.DataFrame:
    """A reference model's scores from the next refits; blank if it cannot be fitted."""
    whole = next(refits)
    scores = None if whole.predicted is None else kind(rows, whole.predicted)
    for split, refit in zip(splits, refits, strict=False):
        if scores and refit.predicted is not None:
            scores.add(split, refit.predicted)
    return score_table(scores.estimates() if scores else {})


def _troubles(refits: pd.DataFrame, first_score: str) -> list[str]:
    """What went wrong in the refits. A failure is also a warning."""
    notes, errors, total = [], refits["error"].dropna(), len(refits)
    if len(errors):
        notes.append(f"{len(errors)} of {total} refits failed and are left out: {errors.iloc[0]}")
        warnings.warn(notes[0], stacklevel=3)
    if first_score in refits and (blank := refits[first_score].isna().sum() - len(errors)):
        notes.append(f"In {blank} of {total} refits the left-out rows cannot give {first_score}.")
    if unsure := refits["converged"].eq(False).sum():
        notes.append(f"{unsure} of {total} refits did not converge; they are scored as they are.")
    return notes
