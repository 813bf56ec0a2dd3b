"""A model as a Markdown or LaTeX table."""

import re
from itertools import product

import numpy as np

from ...data.percent import percent
from ...networks.network import Network
from ...rules.rule_list import RuleList

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<=": r"$\leq$",
    "!=": r"$\neq$",
    "<": "$<$",
    ">": "$>$",
    "[": "{[}",
    "*": "{*}",
    "--": "-{}-",
    "\n": " ",
}
_LATEX_SPECIAL = re.compile("|".join(map(re.escape, _LATEX)))
# An underscore inside a word, and a comparison between spaces, mean nothing in Markdown.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~$&]|<(?!=? )|(?<![^\W_])_|_(?![^\W_])")


def to_markdown(model: RuleList | Network) -> str:
    """A pipe table."""
    header, *body = [[_markdown(cell) for cell in row] for row in _rows(model)]
    rule = [":--", *["--:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(model: RuleList | Network) -> str:
    """A tabular that needs no package."""
    rows = _rows(model, stacked=True)  # a page is too narrow for classes side by side
    header, *body = [" & ".join(map(_latex, row)) + r" \\" for row in rows]
    width = 0.3 if isinstance(model, RuleList) else 0.6
    begin = rf"\begin{{tabular}}{{p{{{width}\linewidth}}{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def _rows(model: RuleList | Network, stacked: bool = False) -> list[list[str]]:
    """The header and the body, each cell on one line."""
    if isinstance(model, Network):
        rows = [["event", "rows", "probability"], *_network_rows(model)]
    else:
        frame = model.to_text_frame(stacked)
        rows = [frame.columns.tolist(), *frame.to_numpy().tolist()]
    return [[" ".join(cell.split()) for cell in row] for row in rows]


def cell_names(model: Network) -> list[str]:
    """A name for each cell of each of a network's tables, in the order of their values."""
    names = []
    for node, parents in enumerate(model.parents):
        family = [model.variables[member] for member in (*parents, node)]
        for *given, event in product(*([f"{v.name}: {s}" for s in v.states] for v in family)):
            names.append(f"{event}, given {' and '.join(given)}" if given else event)
    return names


def _network_rows(model: Network) -> list[list[str]]:
    counts = np.concatenate(model.counts, axis=None)
    shares = np.concatenate(model.probabilities, axis=None)
    cells = zip(cell_names(model), counts, shares, strict=True)
    return [[name, f"{count:,.0f}", percent(share)] for name, count, share in cells]


def _markdown(text: str) -> str:
    entities = {"<": "&lt;", "&": "&amp;", "~": "&#126;", "$": "&#36;"}
    return _MARKDOWN_SPECIAL.sub(lambda found: entities.get(found[0], f"\\{found[0]}"), text)


def _latex(text: str) -> str:
    return _LATEX_SPECIAL.sub(lambda found: _LATEX[found[0]], text)
