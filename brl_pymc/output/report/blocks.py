"""The pieces of a page. They hold plain text, which the template escapes."""

import io
import re
from base64 import b64encode
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Verdict:
    text: str
    good: bool


@dataclass(frozen=True)
class Picture:
    caption: str
    svg: str  # in base 64; inside an <img> it can run nothing and fetch nothing

    @classmethod
    def of(cls, figure: Figure, caption: str) -> Self:
        svg = io.BytesIO()
        # Left as text, names are drawn by the browser, which has fonts for every script.
        with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "brl"}):
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        legal = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b" ", svg.getvalue())  # as XML asks
        return cls(caption, b64encode(legal).decode())


@dataclass(frozen=True)
class Grid:
    caption: str
    headings: list[str]
    lines: list[list[str]]
    is_text: list[bool]  # other columns hold figures, and are set flush right

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str = "", text: Collection[int] = (0,)) -> Self:
        lines = [list(map(str, line)) for line in frame.itertuples(index=False, name=None)]
        is_text = [place in text for place in range(frame.shape[1])]
        return cls(caption, list(map(str, frame.columns)), lines, is_text)


type Block = Paragraph | Verdict | Picture | Grid
type Sections = dict[str, list[Block]]
