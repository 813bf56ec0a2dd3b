"""Bytes as text, a block at a time."""

import codecs
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from typing import IO

import charset_normalizer

from ..data.table import quoted

BLOCK_BYTES = 4 << 20

_WIDE = ["utf_16", "utf_16_le", "utf_16_be"]
_WESTERN = ["utf_8", "cp1252"]
_ANY_SCRIPT = [*_WESTERN, "gb18030", "big5", "cp932", "cp1251"]
_NOT_LATIN = re.compile(rb"(?<![a-z\x80-\xff])[\x80-\xff]{2}")  # accents seldom pair up at first


class TextBlocks:
    """The text of a stream, in blocks, with every line end a line feed.

    The encoding is settled by the first block that is not ASCII, however late it comes.
    """

    def __init__(self, stream: IO[bytes], encoding: str | None) -> None:
        self._stream = stream
        self.encoding = encoding

    def __iter__(self) -> Iterator[str]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        try:
            for text in self._decoded():
                yield newlines.decode(text)
        except UnicodeError:
            raise ValueError(
                f"The file is not all {self.encoding} text; name its encoding with --encoding."
            ) from None
        except (EOFError, zlib.error):
            raise ValueError("The compressed file is damaged or cut short.") from None
        except LookupError:
            raise ValueError(f"There is no encoding called {self.encoding!r}.") from None

    def _decoded(self) -> Iterator[str]:
        decoder = None
        while block := self._stream.read(BLOCK_BYTES) + self._stream.readline(BLOCK_BYTES):
            if self.encoding is None and (not block.isascii() or b"\0" in block):
                self.encoding = _find_encoding(block)
            if self.encoding and not decoder:
                decoder = codecs.getincrementaldecoder(self.encoding)()
            yield decoder.decode(block) if decoder else block.decode("ascii")
        if decoder:
            yield decoder.decode(b"", final=True)


def _find_encoding(block: bytes) -> str:
    sample, candidates = _evidence(block)
    matches = charset_normalizer.from_bytes(sample, cp_isolation=candidates, threshold=99)
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"  # other text is almost never valid UTF-8 by chance
    best = matches.best()
    if best is None or "\n" not in str(best):
        raise ValueError(
            "The file has NUL or other bytes that are not text, and is not Excel or Parquet; "
            "if it is text, name its --encoding."
        )
    if candidates != _WIDE:  # the same bytes can spell words in several of the older encodings
        words = [cell[:30] for cell in dict.fromkeys(str(best).split("\n"))]
        warnings.warn(
            f"The file is not UTF-8, and was taken for {best.encoding}, in which it has "
            f"{quoted(words, 4)}. If that is misspelt, name its encoding: --encoding cp1250 for "
            "Central European text, cp949 for Korean.",
            stacklevel=1,
        )
    return best.encoding


def _evidence(block: bytes) -> tuple[bytes, list[str]]:
    """The bytes that tell the encoding, which digits would drown, and the likely encodings."""
    if b"\0" in block:
        return block[: min(len(block) // 2 * 2, 1 << 20)], _WIDE
    distinct = dict.fromkeys(re.split(b"[,;\t\r\n]", block))
    cells = [cell for cell in distinct if not cell.isascii()][:500]
    is_latin = 4 * sum(bool(_NOT_LATIN.search(cell)) for cell in cells) < len(cells)
    return b"\n".join(cells * 4), _WESTERN if is_latin else _ANY_SCRIPT
