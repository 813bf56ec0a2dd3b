"""One self-contained HTML page about a fitted model."""

from .page import Report, write_report

__all__ = ["Report", "write_report"]
