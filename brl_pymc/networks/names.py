"""Names for programs that accept only letters, digits and underscores."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_WORDS = {"<=": "le_", "<": "lt_", ">=": "ge_", ">": "gt_", ", ": "_to_"}


def safe_names(
    names: Sequence[str], fold: Callable[[str], str] = str.lower, reserved: str = "(?!)"
) -> list[str]:
    """Plain names that differ even after `fold`; one that is plain already stays as it is.

    A name that matches the pattern `reserved` gets an underscore in front.
    """
    plain = [f"_{name}" if re.fullmatch(reserved, name) else name for name in map(_plain, names)]
    taken: set[str] = set()
    for index in sorted(range(len(names)), key=lambda index: plain[index] != names[index]):
        stem, copy = plain[index], 1
        while fold(plain[index]) in taken:
            copy += 1
            plain[index] = f"{stem}_{copy}"
        taken.add(fold(plain[index]))
    return plain


def _plain(name: str) -> str:
    if re.fullmatch(r"\w+", name, re.ASCII):
        return name
    name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    name = re.sub(r"(?<![\w])-(?=\d)", "minus_", name)
    for sign, word in _WORDS.items():
        name = name.replace(sign, word)
    return re.sub(r"[\W_]+", "_", name).strip("_") or "unnamed"
