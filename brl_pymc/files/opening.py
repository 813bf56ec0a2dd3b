"""Opening a file by what its first bytes say that it is."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..data.cells import quoted
from .delimited import open_delimited
from .source import FileOptions, Source
from .statistical import open_statistical
from .typed import open_feather, open_parquet
from .workbook import open_workbook

type FilePath = str | os.PathLike[str]

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY|\x17rE)",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK\x03\x04",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "feather": rb"ARROW1|FEA1",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sav": rb"\$FL[23]",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_DECOMPRESSORS: dict[str, Any] = {"gzip": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


@contextmanager
def open_source(path: FilePath, options: FileOptions, needed: Collection[str]) -> Iterator[Source]:
    """The table in a file, which should have the columns `needed`."""
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        kind = _kind(stream)
        packed = kind == "zip" or kind in _DECOMPRESSORS
        try:
            if packed:
                stream, kind = _unpacked(stream, kind, stack)
            yield _open(stream, kind, options, needed)
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if not packed or getattr(error, "errno", None):
                raise
            raise ValueError("The compressed or Excel file is damaged or cut short.") from None


def _kind(stream: Any) -> str:
    start = stream.peek(32)[:32]
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, start)), "text")


def _unpacked(stream: Any, kind: str, stack: ExitStack) -> tuple[Any, str]:
    if kind != "zip":
        inner = stack.enter_context(_DECOMPRESSORS[kind](stream))
    else:
        stream = stream if stream.seekable() else io.BytesIO(stream.read())
        try:
            archive = zipfile.ZipFile(stream)
            if _WORKBOOK_PARTS & set(archive.namelist()):
                stream.seek(0)
                return stream, "workbook"
            names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
            if len(names) != 1:
                raise ValueError(f"The archive holds {quoted(names)}; unpack it and name one file.")
            inner = stack.enter_context(archive.open(names[0]))
        except (RuntimeError, OSError) as error:  # a password, or an unknown method
            raise ValueError(f"The archive cannot be unpacked: {error}") from None
    kind = _kind(inner)
    if kind in _DECOMPRESSORS:
        raise ValueError("The file is compressed twice; unpack it first.")
    return (inner if kind == "text" else io.BytesIO(inner.read())), kind


def _open(stream: Any, kind: str, options: FileOptions, needed: Collection[str]) -> Source:
    if kind == "text":
        return open_delimited(stream, options, needed)
    stream = stream if stream.seekable() else io.BytesIO(stream.read())
    if kind in ("workbook", "zip"):
        return open_workbook(stream, options, needed)
    if kind in ("parquet", "feather"):
        return open_parquet(stream) if kind == "parquet" else open_feather(stream)
    return open_statistical(stream, kind, options.encoding)
