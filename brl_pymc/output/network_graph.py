"""A drawing of a network: the class on the left, the inputs in a column, their arcs on the right.

No arc passes behind a node, whatever the graph.
"""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Rectangle
from matplotlib.path import Path

from ..data.percent import percent
from ..networks.explain import importance
from ..networks.network import Network
from ..networks.plan import CLASS
from .plots.canvas import (
    BLUE,
    INK,
    MUTED,
    ORANGE,
    PALE_BLUE,
    SMALL,
    Plot,
    figure_of,
    text_width,
    wrap,
    write,
)

MAX_DRAWN_INPUTS = 40

# Lengths are in points.
_BOX, _PITCH, _MARGIN, _FAN, _CAPTION = 20, 30, 12, 110, 22
_LONGEST_NAME = 40


def plot_network(network: Network) -> Figure:
    """The graph, with each input's importance as a bar behind its name."""
    shares = importance(network)["importance"]
    node_of = {name: node for node, name in enumerate(network.names)}
    nodes = _in_drawing_order(network, [node_of[name] for name in shares.index[:MAX_DRAWN_INPUTS]])
    labels = {node: wrap(network.names[node], _LONGEST_NAME, 1) for node in (CLASS, *nodes)}
    caption = _caption(len(nodes), len(shares))
    height = max(len(nodes), 1) * _PITCH + _CAPTION + _MARGIN
    y = {node: height - _MARGIN - (row + 0.5) * _PITCH for row, node in enumerate(nodes)}
    y[CLASS] = (height - _MARGIN + _CAPTION) / 2
    class_right = _MARGIN + text_width(labels[CLASS]) + 24
    left = class_right + _FAN + 2 * len(nodes)
    right = left + max((text_width(labels[node]) for node in nodes), default=0) + 60
    arcs = [(p, node) for node in y for p in network.parents[node] if p in y]
    reach = max((_bulge(y[a], y[b]) for a, b in arcs if CLASS not in (a, b)), default=0)
    axes = _canvas(
        max(right + 0.75 * reach, _MARGIN + 0.95 * text_width(caption)) + _MARGIN, height
    )
    _box(axes, _MARGIN, class_right, y[CLASS], BLUE)
    write(axes, _MARGIN + 12, y[CLASS], labels[CLASS], color="white")
    for node in nodes:
        share = shares[network.names[node]]
        _input(axes, left, right, y[node], labels[node], share, share / (shares.max() or 1))
    for tail, head in arcs:
        if tail == CLASS:
            start = class_right, y[CLASS] - 5 * bool(network.parents[CLASS])
            _arrow(axes, start, (left, y[head]), (class_right + left) / 2, BLUE)
        elif head == CLASS:
            _arrow(
                axes, (left, y[tail]), (class_right, y[CLASS] + 5), (class_right + left) / 2, INK
            )
        else:
            # Arcs leave a box below where they arrive, so that the two are told apart.
            turn = right + _bulge(y[tail], y[head])
            _arrow(axes, (right, y[tail] - 5), (right, y[head] + 3), turn, ORANGE)
    write(axes, _MARGIN, _CAPTION / 2, caption, fontsize=SMALL, color=MUTED)
    return figure_of(axes)


def _in_drawing_order(network: Network, by_importance: list[int]) -> list[int]:
    """Parents above their children, and each child as near to them as may be."""
    order: list[int] = []
    waiting = list(by_importance)
    while waiting:
        ready = [node for node in waiting if not set(network.parents[node]) & set(waiting)]
        latest = {
            node: max((order.index(p) for p in network.parents[node] if p in order), default=-1)
            for node in ready
        }
        order.append(max(ready, key=latest.__getitem__))
        waiting.remove(order[-1])
    return order


def _caption(n_drawn: int, n_inputs: int) -> str:
    if not n_inputs:
        return "No input is related to the class."
    part = f" The {n_drawn} most important of {n_inputs:,} inputs are shown." * (n_drawn < n_inputs)
    return f"Bars show importance. An arc is a dependence, not a cause.{part}"


def _canvas(width: float, height: float) -> Axes:
    axes = Plot(figsize=(width / 72, height / 72), facecolor="white").add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    return axes


def _input(
    axes: Axes, left: float, right: float, y: float, label: str, share: float, fill: float
) -> None:
    outline = _box(axes, left, right, y, "none")
    bar = Rectangle(
        (left, y - _BOX / 2), fill * (right - left), _BOX, facecolor=PALE_BLUE, alpha=0.6, zorder=0
    )
    axes.add_patch(bar).set_clip_path(outline)
    write(axes, left + 8, y, label)
    write(axes, right - 8, y, percent(share, 0), color=MUTED, ha="right")


def _box(axes: Axes, left: float, right: float, y: float, colour: str) -> FancyBboxPatch:
    style = "round,pad=0,rounding_size=4"
    box = FancyBboxPatch((left, y - _BOX / 2), right - left, _BOX, boxstyle=style)
    box.set(facecolor=colour, edgecolor=BLUE, linewidth=0.8)
    axes.add_patch(box)
    return box


def _arrow(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], turn: float, colour: str
) -> None:
    points = [start, (turn, start[1]), (turn, end[1]), end]
    path = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
    axes.add_patch(
        FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=10, color=colour, linewidth=0.9)
    )


def _bulge(start: float, end: float) -> float:
    return 12 + 4 * abs(start - end) ** 0.6
