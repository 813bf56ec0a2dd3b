"""A model as a Markdown or LaTeX table."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...data.percent import percent
from ...networks.network import Network
from ...networks.tables import cell_names
from ...validation.decisions import Payoffs
from .content import Content, ListContent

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
}
_LATEX_SPECIAL = re.compile("|".join(map(re.escape, _LATEX)))
# An underscore inside a word, and a comparison between spaces, mean nothing in Markdown.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~$&]|<(?!=? )|(?<![^\W_])_|_(?![^\W_])")


type Rows = list[list[str]]  # the header, then the body


def to_markdown(content: Content) -> str:
    """Pipe tables, and a paragraph for each note."""
    blocks = []
    for rows in _tables(content, stacked=False):
        header, *body = [[_markdown(cell) for cell in row] for row in rows]
        rule = [":--", *["--:"] * (len(header) - 1)]
        blocks.append("".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body]))
    return "\n".join([*blocks, *(f"{_markdown(note)}\n" for note in _notes(content))])


def to_latex(content: Content) -> str:
    """Tabulars that need no package, with the notes at the foot of the last."""
    *others, last = _tables(content, stacked=True)  # a page is too narrow for classes side by side
    width = 0.3 if isinstance(content, ListContent) else 0.6
    blocks = [_tabular(rows, width, []) for rows in others]
    return "\n".join([*blocks, _tabular(last, width, _notes(content))])


def _tabular(rows: Rows, width: float, notes: list[str]) -> str:
    header, *body = [" & ".join(map(_latex, row)) + r" \\" for row in rows]
    begin = rf"\begin{{tabular}}{{p{{{width}\linewidth}}{'r' * (len(rows[0]) - 1)}}}"
    span = rf"\multicolumn{{{len(rows[0])}}}{{p{{0.9\linewidth}}}}"
    foot = [rf"{span}{{\footnotesize {_latex(note)}}} \\" for note in notes]
    lines = [begin, r"\hline", header, r"\hline", *body, r"\hline", *foot, r"\end{tabular}", ""]
    return "\n".join(lines)


def _tables(content: Content, stacked: bool) -> list[Rows]:
    if not isinstance(content, ListContent):
        cells = [["event", "rows", "probability"], *_network_rows(content.network)]
        return (
            [cells, _payoff_rows(content.payoffs, content.classes)] if content.payoffs else [cells]
        )
    frame = content.rule_list.to_text_frame(stacked)
    rows = [frame.columns.tolist(), *frame.to_numpy().tolist()]
    if actions := content.outputs.get("action"):
        repeats = zip(frame.index, frame.index.duplicated(), strict=True)
        column = ["action", *("" if again else str(actions[rule]) for rule, again in repeats)]
        rows = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
    return [rows]


def _payoff_rows(payoffs: Payoffs, classes: Sequence[Any]) -> Rows:
    kind = "cost" if payoffs.are_costs else "utility"
    lines = zip(payoffs.actions.tolist(), payoffs.values.tolist(), strict=True)
    body = [[str(action), *(f"{value:,.15g}" for value in values)] for action, values in lines]
    return [["action", *(f"{kind} if {label}" for label in classes)], *body]


def _notes(content: Content) -> list[str]:
    if not content.payoffs:
        return content.notes
    best = "lowest expected cost" if content.payoffs.are_costs else "highest expected utility"
    return [f"The action is the one with the {best}; the first wins a tie.", *content.notes]


def _network_rows(model: Network) -> list[list[str]]:
    counts = np.concatenate(model.counts, axis=None)
    shares = np.concatenate(model.probabilities, axis=None)
    cells = zip(cell_names(model), counts, shares, strict=True)
    return [[name, f"{count:,.0f}", percent(share)] for name, count, share in cells]


def _markdown(text: str) -> str:
    entities = {"<": "&lt;", "&": "&amp;", "~": "&#126;", "$": "&#36;"}
    return _MARKDOWN_SPECIAL.sub(
        lambda found: entities.get(found[0], f"\\{found[0]}"), _one_line(text)
    )


def _latex(text: str) -> str:
    return _LATEX_SPECIAL.sub(lambda found: _LATEX[found[0]], _one_line(text))


def _one_line(text: str) -> str:
    return " ".join(text.split())
