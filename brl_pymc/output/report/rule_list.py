"""The sections of a rule list's report."""

from typing import Any

import numpy as np
import pandas as pd

from ...data.percent import percent
from ...model.sensitivity import prior_sensitivity
from ...posterior.convergence import Convergence
from ...posterior.draws import Posterior
from ...posterior.top_lists import top_lists
from ...rules.decision_list import DecisionList
from ...rules.prior import Around
from ...rules.value_lists import SurvivalList
from ...validation.fitted import list_of
from ..plots.draws import plot_inclusion, plot_length, plot_traces
from ..plots.fit import plot_length_curve
from ..plots.rules import plot_rule_list, printed_list
from ..plots.survival import plot_survival
from .blocks import Block, Grid, Paragraph, Picture, Verdict

LEAST_MASS = 0.01
_PRIOR_NAMES = {
    "expected_length": "Prior length, λ",
    "expected_cardinality": "Prior cardinality, η",
    "alpha": "Prior counts, \N{GREEK SMALL LETTER ALPHA}",
}
_NO_ROWS = "The model was saved without its training rows, so {} cannot be shown."


def list_section(source: Any, posterior: Posterior, X: Any, y: Any) -> list[Block]:
    if not posterior.has_rows and list_of(source) is None:
        return [Paragraph(_NO_ROWS.format("the list"))]
    rules = printed_list(source)
    is_estimator = list_of(source) is not None
    averaged = is_estimator and source.predict_with == "posterior"
    origin = "The list is fitted to the posterior's predictions."
    if is_estimator and source.edited_rules is not None:
        origin = "The rules are the user's own, and their figures come from the posterior."
    role = (
        "This model predicts with the average over the posterior; the list only summarises it."
        if averaged
        else "Predictions are exactly what it says."
    )
    return [
        Paragraph(f"Read from the top, and stop at the first rule that matches. {origin} {role}"),
        Picture.of(
            plot_rule_list(rules), "The list, with the training rows that each rule decides."
        ),
        Grid.of(_list_table(rules), "The same as text, numbered as in predictions.", (0, 1)),
        *map(Paragraph, rules.notes),
        *([_curves(source, X, y)] if isinstance(list_of(source), SurvivalList) else []),
    ]


def _curves(source: Any, X: Any, y: Any) -> Block:
    return Picture.of(
        plot_survival(source, X, y),
        f"Each rule's survival beside Kaplan-Meier for its {'training' if X is None else 'given'} "
        "rows. Where they part, the rule's hazard is not as the model has it.",
    )


def length_block(source: Any, posterior: Posterior, X: Any, y: Any) -> Block:
    if not posterior.has_rows:
        return Paragraph(_NO_ROWS.format("accuracy against length"))
    scored = "on the rows given for this report, which is hopeful unless they were held out"
    if X is None:
        of = "that the posterior expects for new labels of" if posterior.family is None else "on"
        scored = f"{of} the training rows, which is on the hopeful side"
    caption = f"The best list of each length, with the scores {scored}."
    return Picture.of(plot_length_curve(source, X, y), caption)


def _list_table(rules: DecisionList) -> pd.DataFrame:
    """The printed list, with its lines numbered as predictions name them."""
    table = rules.to_text_frame(stacked=True).rename(columns={"rule": "Rule"})
    table.insert(0, "", np.where(table.index.duplicated(), "", table.index.astype(str)))
    return table


def convergence_section(posterior: Posterior, convergence: Convergence) -> list[Block]:
    table = convergence.to_text_frame().reset_index(names="check").rename(columns=str.capitalize)
    return [
        Verdict(f"{convergence.verdict} {convergence.advice}", convergence.converged),
        Grid.of(table, text=(0, 2, 3)),
        Paragraph(" ".join(convergence.notes)),
        Picture.of(plot_traces(posterior), "Chains that have converged lie on top of each other."),
    ]


def inclusion_section(posterior: Posterior) -> list[Block]:
    by, grouped = "antecedent", ""
    if posterior.has_rows:
        by, grouped = "group", " Those that match nearly the same rows count as one."
    return [
        Paragraph(
            "Many lists can fit the data about equally well. These figures show what they have in "
            "common; a rule's presence says that it predicts, not that it causes."
        ),
        Picture.of(plot_inclusion(posterior, by, 12), f"The most probable antecedents.{grouped}"),
        Picture.of(plot_inclusion(posterior, "column", 10), "The columns that lists read."),
        _top_lists(posterior),
    ]


def _top_lists(posterior: Posterior) -> Block:
    lists = top_lists(posterior, 3, ignore_order=not posterior.has_rows)
    lists = lists[lists["probability"] >= LEAST_MASS]
    if lists.empty:
        return Paragraph(f"No single list holds {LEAST_MASS:.0%} of the posterior.")
    table = {
        "Rules": [
            "\n".join(f"{n}. {rule}" for n, rule in enumerate(rules, 1)) or "The default rule alone"
            for rules in lists["rules"]
        ],
        "Probability": lists["probability"].map(percent),
        "In any order": lists["any_order"].map(percent),
    }
    if not posterior.has_rows:
        del table["Probability"]
    return Grid.of(pd.DataFrame(table), "The lists drawn most often.")


def prior_section(posterior: Posterior) -> list[Block]:
    formats = {
        "value": ("Value", "{:.3g}"),
        "length": ("Rules", "{:.1f}"),
        "cardinality": ("Conditions a rule", "{:.2f}"),
        "inclusion_shift": ("Largest shift in inclusion", "{:.2f}"),
        "prediction_shift": ("Mean shift in prediction", "{:.4f}"),
    }
    frame = prior_sensitivity(posterior)
    frame.loc[~frame["reliable"], frame.columns[1:-1]] = np.nan
    table = {
        "Prior": [
            name if k == 1 else f"{name} \N{MULTIPLICATION SIGN} {k:g}" for name, k in frame.index
        ]
    }
    for name, values in frame.drop(columns="reliable").items():
        heading, form = formats[str(name)]
        table[heading] = ["\N{EN DASH}" if np.isnan(v) else form.format(v) for v in values]
    caption = "The posterior under other priors, by reweighting the draws."
    if not frame["reliable"].all():
        caption += (
            " In a line of dashes the posterior moves too far for that: "
            "prior_sensitivity(model, refit=True) samples it."
        )
    return [
        Picture.of(plot_length(posterior), "The number of rules, before and after the data."),
        Grid.of(pd.DataFrame(table), caption),
    ]


def facts(posterior: Posterior) -> dict[str, str]:
    """The pool and the prior as they were used, which the settings may leave to the fit."""

    lines = {"Candidate rules": repr(posterior.basis).strip("<>")}
    for name, value in posterior.prior.items():
        is_learned = posterior.is_random(name) or isinstance(posterior.prior_settings[name], Around)
        values = ", ".join(f"{each:.4g}" for each in np.ravel(value))
        lines[_PRIOR_NAMES[name]] = values + " (posterior mean)" * is_learned
    return lines
