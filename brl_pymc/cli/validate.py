"""The commands that say how well a model does: validate and evaluate."""

from functools import partial
from typing import Annotated, Any, Literal

import brl_pymc

from .fit import (
    Exclude,
    Groups,
    Jobs,
    Kind,
    Out,
    Report,
    Seed,
    Target,
    Weight,
    deliver,
    read_problem,
    summary,
)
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
from .outcome import (
    Exposure,
    OutcomeOptions,
    outcome_columns,
    outcome_options,
    target_of,
)
from .score import Model, load_model
from .settings import Prevalence, WeightType, make_estimator, model_settings, read_prevalence
from .terminal import show, tell

By = Annotated[list[str] | None, option("Score its subgroups apart. Repeatable.", "COLUMN")]
Threshold = Annotated[float | None, option("The risk from which a row is positive.", "SHARE")]


@with_options("file", file_options)
@with_options("settings", model_settings)
@with_options("outcome", outcome_options)
def validate(
    data: Data,
    target: Target,
    file: Any,
    outcome: OutcomeOptions,
    settings: dict[str, Any],
    model: Kind = "rule-list",
    method: Annotated[
        Literal["cv", "bootstrap"], option("Cross-validate, or correct for optimism.")
    ] = "cv",
    folds: Annotated[int, option("How many folds.", "N")] = 10,
    resamples: Annotated[int, option("How many refits the bootstrap makes.", "N")] = 50,
    time_order: Annotated[
        str | None, option("Predict each period from those before it.", "COLUMN")
    ] = None,
    by: By = None,
    threshold: Threshold = None,
    utilities: Utilities = None,
    costs: Costs = None,
    out: Out = None,
    report: Report = None,
    exclude: Exclude = None,
    weight: Weight = None,
    groups: Groups = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Fit a model, and repeat the whole fit to show how it will do on new rows."""
    from ..data.table import require_columns

    check_outputs([out, report], [data, utilities, costs])
    payoffs = payoff_tables(utilities, costs)
    make = partial(make_estimator, model, settings, seed, None, None)
    by, exclude = by or [], exclude or []
    named = {"sample_weight": weight, "groups": groups, "time": time_order}
    unread = [name for name in exclude if name not in by]
    estimator, X, y, sampling = read_problem(make, outcome, data, file, target, unread, **named)
    estimator.set_params(**{"progressbar": False} if model == "rule-list" else {})
    columns = X.assign(**{values.name: values for values in sampling.values()})
    require_columns(by, columns)
    result = brl_pymc.validate(
        estimator,
        X.drop(columns=exclude, errors="ignore"),
        y,
        method=method,
        folds=folds,
        resamples=resamples,
        by=columns[by],
        random_state=seed,
        n_jobs=jobs,
        progress=lambda done, total: tell(f"Fitted {done} of {total}."),
        threshold=threshold,
        **sampling,
        **payoffs,
    )
    texts = partial(summary, result.model, payoffs)
    deliver(result.model, lambda: [*texts(), *_figures(result)], out, result.report, report)


@with_options("file", file_options)
def evaluate(
    model: Model,
    data: Data,
    file: Any,
    target: Annotated[
        str | None, option("The outcome, if it has another name than in training.", "COLUMN")
    ] = None,
    time: Annotated[
        str | None, option("The follow-up time, if it has another name.", "COLUMN")
    ] = None,
    exposure: Exposure = None,
    horizon: Annotated[
        float | None, option("The time by which risks are scored, if not the model's.", "TIME")
    ] = None,
    by: By = None,
    threshold: Threshold = None,
    utilities: Utilities = None,
    costs: Costs = None,
    pos_label: Annotated[str | None, option("The class that is the event.", "CLASS")] = None,
    report: Report = None,
    weight: Weight = None,
    weight_type: WeightType = None,
    groups: Groups = None,
    prevalence: Prevalence = None,
) -> None:
    """Score a saved model on held-out or external rows."""
    from ..files.reading import read_file

    check_outputs([report], [model, data, utilities, costs])
    fitted, payoffs = load_model(model), payoff_tables(utilities, costs)
    family, by = fitted.family, by or []
    outcome = _renamed(outcome_columns(fitted, target), family, time, exposure)
    named = {k: name for k, name in {"sample_weight": weight, "groups": groups}.items() if name}
    needed = [*outcome, *named.values(), *by]
    frame = read_file(data, file, needed, trained=fitted.input_columns_).frame
    result = brl_pymc.evaluate(
        fitted,
        frame,
        target_of(frame, outcome, family),
        by=frame[by],
        weight_type=weight_type or "auto",
        threshold=threshold,
        horizon=horizon,
        pos_label=pos_label,
        prevalence=read_prevalence(prevalence),
        **{keyword: frame[name] for keyword, name in named.items()},
        **payoffs,
    )
    try:
        show("\n\n".join(_figures(result)))
    finally:
        if report:
            result.report(report)
            tell(f"Wrote the report to {report}.")


def _renamed(columns: list[str], family: str, time: str | None, exposure: str | None) -> list[str]:
    """The columns of a saved model's outcome, with any new name for the second."""
    if time and family != "survival":
        raise ValueError("--time is for a model of survival times.")
    if exposure and family != "poisson":
        raise ValueError("--exposure is for a model of counts.")
    if second := time or exposure:
        return [columns[0], second]
    if family == "survival" and len(columns) == 1:
        raise ValueError("Name the column of follow-up times with --time.")
    return columns


def _figures(result: Any) -> list[str]:
    """The scores, and the first of them in each subgroup."""
    if not len(result.subgroups):
        return [str(result)]
    name = result.metrics.index[0]
    table = result.subgroups.xs(name, level="score").rename(columns={"estimate": name})
    text = table.astype({"rows": int}).to_string(float_format=result.shown, na_rep="-")
    return [str(result), text]
