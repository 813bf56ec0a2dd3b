"""The commands that learn from a table: fit, compare and demo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

import brl_pymc

from .options import (
    Costs,
    Data,
    Utilities,
    check_outputs,
    file_options,
    option,
    payoff_tables,
    with_options,
)
from .outcome import OutcomeOptions, guess_family, outcome_options, target_of
from .settings import ESTIMATORS, WeightType, make_estimator, model_settings
from .terminal import show, tell, tell_reading

NOT_FIT_FOR_USE = 3  # the exit status

Target = Annotated[str, option("The column to predict.", "COLUMN")]
Exclude = Annotated[list[str] | None, option("A column to leave out. Repeatable.", "COLUMN")]
Weight = Annotated[str | None, option("Counts of equal rows, or sampling weights.", "COLUMN")]
Groups = Annotated[str | None, option("Whose row each is, such as a patient's id.", "COLUMN")]
Kind = Annotated[
    Literal["rule-list", "naive-bayes", "tan", "markov-blanket"], option("The classifier.")
]
Seed = Annotated[int, Option(help="The same seed gives the same result.", metavar="N", min=0)]
Jobs = Annotated[int | None, option("How many cores to use.", "N")]
Report = Annotated[Path | None, option("Write a report as one HTML page.", "PAGE")]
Out = Annotated[Path | None, option("Save the model to this file.", "MODEL")]


@with_options("file", file_options)
@with_options("settings", model_settings)
@with_options("outcome", outcome_options)
def fit(
    data: Data,
    target: Target,
    file: Any,
    outcome: OutcomeOptions,
    settings: dict[str, Any],
    model: Kind = "rule-list",
    out: Out = None,
    report: Report = None,
    exclude: Exclude = None,
    weight: Weight = None,
    groups: Groups = None,
    utilities: Utilities = None,
    costs: Costs = None,
    warm_start: Annotated[
        Path | None, option("Carry on sampling this saved fit to the same rows.", "MODEL")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Fit a model to a table and print it."""
    from ..data.labels import learn_labels
    from ..validation.decisions import read_payoffs

    check_outputs([out, report], [data, utilities, costs])
    earlier = warm_start and brl_pymc.load(warm_start)
    make = partial(make_estimator, model, settings, seed, jobs, earlier)
    named = {"sample_weight": weight, "groups": groups}
    classifier, X, y, sampling = read_problem(make, outcome, data, file, target, exclude, **named)
    if payoffs := payoff_tables(utilities, costs):
        if model != "rule-list":
            raise ValueError("A network has no rules to give actions to; pass them to brl predict.")
        if classifier.family != "classes":
            raise ValueError("--utilities and --costs are given by class, so they need classes.")
        read_payoffs(learn_labels(y).classes, **payoffs)  # fail before the fit, not after it
    classifier.fit(X, y, **sampling)
    rows = {"X": X, "y": y, "weight_type": classifier.weight_type, **sampling}
    rows["prevalence"] = settings.get("prevalence")
    write = partial(classifier.report, **({} if model == "rule-list" else rows))  # it keeps none
    deliver(classifier, lambda: summary(classifier, payoffs), out, write, report)


