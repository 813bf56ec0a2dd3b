"""Putting a report's sections together, and writing the page."""

import html
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from os import PathLike
from typing import Any

import jinja2
import pandas as pd

from ... import __version__
from ...posterior.convergence import convergence_report
from ...posterior.draws import as_posterior
from ...validation.checks.run import predictive_checks
from ...validation.checks.verdict import PredictiveChecks
from ...validation.fitted import network_of
from ..atomic import atomic_write
from . import network, rule_list
from .blocks import Block, Grid, Sections, Verdict
from .checks import checks_section

_NETWORK_TITLES = {
    "NaiveBayesClassifier": "Naive Bayes",
    "TANClassifier": "Tree-augmented naive Bayes",
    "MarkovBlanketClassifier": "Markov-blanket network",
}
_LIBRARIES = ("pymc", "numpy", "numba")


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
    source: Any, path: str | PathLike[str], X: Any = None, y: Any = None, sample_weight: Any = None
) -> Report:
    """Write one HTML page with the model, its verdicts, plots, checks and settings.

    The page has no script and fetches nothing.

    Parameters
    ----------
    source : any fitted classifier of this package, or the result of ``pm.sample``
    path : str or path
    X, y, sample_weight : optional
        Rows for the predictive checks, best held out. Without them a rule list is checked on its
        training rows; a network or a saved model keeps none, and the page says so.
    """
    checks = None
    has_rows = not network_of(source) and as_posterior(source).has_rows
    if has_rows or any(given is not None for given in (X, y, sample_weight)):
        checks = predictive_checks(source, X, y, sample_weight=sample_weight)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the browser draws the text
        if network_of(source):
            content = _network(source, checks)
        else:
            content = _rule_list(
                source, checks, *((X, y) if sample_weight is None else (None,) * 2)
            )
    text = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(text, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = template.render(content, kind=lambda block: type(block).__name__)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return Report(str(path), page)


def _rule_list(source: Any, checks: PredictiveChecks | None, X: Any, y: Any) -> dict[str, Any]:
    posterior = as_posterior(source)
    convergence = getattr(source, "convergence_", None) or convergence_report(posterior)
    sections: Sections = {
        "The list": rule_list.list_section(source, posterior, X, y),
        "Convergence": rule_list.convergence_section(posterior, convergence),
        "Predictive checks": checks_section(checks),
        "Other lists that fit": rule_list.inclusion_section(posterior),
        "The prior": rule_list.prior_section(posterior),
        "Settings": _settings(source, rule_list.facts(posterior)),
    }
    n_rows = None
    if hasattr(source, "rule_list_"):
        n_rows = source.rule_list_.counts.sum()
    elif posterior.has_rows:
        n_rows = posterior.training.weights.sum()
    return {
        "title": f"Bayesian rule list for {posterior.target}",
        "subtitle": _subtitle(n_rows, len(posterior.classes)),
        "verdicts": [Verdict(convergence.verdict, convergence.converged), *_verdicts(checks)],
        "sections": sections,
    }


def _network(estimator: Any, checks: PredictiveChecks | None) -> dict[str, Any]:
    importance = estimator.importance()
    sections: Sections = {
        "The network": network.graph_section(estimator, importance),
        "Predictive checks": checks_section(checks),
        "Probability tables": network.tables_section(estimator, importance),
        "Settings": _settings(estimator, {}),
    }
    name = _NETWORK_TITLES.get(type(estimator).__name__, "Bayesian network")
    return {
        "title": f"{name} for {estimator.target_}",
        "subtitle": _subtitle(estimator.network_.class_counts.sum(), len(estimator.classes_)),
        "verdicts": _verdicts(checks),
        "sections": sections,
    }


def _subtitle(n_rows: float | None, n_classes: int) -> str:
    return f"{n_classes} classes" + ("" if n_rows is None else f", {n_rows:,.0f} training rows")


def _verdicts(checks: PredictiveChecks | None) -> list[Verdict]:
    return [] if checks is None else [Verdict(checks.verdict, checks.passed)]


def _settings(source: Any, facts: dict[str, str]) -> list[Block]:
    libraries = [f"brl-pymc {__version__}", *(f"{name} {version(name)}" for name in _LIBRARIES)]
    lines = facts | {"Report made with": ", ".join(libraries)}
    if hasattr(source, "get_params"):
        given = {name: value for name, value in source.get_params().items() if value is not None}
        lines |= {name: repr(value) for name, value in given.items()}
        if unset := sorted(source.get_params().keys() - given.keys()):
            lines["Left at None"] = ", ".join(unset)
    return [Grid.of(pd.DataFrame(lines.items(), columns=["Setting", "Value"]), text=(0, 1))]
