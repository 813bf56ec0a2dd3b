"""CSV and TSV files as batches of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from .decoding import BLOCK_BYTES, TextBlocks
from .header import SAMPLE_ROWS, find_names
from .source import FileOptions, Source

_HEAD = re.compile(rf"(?:[^\n]*\n){{0,{SAMPLE_ROWS}}}")
_SEPARATORS = "\t;|,"  # a comma stands within cells too, so it loses a tie
_QUOTED = r'(?<![^,;|\t\n ])"[^"]*(?:""[^"]*)*"'
_DECIMAL_COMMA = re.compile(r"(?<![^;|\t])[^,;|\t]*\d,\d[^,;|\t]*(?![^;|\t])")


def open_delimited(stream: IO[bytes], options: FileOptions, needed: Collection[str]) -> Source:
    """Find the encoding, the separator and the header of a text file."""
    text = TextBlocks(stream, options.encoding)
    blocks = _whole_rows(text)
    start = next(blocks, "").removeprefix("\ufeff")
    layout = _find_layout(start, options, needed)

    def batches(names: list[str]) -> Iterator[pa.Table]:
        line: Any = layout.header_lines
        for block in chain([start.split("\n", line)[-1]], blocks):
            if block and not block.isspace():
                widen = len(names) < len(layout.names) and layout.may_have_empty_rows(block)
                yield layout.parse(block, layout.names if widen else names, line)
            line += np.count_nonzero(np.frombuffer(block.encode(), np.uint8) == ord("\n"))

    def describe() -> str:
        encoding = (text.encoding or "ascii").replace("_", "-")
        names = "no names" if options.header is False else f"names on line {layout.header_lines}"
        return f"{encoding} text, separator {layout.separator!r}, {names}"

    return Source(layout.names, batches, describe, layout.separator, is_sheet=True)


@dataclass(frozen=True)
class _Layout:
    separator: str
    names: list[str]
    header_lines: int
    spaced: bool

    def may_have_empty_rows(self, block: str) -> bool:
        marks = self.separator * (len(self.names) - 1)
        return block.startswith(marks) or f"\n{marks}" in block

    def parse(self, block: str, wanted: list[str], lines_before: int) -> pa.Table:
        if self.spaced:  # a quote counts only straight after the separator
            block = block.replace(f'{self.separator} "', f'{self.separator}"')
        self._check_quotes(block, lines_before)
        try:
            return self._parse_even(block, wanted)
        except pa.ArrowInvalid:
            return self._parse_even(self._evened(block, lines_before), wanted)

    def _parse_even(self, block: str, wanted: list[str]) -> pa.Table:
        data = block.encode()
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=self.names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values='"' in block,
                ignore_empty_lines=len(self.names) > 1,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.large_string()),
                include_columns=wanted,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _evened(self, block: str, lines_before: int) -> str:
        """The block without blank lines and spare separators; other uneven rows are refused."""
        width, even = len(self.names), io.StringIO("\n")
        reader, writer = _rows(block, self.separator), csv.writer(even, delimiter=self.separator)
        for row in reader:
            if len(row) >= width and not "".join(row[width:]).strip():
                writer.writerow(row[:width])
            elif "".join(row).strip():
                raise ValueError(
                    f"Line {lines_before + reader.line_num:,} has {len(row)} cells, but the "
                    f"header has {width}: {self.separator.join(row)[:60]!r}. Mend or remove it."
                )
        return even.getvalue()

    def _check_quotes(self, block: str, lines_before: int) -> None:
        """A quote that is never closed would swallow the rows below it."""
        if '"' not in block:
            return
        separator = re.escape(self.separator)
        cell = rf'(?:"[^"]*(?:""[^"]*)*" *|[^"{separator}\n][^{separator}\n]*|)'
        whole = f"^(?:{cell}[{separator}\n])*$"
        if not pa.compute.match_substring_regex(pa.scalar(block), whole).as_py():
            good = re.match(f"(?:{cell}[{separator}\n])*+", block)
            line = lines_before + block.count("\n", 0, good.end() if good else 0) + 1
            raise ValueError(f"Line {line:,} has a quote that does not close at the cell's end.")


def _whole_rows(blocks: Iterable[str]) -> Iterator[str]:
    """The same text, cut only at line ends outside quotes."""
    rest = ""
    for block in blocks:
        text = rest + block
        cut = text.rfind("\n") + 1 if len(text) > BLOCK_BYTES // 4 else 0
        if not cut and len(text) > 4 * BLOCK_BYTES:
            raise ValueError("The file has a line of many megabytes, so it is not a table.")
        if '"' in text and text.count('"', 0, cut) % 2:
            cut = _before_open_quote(text, cut)
        if cut:
            yield text[:cut]
        rest = text[cut:]
    if rest:
        yield rest.removesuffix("\n") + "\n"


def _before_open_quote(text: str, end: int) -> int:
    """The start of the last row if it is still open; a stray quote further up is not."""
    cut, quotes = end, 0
    for _ in range(SAMPLE_ROWS):
        start = text.rfind("\n", 0, max(cut - 1, 0)) + 1
        cut, quotes = start, quotes + text.count('"', start, cut)
        if quotes % 2:
            return cut
    return end


def _find_layout(start: str, options: FileOptions, needed: Collection[str]) -> _Layout:
    separator = options.separator
    if separator is not None and (len(separator) != 1 or not separator.isascii()):
        raise ValueError(f"The separator must be one ASCII character, not {separator!r}.")
    head = start[: _HEAD.match(start).end()]  # type: ignore[union-attr]
    head = start if head.count('"') % 2 else head
    separator = separator or _find_separator(head)
    reader = _rows(head, separator)
    sample = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    names, n_above = find_names([row for row, _ in sample], options.header, needed)
    lines = sample[n_above - 1][1] if n_above else 0
    spaced = separator != " " and f"{separator} " in head.split("\n", lines + 1)[max(lines - 1, 0)]
    return _Layout(separator, names, lines, spaced)


def _rows(text: str, separator: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _find_separator(start: str) -> str:
    """The mark that cuts most of the first lines alike, leaving out quotes and decimal commas."""
    unquoted = re.sub(_QUOTED, "x", start) if '"' in start else start
    may_be_decimal = any(mark in unquoted for mark in ";|\t")
    lines = [
        _DECIMAL_COMMA.sub("x", line) if may_be_decimal and re.search("[;|\t]", line) else line
        for line in unquoted.split("\n")
    ]

    def evenness(mark: str) -> tuple[int, int]:
        cuts = Counter(line.count(mark) for line in lines if mark in line)
        return max((n_lines, n_cuts) for n_cuts, n_lines in cuts.items())

    found = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    # Words have spaces too, so those must cut every line alike, and nothing else the first.
    by_space = [line.split() for line in lines if line.strip()]
    is_even = len(by_space) > 1 and len(set(map(len, by_space))) == 1 and len(by_space[0]) > 1
    is_phrase = is_even and len(by_space[0]) == 2 and not re.search(r'[0-9"]', start)
    if is_even and not is_phrase and set(found) <= {","} and "," not in "".join(by_space[0]):
        return " "
    return max(found, key=evenness, default=",")