@with_options("file", file_options)
@with_options("outcome", outcome_options)
def compare(
    data: Data,
    target: Target,
    file: Any,
    outcome: OutcomeOptions,
    model: Annotated[
        list[str] | None,
        option(f"Only this one of {', '.join(ESTIMATORS)}, decision-tree. Repeatable.", "NAME"),
    ] = None,
    folds: Annotated[int, option("How many folds.", "N")] = 5,
    horizon: Annotated[float | None, option("The time by which risks are scored.", "TIME")] = None,
    weight_type: WeightType = None,
    exclude: Exclude = None,
    weight: Weight = None,
    groups: Groups = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Cross-validate the models for this target beside a decision tree."""
    check_outputs([], [data])
    make = partial(make_estimator, "rule-list", {}, seed, jobs, None)
    named = {"sample_weight": weight, "groups": groups}
    rule_list, X, y, sampling = read_problem(make, outcome, data, file, target, exclude, **named)
    scores = brl_pymc.compare(
        X,
        y,
        **sampling,
        weight_type=weight_type or "auto",
        family=rule_list.family,
        horizon=horizon,
        models=model or None,
        folds=folds,
        random_state=seed,
        n_jobs=jobs,
        progress=lambda name: tell(f"Scored a fold of {name}."),
    )
    show(scores.round(3).to_string())


def demo(
    name: Annotated[Literal["titanic", "tictactoe"], Argument(help="The data.")] = "titanic",
    out: Out = None,
    report: Report = None,
    seed: Seed = 0,
) -> None:
    """Fit a rule list to built-in data."""
    check_outputs([out, report], [])
    X, y = getattr(brl_pymc, f"load_{name}")()
    tell(f"Predicting {y.name} from {', '.join(X.columns)} in {len(X):,} rows of {name}.")
    classifier = make_estimator("rule-list", {}, seed, None).fit(X, y)
    deliver(classifier, lambda: summary(classifier, {}), out, classifier.report, report)


def read_problem(
    make: partial[Any],
    outcome: OutcomeOptions,
    data: str,
    file: Any,
    target: str,
    exclude: list[str] | None,
    **named: str | None,
) -> tuple[Any, Any, Any, dict[str, Any]]:
    """The estimator for the target, and what `read_training` gives; `y` has any time or exposure.

    `make` is `make_estimator`, with all its arguments but the family.
    """
    model, settings, _, _, earlier = make.args
    family = outcome.family or (earlier and earlier.family)
    if family == "survival" and not outcome.time:
        raise ValueError("--warm-start needs the --time of that fit.")
    if not family and (model != "rule-list" or {"pos_label", "prevalence"} & set(settings)):
        family = "classes"
    if family:
        make(family)  # refuse bad settings before a long read
    second = outcome.time or outcome.exposure
    X, y, given = read_training(data, file, target, exclude, second=second, **named)
    family = family or guess_family(y)
    if second:
        y = target_of(y.to_frame().join(given.pop("second")), [target, second], family)
    return make(family), X, y, given


def read_training(
    data: str, file: Any, target: str, exclude: list[str] | None, **named: str | None
) -> tuple[Any, Any, dict[str, Any]]:
    """The inputs, the labels, and the `named` columns that are no inputs, under their keywords."""
    from ..files.reading import read_file

    given = {keyword: name for keyword, name in named.items() if name}
    apart, exclude = [target, *given.values()], exclude or []
    if target in given.values() or set(apart) & set(exclude):
        raise ValueError(
            "--target, --time, --exposure, --weight, --groups and --exclude must name different "
            "columns."
        )
    reading = read_file(data, file, apart, exclude)
    tell_reading("standard input" if data == "-" else data, reading, target)
    frame = reading.frame
    return frame.drop(columns=apart), frame[target], {k: frame[name] for k, name in given.items()}


def deliver(
    classifier: Any,
    texts: Callable[[], list[str]],
    out: Path | None,
    write_report: Callable[[Path], object],
    report: Path | None,
) -> None:
    """Save first, then print, then report, each whatever became of the others."""
    try:
        if out:
            classifier.save(out)
            tell(f"Saved the model to {out}.")
    finally:
        try:
            show("\n\n".join(texts()))
        finally:
            if report:
                write_report(report)
                tell(f"Wrote the report to {report}.")
    if classifier.convergence is not None and not classifier.convergence.usable:
        raise Exit(NOT_FIT_FOR_USE)


def summary(classifier: Any, payoffs: dict[str, Any]) -> list[str]:
    """A fitted model as the command prints it."""
    from ..data.gaps import gap_note
    from ..validation.fitted import network_of

    if network_of(classifier):
        importance = classifier.importance().round(3)
        tables = [importance.to_string()] if len(importance) else []
        return [
            str(classifier.network_),
            *tables,
            *filter(None, [gap_note(classifier.input_columns_)]),
            *[str(classifier.weighting_)] * (not classifier.weighting_.is_plain),
        ]
    parts = [str(classifier.rule_list_)]
    if payoffs:
        parts.append(classifier.rule_actions(**payoffs).round(3).to_string())
    convergence = classifier.convergence_
    if convergence.usable:
        return [*parts, convergence.verdict]
    return ["*** NOT CONVERGED: do not rely on this list. ***", *parts, str(convergence)]
