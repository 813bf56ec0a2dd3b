"""Tables in files, as people save them."""

from .reading import read_table
from .source import FileOptions

__all__ = ["FileOptions", "read_table"]
