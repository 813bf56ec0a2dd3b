"""What the plots share: colours, plain text, and two layouts. Lengths are in points."""

import io
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

INK, MUTED, FAINT, STRIPE = "#1f2933", "#52606d", "#c5ced6", "#f3f6f8"
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = BLUE, ORANGE, *_ = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
PALE_BLUE = "#9cc8e4"
FONT, SMALL = 9.5, 8.5

_LINE, _PADDING, _MARGIN, _GAP = 12, 10, 10, 18


class Plot(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot was ever imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=150)
        return picture.getvalue(), {"width": round(96 * self.get_figwidth())}


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """Place text as it is: a ``$`` is no formula."""
    defaults: dict[str, Any] = {"fontsize": FONT, "color": INK, "va": "center", "clip_on": False}
    axes.text(x, y, text, parse_math=False, usetex=False, **defaults | style)


def title(axes: Axes, text: str) -> None:
    axes.set_title(text, fontsize=FONT, color=INK, loc="left", parse_math=False, usetex=False)


def wrap(text: str, columns: int, lines: int) -> str:
    """Text in at most so many lines, without the control characters that no font has."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    wrapped = textwrap.wrap(printable, columns, break_on_hyphens=False)
    if len(wrapped) > lines:
        wrapped[lines - 1 :] = ["…" + printable.rstrip()[1 - columns :]]
    return "\n".join(wrapped)


def wrap_rule(text: str, columns: int) -> str:
    """A rule in lines that break between its conditions where they can."""
    first, *others = text.split(" and ")
    lines = [first]
    for condition in others:
        if len(lines[-1]) + len(" and ") + len(condition) <= columns:
            lines[-1] += f" and {condition}"
        else:
            lines.append(f"and {condition}")
    return "\n".join(wrap(line, columns, 3) for line in lines)


def text_width(text: str) -> float:
    return max(map(_line_width, text.split("\n")))


@lru_cache(maxsize=1024)
def _line_width(line: str) -> float:
    font = FontProperties(size=FONT)
    return 1.03 * text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]


def panels(rows: int, columns: int, width: float, height: float, **options: Any) -> np.ndarray:
    """A grid of tidy axes on a new figure of this size."""
    figure = Plot(figsize=(width / 72, height / 72), layout="constrained", facecolor="white")
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    for axes in grid.flat:
        _tidy(axes)
    return grid


def with_legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str]) -> Figure:
    """The figure of these axes, with a legend in one line above everything."""
    figure = figure_of(axes)
    figure.legend(
        handles, labels, loc="outside upper right", ncols=len(labels), frameon=False, fontsize=SMALL
    )
    return figure


def figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(labelsize=SMALL, color=FAINT, labelcolor=MUTED, length=3)
    axes.set_facecolor("none")
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set(fontsize=SMALL, color=MUTED)


class Sheet:
    """Striped lines, each as tall as its text, and columns of given widths across them.

    Attributes
    ----------
    columns : list of Axes
        Each runs from 0 to 1 across, and shows no axis until `ruler` is called.
    y : ndarray
        The middle of each line.
    """

    def __init__(
        self, texts: Sequence[str], headings: Sequence[str], widths: Sequence[float], note: str
    ) -> None:
        heights = np.array([_height(text) + _PADDING for text in texts])
        self.y = np.cumsum(heights) - heights / 2
        body = max(heights.sum(), 1)
        lefts = np.cumsum([2 * _MARGIN, *(width + _GAP for width in widths)])
        width = lefts[-1] - _GAP + 2 * _MARGIN
        note = wrap(note, int(width / 5.2), 4)
        below = _MARGIN + 22 + _height(note)
        height = below + body + 6 + max(map(_height, headings)) + _MARGIN
        self.figure = Plot(figsize=(width / 72, height / 72), facecolor="white")

        def column(left: float, span: float) -> Axes:
            axes = self.figure.add_axes((left / width, below / height, span / width, body / height))
            axes.set(xlim=(0, 1), ylim=(body, 0), xticks=[], yticks=[], frame_on=False)
            return axes

        back = column(_MARGIN, width - 2 * _MARGIN)
        back.barh(self.y[::2], 1, heights[::2], color=STRIPE)
        back.hlines([0, body], 0, 1, color=FAINT, linewidth=0.8, clip_on=False)
        write(back, 0, body + 22, note, va="top", color=MUTED, fontsize=SMALL)
        self.columns = [column(*place) for place in zip(lefts, widths, strict=False)]
        for axes, heading in zip(self.columns, headings, strict=True):
            write(axes, 0, -6, heading, va="bottom", color=MUTED)

    def fill(self, axes: Axes, x: float, texts: Sequence[str], **style: Any) -> None:
        """Write one text on each line."""
        for y, text in zip(self.y, texts, strict=True):
            write(axes, x, y, text, **style)

    def ruler(self, axes: Axes, top: float = 1.0) -> None:
        """Make a column a scale of probabilities from 0 to `top`."""
        ticks = [0, top / 2, top]
        self.scale(axes, ticks, ["0", *(f"{100 * tick:g}%" for tick in ticks[1:])])

    def scale(self, axes: Axes, ticks: Any, labels: Sequence[str]) -> None:
        """Make a column a scale from the first tick to the last."""
        _tidy(axes)
        axes.set_xlim(ticks[0], ticks[-1])
        axes.set_xticks(ticks, labels)
        axes.vlines(ticks, *axes.get_ylim(), color=FAINT, linewidth=0.5, clip_on=False, zorder=0)

    def intervals(self, axes: Axes, values: Any, lower: Any, upper: Any) -> None:
        """Draw a dot on a bar on each line."""
        axes.hlines(self.y, lower, upper, color=PALE_BLUE, linewidth=7, clip_on=False)
        axes.plot(values, self.y, "o", color=BLUE, markersize=4.5, clip_on=False)


def _height(text: str) -> float:
    return _LINE * (text.count("\n") + 1)
