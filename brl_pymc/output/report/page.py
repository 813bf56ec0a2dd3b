"""Putting a report's sections together, and writing the page."""

import html
import warnings
from dataclasses import dataclass, field
from importlib.resources import files
from os import PathLike
from typing import Any

import jinja2

from ...data.cells import quoted
from ...data.unfamiliar import allow_unfamiliar_rows
from ...posterior.convergence import convergence_report
from ...posterior.draws import as_posterior
from ...validation.checks.run import predictive_checks
from ...validation.checks.verdict import PredictiveChecks
from ...validation.evaluation import evaluate
from ...validation.fitted import FittedModel, network_of
from ...validation.results import Performance
from ..atomic import atomic_write
from . import network, performance, rule_list
from .blocks import Block, Sections, Verdict
from .checks import checks_section
from .settings import settings_section, tripod_section

_NETWORK_TITLES = {
    "NaiveBayesClassifier": "Naive Bayes",
    "TANClassifier": "Tree-augmented naive Bayes",
    "MarkovBlanketClassifier": "Markov-blanket network",
}


@dataclass(frozen=True, repr=False)
class Report:
    """A page that was written. A notebook shows it in a frame of its own."""

    path: str
    html: str

    def __repr__(self) -> str:
        return f"<Report written to {self.path}>"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 640px; border: 1px solid #c5ced6"
        page = html.escape(self.html)
        return f'<iframe title="Report" sandbox="" style="{style}" srcdoc="{page}"></iframe>'


def write_report(
    source: Any,
    path: str | PathLike[str],
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    **options: Any,
) -> Report:
    """Write one HTML page: the model, how well it does, whom it fails and how stable it is.

    The data, the settings and the diagnostics follow. The page has no script and fetches nothing.

    Parameters
    ----------
    source : a fitted model, or the result of `validate`, `evaluate` or ``pm.sample``
    path : str or path
    X, y, sample_weight : optional
        Rows to score a model on, best held out, and for the predictive checks. Without them a
        rule list is checked on its training rows; a network or a saved model keeps none.
    **options
        For `evaluate`, such as ``groups``, ``by``, ``costs`` and ``exposure``.
    """
    result = source if isinstance(source, Performance) else None
    model = source if result is None else result.model
    scores_rows = result is None and isinstance(model, FittedModel) and X is not None
    sampling = {
        name: options[name] for name in ("groups", "weight_type", "exposure") if name in options
    }
    if options.keys() - sampling.keys() and not scores_rows:
        raise ValueError(f"To use {quoted(options)}, give a fitted model with X and y.")
    is_foreign = result is not None and not isinstance(model, FittedModel)
    has_draws = not (is_foreign or network_of(model))
    checks = None
    with allow_unfamiliar_rows():
        given = any(each is not None for each in (X, y, sample_weight))
        if not is_foreign and (given or (has_draws and as_posterior(model).has_rows)):
            checks = predictive_checks(model, X, y, sample_weight=sample_weight, **sampling)
        if scores_rows:
            result = evaluate(model, X, y, sample_weight=sample_weight, **options)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # the browser draws the text
            if has_draws:
                is_plain = sample_weight is None and options.get("exposure") is None
                parts = _rule_list(model, checks, *((X, y) if is_plain else (None, None)))
            else:
                parts = _Parts(type(model).__name__) if is_foreign else _network(model, checks)
            content = _content(model, parts, result, checks)
    text = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(text, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = template.render(content, kind=lambda block: type(block).__name__)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return Report(str(path), page)


@dataclass(frozen=True)
class _Parts:
    """What one kind of model adds to the page."""

    title: str
    model: Sections = field(default_factory=dict)
    alternatives: list[Block] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    diagnostics: Sections = field(default_factory=dict)
    verdicts: list[Verdict] = field(default_factory=list)


def _content(
    model: Any, parts: _Parts, result: Performance | None, checks: PredictiveChecks | None
) -> dict[str, Any]:
    sections = parts.model | {
        "How well it does": performance.scores_section(result),
        "Whom it fails": performance.failures_section(result),
        "How stable it is": [*performance.stability_section(result), *parts.alternatives],
        "Data and settings": settings_section(model, result, parts.facts),
        **parts.diagnostics,
    }
    if result is not None:
        sections["TRIPOD+AI"] = tripod_section(next(iter(parts.model), "Not shown"), result)
    verdicts = [performance.headline(result), *parts.verdicts]
    if checks is not None:
        verdicts.append(Verdict(checks.verdict, checks.passed))
    subtitle = f"Fitted to {model.weighting_}" if isinstance(model, FittedModel) else ""
    return {"title": parts.title, "subtitle": subtitle, "verdicts": verdicts, "sections": sections}


def _rule_list(source: Any, checks: PredictiveChecks | None, X: Any, y: Any) -> _Parts:
    posterior = as_posterior(source)
    stored = source.convergence if isinstance(source, FittedModel) else None
    convergence = stored or convergence_report(posterior)
    return _Parts(
        f"Bayesian rule list for {posterior.target}",
        {"The list": rule_list.list_section(source, posterior, X, y)},
        rule_list.inclusion_section(posterior),
        rule_list.facts(posterior),
        {
            "Convergence": rule_list.convergence_section(posterior, convergence),
            "Predictive checks": checks_section(checks),
            "Length and prior": [
                rule_list.length_block(source, posterior, X, y),
                *rule_list.prior_section(posterior),
            ],
        },
        [Verdict(convergence.verdict, convergence.converged)],
    )


def _network(estimator: Any, checks: PredictiveChecks | None) -> _Parts:
    importance = estimator.importance()
    name = _NETWORK_TITLES.get(type(estimator).__name__, "Bayesian network")
    return _Parts(
        f"{name} for {estimator.target_}",
        {"The network": network.graph_section(estimator, importance)},
        diagnostics={
            "Predictive checks": checks_section(checks),
            "Probability tables": network.tables_section(estimator, importance),
        },
    )
