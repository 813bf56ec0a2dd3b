"""Numbers as people write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.cells import CODE

_SIMPLE = r"-?[0-9.,]+"
_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_CURRENCY = "[$€£¥₹]"
_UNIT = r"(?: ?%| ?°[CF]| [^\d\s€$£¥₹]+)$"
_SAMPLE = 50
_REWRITES = [
    ("[\u2212\u2013]", "-"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(.*\d)-$", r"-\1"),
    (f" ?{_CURRENCY} ?", ""),
    ("[ '\u2019]([0-9]{3})\\b", r"\1"),
]


def bare(text: pd.Series) -> pd.Series:
    """Numbers without currency signs and spaces, and with a plain minus in front."""
    unusual = ~text.str.fullmatch(_SIMPLE)
    if not unusual.any():
        return text
    rewritten = text[unusual].str.normalize("NFKC")
    for pattern, replacement in _REWRITES:
        rewritten = rewritten.str.replace(pattern, replacement, regex=True)
    return text.mask(unusual, rewritten)


def without_unit(text: pd.Series) -> tuple[pd.Series, str]:
    """Values without the unit that most of them end in, blank if they lack it, and that unit."""
    start = text[:_SAMPLE]
    units = start.str.extract(rf"\d({_UNIT})")[0].value_counts()
    if len(units) and 2 * units.max() > len(start):
        unit = units.idxmax()
        return text.str.removesuffix(unit).where(text.str.endswith(unit), ""), unit.strip()
    return text, ""


def parse_numbers(text: pd.Series, decimal: str) -> np.ndarray:
    """Bare numbers with this decimal mark as floats; NaN for anything else."""
    group = "," if decimal == "." else "."
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+)"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    valid = text.where(text.str.fullmatch(f"[-+]?(?:{digits}|[iI]nf(?:inity)?)"))
    plain = valid.str.replace(group, "").str.replace(decimal, ".")
    return plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def plain_numbers(text: pd.Series) -> np.ndarray | None:
    """The usual case, quickly: every cell is blank, or a number as a program writes it."""
    cells = pa.array(text)
    present = pc.if_else(pc.equal(cells, ""), None, cells)
    try:
        present[:_SAMPLE].cast(pa.float64())  # a cast is slow to fail, so try a few cells first
        values = present.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    dotted = cells.take(pc.indices_nonzero(pc.match_substring(cells, "."))[:_SAMPLE])
    may_be_thousands = pc.all(pc.match_substring_regex(dotted, _THOUSANDS)).as_py()
    if may_be_thousands or pc.any(pc.is_nan(values)).as_py():
        return None
    return values.to_numpy(zero_copy_only=False)


def has_digits(text: pd.Series) -> bool:
    """Whether any cell has a digit, as every date and finite number does."""
    return pc.any(pc.match_substring_regex(pa.array(text), r"\pN")).as_py()


def looks_like_codes(text: pd.Series) -> bool:
    """Whether digits would be lost as numbers: leading zeros, or more than a float holds."""
    return bool(pc.any(pc.match_substring_regex(pa.array(text), f"^(?:{CODE})$")).as_py())
