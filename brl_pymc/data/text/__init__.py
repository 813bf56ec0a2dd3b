"""Columns of text as numbers, dates and categories, whether they come from a file or a frame."""
