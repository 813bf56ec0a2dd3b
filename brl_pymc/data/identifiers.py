"""Telling the columns that name people, which no model may repeat, from those that group them."""

import re

import numpy as np

from .columns import Column
from .summary import COMMON

_TINY = 50  # rows; in a textbook's table every level is rare
_FEW_LEVELS = 10
_MANY_LEVELS = 30
_GROUP_ROWS = 20  # one person seldom has so many rows
_GROUP_SHARE = 1 / 60  # so that the states of a country are groups, even in a small table
_MOST = 0.75
_SAMPLE = 200

_PERSON = (
    "patient|pat|pt|subject|subj|person|participant|respondent|customer|cust|client|member|user"
    "|employee|student|pupil|applicant|borrower|account|passenger|individual"
)
_NUMBER = "id|identifier|no|nr|num|number|code|key"
_NUMBERED = re.compile(
    f"(?:{_PERSON}|emp|record|row|phone|passport|nhs)(?:{_NUMBER})|patient|subject|participant"
    "|(?:p|u|uu|gu|usubj)?id|mrn|ssn"
)
_NAMED = re.compile(
    f"(?:{_PERSON}|first|last|full|sur|given|family)?(?:name)?|{_NUMBERED.pattern}"
    "|(?:e?mail|home|street|ip)?(?:address)?|(?:tele|cell)?phone|mobile|iban"
)
_PERSONAL_VALUE = re.compile(
    r"(?i)\S+@\S+\.\w+"  # e-mail
    r"|(?:\+\d{1,3}[ -]?)?\(?\d{3}\)?[ .-]\d{2,4}[ .-]\d{4}|\+[\d ()-]{8,}"  # telephone, SSN
    r"|[\da-f-]{24,}"  # UUID, hash
    rf"|(?:{_PERSON}|id|mrn)[ _#-]*\d+|p-?\d{{3,}}"
)
_FULL_NAME = re.compile(r"\w[\w'.-]*(?:,? \w[\w'.-]*){1,3}")


def head_counts(weights: np.ndarray) -> np.ndarray:
    """How many people each row stands for: its weight if all weights are counts, else one."""
    return np.ones(len(weights)) if (weights % 1).any() else weights


def fewest_rows_to_name(n_rows: float) -> int:
    """How many rows a level needs before a model may print or keep it."""
    return 1 if n_rows < _TINY else COMMON


def why_personal(
    column: Column,
    values: np.ndarray,
    weights: np.ndarray | None = None,
    classes: np.ndarray | None = None,
) -> str | None:
    """ "an identifier" or "free text" if the column is one, given its encoded training rows."""
    name = re.sub(r"[\W_]", "", column.name.lower())
    if column.kind == "number":
        return "an identifier" if _numbers_people(column.name, name, values) else None
    if column.kind == "date" or len(column.levels) < COMMON:
        return None
    present = values >= 0
    codes = values[present].astype(np.intp)
    rows = np.bincount(codes, minlength=len(column.levels))
    heads = rows if weights is None else np.bincount(codes, head_counts(weights)[present])
    heads = heads[heads > 0]
    step = len(column.levels) // _SAMPLE + 1
    texts = [str(level).strip() for level in column.levels[::step]]
    wordy = np.median([len(text.split()) for text in texts]) >= 5
    if _share(_PERSONAL_VALUE, texts) > 0.5 and (len(heads) > _FEW_LEVELS or "@" in texts[-1]):
        return "an identifier"
    if len(heads) > _FEW_LEVELS and name and _NAMED.fullmatch(name):
        return "an identifier" if name != "subject" or _has_digits(texts) else None
    if column.kind == "ordered":
        return None
    scattered = _is_scattered(rows[rows > 0], heads)
    if len(heads) > _MANY_LEVELS and np.median(heads) < _GROUP_ROWS:
        named = _share(_FULL_NAME, [t for t in texts if t.istitle()], len(texts)) > _MOST
        one_class_each = classes is not None and _is_constant_within(codes, classes[present])
        scattered = scattered or wordy or named or one_class_each
    return ("free text" if wordy else "an identifier") if scattered else None


def _numbers_people(name: str, bare_name: str, values: np.ndarray) -> bool:
    """Only its name tells a column of case numbers from one of counts."""
    is_personal = _NUMBERED.fullmatch(bare_name)
    if not is_personal and not re.search(r"[\W_](?i:id)$|[a-z]I[dD]$", name):
        return False
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= _FEW_LEVELS or not np.array_equal(distinct, np.floor(distinct)):
        return False
    return bool(is_personal) or len(distinct) > _MOST * len(values)


def _is_scattered(rows: np.ndarray, heads: np.ndarray) -> bool:
    """Whether most rows are in levels too small to be groups."""
    singles = rows if len(rows) > _MANY_LEVELS else heads
    if np.count_nonzero(singles == 1) > _MOST * singles.sum():
        return True
    least = np.clip(_GROUP_SHARE * heads.sum(), COMMON, _GROUP_ROWS)
    return len(heads) > _FEW_LEVELS and bool(heads[heads < least].sum() > _MOST * heads.sum())


def _is_constant_within(codes: np.ndarray, classes: np.ndarray) -> bool:
    """Whether each level has one class, as each patient with several visits has."""
    of_level = np.empty(codes.max() + 1, classes.dtype)
    of_level[codes] = classes
    return bool((of_level[codes] == classes).all() and len(np.unique(of_level[codes])) > 1)


def _share(pattern: re.Pattern[str], texts: list[str], total: int | None = None) -> float:
    return sum(len(t) < 100 and bool(pattern.fullmatch(t)) for t in texts) / (total or len(texts))


def _has_digits(texts: list[str]) -> bool:
    return any(re.search(r"\d", text) for text in texts)
