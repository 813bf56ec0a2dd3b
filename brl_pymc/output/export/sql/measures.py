"""Numbers and dates in SQL."""

import datetime as dt
import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

from sqlglot import exp

from ....data.cells import NO_NUMBER, TRUTH
from ..comparisons import Comparison, float32_twin, missing_values, raw_fill
from .reader import Reader
from .syntax import (
    Sql,
    all_of,
    among,
    any_of,
    call,
    case,
    is_null,
    line,
    negated,
    number,
    string,
    template,
)


class _Measure(Reader):
    """A column whose cells are cast to a type that has an order."""

    @abstractmethod
    def _cast(self) -> Sql:
        """The cell in that type; NULL if it is not of it."""

    @abstractmethod
    def _is_sound(self) -> list[Sql]:
        """What must hold for a cast that is not NULL to be right."""

    @abstractmethod
    def _constant(self, value: Any) -> Sql:
        """A raw value in that type."""

    @abstractmethod
    def _above(self, cut: Any) -> Sql:
        """Whether the value exceeds a cut."""

    @abstractmethod
    def _among(self, value: Sql, options: Any) -> Sql:
        """Whether a value is one of some raw values."""

    @cached_property
    def value(self) -> Sql:
        """The cell as the model's conditions see it."""
        value = self._cast()
        if codes := missing_values(self.column):
            value = case([(negated(self._among(value, codes)), value)])
        if (fill := raw_fill(self.column)) is not None:
            value = call("COALESCE", value, self._constant(fill))
        return line(value, self.dialect)

    def holds(self, comparison: Comparison) -> Sql:
        operator = comparison.operator
        if operator in (">", "<="):
            test = self._above(comparison.values[0])
            if operator == "<=" and isinstance(test, exp.GT):
                return exp.LTE(**test.args)
        elif operator in ("in", "not in"):
            test = self._among(self.value, comparison.values)
        else:
            test = is_null(self.value)
        return negated(test) if operator in ("<=", "not in", "is not missing") else test

    def readable(self) -> Sql:
        if self.column.levels:
            gaps = [self.spelt(self.trimmed, self.column.missing_words)]
        else:
            gaps = [self.spelt(self.lowered, NO_NUMBER)]
            gaps += [self.spelt(self.trimmed, own) for own in [self.column.notation.missing] if own]
        gap = all_of([is_null(self._cast()), any_of(gaps)])
        return any_of([all_of([negated(is_null(self._cast())), *self._is_sound()]), gap])


class Numbers(_Measure):
    """Numbers, booleans, durations, and levels that are numbers."""

    def _cast(self) -> Sql:
        column, dialect = self.column, self.dialect
        if any(isinstance(level, int) and abs(level) >= 2**53 for level in column.levels):
            raise ValueError(
                f"The codes in {column.name!r} have too many digits for SQL to tell apart as "
                "numbers; make them text and fit again."
            )
        if column.duration and not dialect.days:
            raise ValueError(
                f"Column {column.name!r} holds durations, whose unit {dialect.name} SQL cannot "
                "know. Export with the dialect duckdb or postgresql, which read intervals, or "
                "make the column a number of days and fit again."
            )
        if column.boolean:
            words = [*TRUTH.items(), ("1", 1), ("0", 0), ("1.0", 1), ("0.0", 0)]
            return case([(string(w, dialect), number(n)) for w, n in words], of=self.lowered)
        return self.apply(dialect.days if column.duration else dialect.number)

    def _is_sound(self) -> list[Sql]:
        if self.column.boolean or self.column.duration:
            return []
        tests = self.sound(self.dialect.sound_number)
        if self.column.notation.decimal == ",":  # as text, 1.234 is then over a thousand
            tests.append(negated(all_of([self.apply(self.dialect.is_text), self.has(".")])))
        return tests

    def _constant(self, value: float) -> Sql:
        return number(value)

    def _above(self, cut: float) -> Sql:
        above = exp.GT(this=self.value, expression=number(cut))
        # x >= 0.7 is held as x > the float just below 0.7.
        written = min(cut, math.nextafter(cut, math.inf), key=lambda value: len(repr(value)))
        twin = float32_twin(self.column, written)
        if twin is None or (twin > cut) == (written > cut):
            return above
        if twin > cut:
            return all_of([above, exp.NEQ(this=self.value, expression=number(twin))])
        return any_of([above, among(self.value, [number(twin)])])

    def _among(self, value: Sql, options: Any) -> Sql:
        twins = filter(None, (float32_twin(self.column, option) for option in options))
        return among(value, [number(option) for option in (*options, *twins)])


class Dates(_Measure):
    """Dates and moments, in UTC."""

    def _cast(self) -> Sql:
        moment, codes = self.apply(self.dialect.moment), self.column.notation.missing
        return case([(negated(self.spelt(self.trimmed, codes)), moment)]) if codes else moment

    def _is_sound(self) -> list[Sql]:
        tests = self.sound(self.dialect.sound_moment)
        if self.dialect.session_zone:
            days = "2020-01-01 00:00:00", "2020-07-01 00:00:00"  # with summer time and without
            in_utc = all_of(
                [among(self._moment(day), [self._moment(f"{day}+00:00")]) for day in days]
            )
            no_zone = self.apply("TRIM(REGEXP_REPLACE(SUBSTR({text}, 12), '[0-9:.]+', '')) = ''")
            tests.append(in_utc if self.column.zoned else any_of([in_utc, no_zone]))
        return tests

    def _constant(self, value: dt.datetime) -> Sql:
        zone = "" if self.dialect.session_zone else "+00:00"
        return self._moment(value.isoformat(" ", "microseconds") + zone)

    def _moment(self, text: str) -> Sql:
        return template(self.dialect.moment_constant, self.dialect, exp.Literal.string(text))

    def _above(self, cut: dt.datetime) -> Sql:
        above = exp.GT(this=self.value, expression=self._constant(cut))
        if not cut.microsecond:
            return above
        # Beside a column of whole seconds, DuckDB rounds the constant up to the next one.
        second = self._constant(cut.replace(microsecond=0) + dt.timedelta(seconds=1))
        is_whole = self.apply(f"{{text}} LIKE '{'_' * 19}'")
        return any_of([above, all_of([among(self.value, [second]), is_whole])])

    def _among(self, value: Sql, options: Any) -> Sql:
        """As ranges, since one moment has several spellings where dates are text."""

        def at(moment: dt.datetime) -> Sql:
            before = self._constant(moment - dt.timedelta(milliseconds=1))
            reached = [
                exp.GT(this=value, expression=before),
                among(value, [self._constant(moment)]),
            ]
            return all_of([exp.LTE(this=value, expression=self._constant(moment)), any_of(reached)])

        return any_of([at(moment) for moment in options])
