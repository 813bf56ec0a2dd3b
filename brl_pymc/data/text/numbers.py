"""Numbers as people write them."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import ALWAYS_MISSING, CODE, MAYBE_MISSING
from .column import TYPED, TextColumn, among, first_bytes, flags, matches, nulled, untyped

CURRENCY = (
    r"(?:US|[ACR])?\$|[€£¥₹₩₽₺₪]|Rs\.?|kr\.?|zł|Kč"
    "|USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|KRW|HKD|SGD"
)
_DIGITS = r"[0-9.,](?:[0-9.,' ]*[0-9.,])?(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?"
_AMOUNT = (
    rf"^(?P<limit>(?:[<>]=?|[≤≥])?) ?(?P<s1>[-+(]?) ?(?P<before>(?:{CURRENCY})?) ?(?P<s2>[-+(]?)"
    rf"(?P<digits>{_DIGITS})(?P<s3>\)?) ?(?P<after>(?:%|{CURRENCY}|[°\pL][\pL/.]*[23]?)?)"
    r"(?P<s4>[-)]?)$"
)
_THOUSANDS = r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}"
_GAPS = ALWAYS_MISSING | MAYBE_MISSING
_SAMPLE = 200


class Plain(NamedTuple):
    """Each row's number, whether any had a decimal point, and how gaps were spelt."""

    values: np.ndarray
    has_point: bool
    gaps: list[str]


def plain_numbers(rows: pa.ChunkedArray) -> Plain | None:
    """The usual case, quickly: each cell is a gap or a number that can be read in only one way."""
    values, gaps = _cast(rows), []
    if values is None and any(TYPED in (cell or "") for cell in rows[:8].to_pylist()):
        marked = pc.and_not(pc.match_substring(rows, "."), pc.starts_with(rows, TYPED))
        values = None if pc.any(marked).as_py() else _cast(untyped(rows))
        return None if values is None else Plain(values, False, [])
    if values is None:
        if _cast(nulled(rows[:_SAMPLE], among(rows[:_SAMPLE], _GAPS))) is None:
            return None
        spelt = among(rows, _GAPS)
        gaps, rows = rows.filter(spelt).unique().to_pylist(), nulled(rows, spelt)
        if rows.null_count == len(rows) or (values := _cast(rows)) is None:
            return None
    if any(
        "." in cell and not re.fullmatch(_THOUSANDS, cell)
        for cell in rows[:8].drop_null().to_pylist()
    ):
        return Plain(values, True, gaps)
    if not any(
        (np.frombuffer(c.buffers()[2] or b"", np.uint8) == ord(".")).any() for c in rows.chunks
    ):
        return Plain(values, False, gaps)
    dotted = rows.filter(pc.match_substring(rows, "."))
    if len(dotted) and all(matches(some, _THOUSANDS).all() for some in (dotted[:_SAMPLE], dotted)):
        return None
    return Plain(values, len(dotted) > 0, gaps)


def _cast(rows: pa.ChunkedArray) -> np.ndarray | None:
    try:
        rows[:_SAMPLE].cast(pa.float64())  # a cast is slow to fail, so try a few cells first
        return np.require(rows.cast(pa.float64()).to_numpy(), requirements="W")
    except pa.ArrowInvalid:
        return None


def has_codes(cells: pa.ChunkedArray, values: np.ndarray) -> bool:
    """Whether digits would be lost as numbers: leading zeros, or more than a float holds."""
    suspect = ((first_bytes(cells) == ord("0")) & (values >= 1)) | (values >= 1e15)
    return bool(suspect.any() and matches(cells.filter(suspect), CODE).any())


class Amounts:
    """A column's cells taken apart, such as ``<0.5``, ``$(1,200)`` and ``70kg``.

    Attributes
    ----------
    readings : dict
        For each decimal mark, each cell's number, or NaN. One past a detection limit is the
        nearest float on that side of the limit, so that it keeps its place in the order.
    units : Array
        Each cell's unit or currency, or "".
    limited, decorated : ndarray of bool
        Which cells lie past a limit, and which have anything but a minus, digits and marks.
    """

    def __init__(self, column: TextColumn) -> None:
        digits = nulled(column.text, column.no_number)
        self.decorated = ~matches(digits, "-?[0-9.,]+(?:[eE][-+]?[0-9]+)?") & ~column.no_number
        self.units = pa.repeat(pa.scalar("", digits.type), len(digits))
        self.limited = np.zeros(len(digits), bool)
        signs, sides = np.ones(len(digits)), np.zeros(len(digits))
        if self.decorated.any():
            digits, signs, sides = self._take_apart(digits)
        point = _parse(digits, ".")
        comma = np.where(column.typed, point, _parse(digits, ","))
        self.readings = {".": _beside(signs * point, sides), ",": _beside(signs * comma, sides)}

    def _take_apart(self, text: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray]:
        if not pc.all(pc.string_is_ascii(text)).as_py():
            text = pa.array(text.to_pandas().str.normalize("NFKC"), text.type)
            text = pc.replace_substring_regex(text, "[\u2212\u2013]", "-")
            text = pc.replace_substring(text, "\u2019", "'")
        found = pc.extract_regex(text, _AMOUNT)
        parts = dict(zip(found.type.names, found.flatten(), strict=True))
        nothing = pa.scalar("", text.type)
        sign = pc.binary_join_element_wise(*(parts[f"s{n}"] for n in range(1, 5)), nothing)
        units = pc.binary_join_element_wise(parts["before"], parts["after"], nothing)
        self.units = units.fill_null("")
        self.limited = flags(pc.not_equal(parts["limit"], ""))
        signs = np.select([among(sign, ["", "+"]), among(sign, ["-", "()"])], [1, -1], np.nan)
        sides = 1.0 * among(parts["limit"], [">"]) - among(parts["limit"], ["<"])
        return parts["digits"], signs, sides


def _parse(digits: pa.Array, decimal: str) -> np.ndarray:
    group = "[,' ]" if decimal == "." else "[.' ]"
    grouped = f"[1-9](?:[0-9]{{0,2}}(?:{group}[0-9]{{3}})*|[0-9]?(?:{group}[0-9]{{2}})+)"  # Indian
    whole = f"(?:[0-9]+|{grouped}{group}[0-9]{{3}})"
    number = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    valid = nulled(digits, ~matches(digits, f"-?{number}|[iI]nf(?:inity)?"))
    for mark in group[1:-1]:
        valid = pc.replace_substring(valid, mark, "")
    valid = pc.replace_substring(valid, decimal, ".")
    return valid.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _beside(values: np.ndarray, sides: np.ndarray) -> np.ndarray:
    if not sides.any():
        return values
    return np.nextafter(values, np.where(sides, np.copysign(np.inf, sides), values))
