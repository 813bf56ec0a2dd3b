"""What every kind of file has in common."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

BATCH_CELLS = 1_000_000


@dataclass(frozen=True)
class FileOptions:
    """The user's word on a file; whatever is left unset is found out. See ``read_table``."""

    types: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    missing: Collection[str] = ()
    decimal: str | None = None
    day_first: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        for name, kind in self.types.items():
            if isinstance(kind, str) and kind not in ("number", "date", "category"):
                raise ValueError(
                    f"The type of {name!r} must be number, date, category or a list of levels, "
                    f"not {kind!r}."
                )


@dataclass(frozen=True)
class Source:
    """An open file whose header has been found.

    ``batches(names)`` yields those columns a few rows at a time. ``describe()`` says how the
    file was read so far.
    """

    names: list[str]
    batches: Callable[[list[str]], Iterator[pa.Table]]
    describe: Callable[[], str]
    separator: str | None = None
