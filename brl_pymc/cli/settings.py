"""From options to an estimator."""

from typing import Annotated, Any, Literal

import brl_pymc

from .options import lists_by_column, option

ESTIMATORS = {
    "rule-list": "BayesianRuleListClassifier",
    "naive-bayes": "NaiveBayesClassifier",
    "tan": "TANClassifier",
    "markov-blanket": "MarkovBlanketClassifier",
}
_LISTS = {
    "normal": "BayesianRuleListRegressor",
    "poisson": "BayesianRuleListRegressor",
    "survival": "BayesianRuleListSurvival",
}
_ONLY_FOR = {"horizon": "times, with --time", "drop_wild": "numbers and counts"}
_RULE_LIST_NAMES = {"bins": "n_bins", "cuts": "cut_points", "antecedent": "extra_antecedents"}
WeightType = Annotated[
    Literal["auto", "counts", "sampling"] | None,
    option("What --weight holds. Whole numbers are counts, unless they differ by class alone."),
]
Prevalence = Annotated[
    list[str] | None,
    option("A class's true share, if the rows have another: 0.02, or ill=0.02.", "SHARE"),
]


def model_settings(
    max_rules: Annotated[int | None, option("The most rules to print.", "N")] = None,
    max_conditions: Annotated[int | None, option("The most conditions in the list.", "N")] = None,
    horizon: Annotated[
        float | None, option("With --time, the time by which risks are printed.", "TIME")
    ] = None,
    drop_wild: Annotated[
        bool | None,
        option(
            "Whether to leave out values far beyond all others.", None, "--drop-wild/--keep-wild"
        ),
    ] = None,
    pos_label: Annotated[
        str | None, option("The class to print, or with --time the event's value.", "CLASS")
    ] = None,
    falling: Annotated[
        bool | None,
        option(
            "Whether risk must fall down the list; by default, if that costs little.",
            None,
            "--falling/--no-falling",
        ),
    ] = None,
    monotonic_cst: Annotated[
        list[str] | None,
        option(
            "Risk may only rise (rate=1) or only fall (income=-1) with a column. Repeatable.",
            "COLUMN=SIGN",
            "--monotonic-cst",
            "--monotonic",
        ),
    ] = None,
    cuts: Annotated[
        list[str] | None, option("Your own cut points: age=18,65. Repeatable.", "COLUMN=CUTS")
    ] = None,
    antecedent: Annotated[
        list[str] | None, option("A candidate rule: 'age > 75 and sex = male'. Repeatable.", "TEXT")
    ] = None,
    include: Annotated[
        list[str] | None,
        option("Use a column that looks like an identifier. Repeatable.", "COLUMN"),
    ] = None,
    weight_type: WeightType = None,
    prevalence: Prevalence = None,
    pool: Annotated[
        str | None, option("all conjunctions, or the paper's frequent ones.", "all|frequent")
    ] = None,
    max_time: Annotated[float | None, option("End the fit within this time.", "SECONDS")] = None,
    bins: Annotated[int | None, option("Into how many parts numbers are cut.", "N")] = None,
    min_support: Annotated[
        float | None, option("The least share of some class that a rule must match.", "SHARE")
    ] = None,
    max_cardinality: Annotated[int | None, option("The most conditions in a rule.", "N")] = None,
    expected_length: Annotated[float | None, option("The prior's number of rules.", "N")] = None,
    chains: Annotated[int | None, option("How many chains.", "N")] = None,
    draws: Annotated[int | None, option("Draws a chain; by default, until converged.", "N")] = None,
    proposals_per_draw: Annotated[int | None, option("Proposals between draws.", "N")] = None,
) -> dict[str, Any]:
    """The settings that the user gave, by the names of their options."""
    given = {**locals(), "cuts": lists_by_column("--cuts", cuts)}
    given["monotonic_cst"] = _signs(monotonic_cst)
    given["prevalence"] = read_prevalence(prevalence)
    return {name: value for name, value in given.items() if value not in (None, [], {})}


def read_prevalence(texts: list[str] | None) -> float | dict[str, float] | None:
    """One share, or the share of each class that is named."""
    parts = [text.rpartition("=") for text in texts or ()]
    try:
        shares = {name: float(share) for name, _, share in parts}
    except ValueError:
        raise ValueError("--prevalence takes a share such as 0.02, or CLASS=SHARE.") from None
    return shares[""] if list(shares) == [""] else shares or None


def _signs(texts: list[str] | None) -> dict[str, int]:
    signs = lists_by_column("--monotonic-cst", texts)
    for name, values in signs.items():
        if values not in (["1"], ["+1"], ["0"], ["-1"]):
            raise ValueError(f"--monotonic-cst takes {name}=1 or {name}=-1.")
    return {name: int(values[0]) for name, values in signs.items()}


def make_estimator(
    model: str,
    settings: dict[str, Any],
    seed: int,
    jobs: int | None,
    earlier: Any = None,
    family: str = "classes",
) -> Any:
    """An unfitted estimator, or a loaded one to carry on. A setting that it lacks is refused."""
    if family != "classes" and model != "rule-list":
        raise ValueError(f"{model} predicts only classes; use --model rule-list for this outcome.")
    estimator = getattr(brl_pymc, _LISTS.get(family) or ESTIMATORS[model])()
    estimator.set_params(**{"family": family} if "family" in estimator.get_params() else {})
    if earlier is not None:
        if model != "rule-list" or "warm_start" not in earlier.get_params():
            raise ValueError("--warm-start is for rule lists; a network is not sampled.")
        if earlier.family != family:
            raise ValueError("--warm-start needs the --time, --exposure and --family of that fit.")
        estimator = earlier
        estimator.set_params(warm_start=True, max_time=None, draws=None, proposals_per_draw=None)
    if model == "rule-list":
        settings = {_RULE_LIST_NAMES.get(name, name): value for name, value in settings.items()}
        settings |= {"random_state": seed, "n_jobs": jobs, "progressbar": True}
    if foreign := [name for name in settings if name not in estimator.get_params()]:
        wanted = _ONLY_FOR.get(foreign[0], "a target of classes")
        wanted = wanted if model == "rule-list" else f"rule lists, not for {model}"
        raise ValueError(f"--{foreign[0].replace('_', '-')} is for {wanted}.")
    return estimator.set_params(**settings)
