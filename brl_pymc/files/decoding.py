"""Bytes as text, a block at a time."""

import codecs
import io
import re
import warnings
from collections.abc import Iterator
from typing import IO

import charset_normalizer

from ..data.cells import quoted

BLOCK_BYTES = 2 << 20

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_WESTERN = "cp1252"
_OTHER_SCRIPT = re.compile(
    rb'[,;\t\n"][\x81-\x9f\xa1-\xff]{2}(?![a-z]{2})'
)  # no Western cell starts so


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
    """Unicode, or Excel's Western default. No detector can tell the older encodings apart."""
    is_wide = b"\0" in block
    block = block[: len(block) // 4 * 4] if is_wide else block
    candidates = _WIDE if is_wide else ["utf_8", _WESTERN]
    matches = charset_normalizer.from_bytes(block, cp_isolation=candidates, threshold=99)
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    best = matches.best()
    if is_wide and (best is None or "\n" not in str(best)):
        raise ValueError(
            "The file has NUL or other bytes that are not text, and is of no format that can be "
            "read; if it is text, name its --encoding."
        )
    if best is None or (not is_wide and _OTHER_SCRIPT.search(block)):
        raise ValueError(
            f"The file is not UTF-8; name its encoding, such as --encoding {_WESTERN} for Western "
            "European text, cp1251 for Cyrillic, gb18030 or big5 for Chinese, cp932 for Japanese "
            "or cp949 for Korean."
        )
    if not is_wide:
        warnings.warn(
            f"The file is not UTF-8, and was taken for {_WESTERN}, in which it has "
            f"{_accented(str(best))}. If that is misspelt, name its encoding, such as --encoding "
            "cp1250 for Central European text.",
            stacklevel=1,
        )
    return best.encoding


def _accented(text: str) -> str:
    words = re.findall(r"[A-Za-z]{0,12}[^\x00-\x7f]\w{0,12}", text[:200_000])
    return quoted(list(dict.fromkeys(words))[:4]) if words else "letters beyond ASCII"
