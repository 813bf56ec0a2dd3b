"""Levels that are text, in SQL.

The model ignores letter case and spacing. SQL has LOWER and TRIM, which cover the usual
respellings; at a cell that might be a level in some rarer spelling, the query stops.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, reduce

from sqlglot import exp

from ....data.cells import as_days, as_number, plain
from ....data.notation import fold
from ..comparisons import Comparison
from .reader import Reader
from .syntax import Sql, all_of, among, any_of, call, case, is_null, line, negated, number, string

_SQUEEZED = dict.fromkeys(" \t\n\r\u00a0\u2009\u202f\u3000", "") | {"\u2019": "'"}


class Levels(Reader):
    """A category or an ordered column of text."""

    def holds(self, comparison: Comparison) -> Sql:
        operator, fill = comparison.operator, self.column.typical
        if operator.endswith("missing"):
            gap = self._is_gap() if fill is None else any_of([])
            return gap if operator == "is missing" else negated(gap)
        listed = self._is_one_of(map(str, comparison.values))
        if operator == "in":
            return any_of([listed, self._is_gap()]) if fill in comparison.values else listed
        if fill is None or fill in comparison.values:
            return negated(any_of([listed, self._is_gap()]))
        return any_of([is_null(self.cell), negated(listed)])

    def state(self, comparisons: Sequence[Comparison]) -> Sql:
        if self._exact_levels or self.column.typical is not None:
            return super().state(comparisons)
        keys = [self._keys(map(str, comparison.values)) for comparison in comparisons]
        pairs = ((key, number(state)) for state, of_state in enumerate(keys) for key in of_state)
        return case(pairs, of=self.lowered)

    def readable(self) -> Sql:
        known = [self._is_one_of(self._levels), self._is_gap(), negated(self._may_be_known())]
        return all_of([*self.sound(self.dialect.sound_text), any_of(known)])

    @cached_property
    def _levels(self) -> list[str]:
        return list(map(str, self.column.levels))

    @cached_property
    def _exact_levels(self) -> set[str]:
        """Levels that LOWER and TRIM might confuse with each other, or with a gap."""
        times = Counter(map(_bare, [*self._levels, *self._gap_words]))
        return {level for level in self._levels if times[_bare(level)] > 1}

    @cached_property
    def _gap_words(self) -> set[str]:
        """Those that some level spells are not here, so a respelling of them stops the query."""
        codes = (form for code in self.column.notation.missing_numbers for form in _numerals(code))
        return {*self.column.missing_words, *codes} - {level.strip() for level in self._levels}

    def _is_gap(self) -> Sql:
        return any_of([is_null(self.cell), self.spelt(self.trimmed, self._gap_words)])

    def _is_one_of(self, levels: Iterable[str]) -> Sql:
        levels, tests = list(levels), []
        if keys := self._keys(level for level in levels if level not in self._exact_levels):
            tests.append(among(self.lowered, keys))
        if exact := [level for level in levels if level in self._exact_levels]:
            tests.append(
                among(self._exact(self.text), [self._exact(self._string(e)) for e in exact])
            )
        return any_of(tests)

    def _exact(self, text: Sql) -> Sql:
        """Text in which neither a column's collation nor padding hides a difference."""
        if self.dialect.pads or self.dialect.name == "standard":
            return exp.DPipe(this=text, expression=self._string("|"))
        return text

    def _keys(self, levels: Iterable[str]) -> list[Sql]:
        """What LOWER and TRIM make of some levels' spellings."""
        spellings = (s for level in levels for s in _spellings(level) if fold(s) == fold(level))
        return self._lowered(spelling.strip(" ") for spelling in spellings)

    def _lowered(self, texts: Iterable[str]) -> list[Sql]:
        """Engines differ outside ASCII, so there each lowers the constant for itself."""
        distinct = dict.fromkeys(t.lower() if _is_simple(t) else t for t in texts)
        return [
            self._string(t) if _is_simple(t) else call("LOWER", call("TRIM", self._string(t)))
            for t in distinct
        ]

    def _may_be_known(self) -> Sql:
        """Whether the model might see a level or a gap in a cell that is spelt like neither."""
        squeezed = reduce(
            lambda text, pair: call("REPLACE", text, *map(self._string, pair)),
            _SQUEEZED.items(),
            self.lowered,
        )
        words = [*(s for level in self._levels for s in _lookalikes(level)), *self._gap_words]
        tests = [among(squeezed, self._lowered(sorted(map(_squeezed, words))))]
        if self.dialect.ascii_case:
            tests += [self._has_letters_of(w) for w in self._levels if _has_rare_case(w)]
        return line(any_of(tests), self.dialect)

    def _has_letters_of(self, level: str) -> Sql:
        """Whether a cell could be a level in a mix of cases that LOWER does not undo."""
        letters = "".join(sorted({*level.lower(), *level.upper(), *_SQUEEZED}))
        rest = call("LTRIM", self.text, self._string(letters))
        size = call("LENGTH", call("REPLACE", self.text, self._string(" "), self._string("")))
        same_size = exp.EQ(this=size, expression=number(len(_squeezed(level))))
        rare = next(filter(_has_rare_case, level))
        has_rare = any_of([self.has(rare.lower()), self.has(rare.upper())])
        return all_of([among(rest, [self._string("")]), same_size, has_rare])

    def _string(self, text: str) -> Sql:
        return string(text, self.dialect)


def _spellings(level: str) -> list[str]:
    folded = fold(level)
    cased = [folded.upper(), folded.title(), folded.capitalize()] if _has_rare_case(level) else []
    return [level, folded, *cased]


def _lookalikes(level: str) -> list[str]:
    """A level's spellings, and the text of a number or moment that the model takes for it."""
    forms = [form for s in _spellings(level) for form in (s, unicodedata.normalize("NFD", s))]
    if (value := as_number(level)) is not None and value == value:
        forms += _numerals(value)
    return [*forms, f"{level} 00:00:00"] if as_days(level) is not None else forms


def _numerals(value: float) -> list[str]:
    return [str(plain(value)), f"{plain(value)}.0"] if value % 1 == 0 else [str(value)]


def _squeezed(text: str) -> str:
    return text.translate(str.maketrans(_SQUEEZED))


def _bare(text: str) -> str:
    """Text without the differences that some engine's LOWER or TRIM removes."""
    return fold(text.replace("\u0130", "i")).replace("\u03c2", "\u03c3")


def _is_simple(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _has_rare_case(text: str) -> bool:
    return any(not letter.isascii() and letter.lower() != letter.upper() for letter in text)
