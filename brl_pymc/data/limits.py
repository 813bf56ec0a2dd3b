"""The stated limits. Past one, the job is refused before memory runs out."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000  # 4 GB once encoded
MAX_FILE_BYTES = 4_000_000_000  # of a training file once read: its text, and 8 for each cell
MAX_CLASSES = 100
MAX_ANTECEDENTS = 100_000
MAX_CONDITIONS = 32_767  # that the default model joins
MAX_POOL_BITS = 32_000_000_000  # rows x antecedents; 4 GB as bitsets


def check_table_size(n_rows: int, n_columns: int) -> None:
    """Refuse a training table that is past a limit."""
    _check(n_rows, MAX_ROWS, "rows", "fit on a sample")
    _check(n_columns, MAX_COLUMNS, "columns", "leave some out")
    _check(n_rows * n_columns, MAX_CELLS, "cells", "fit on a sample or leave columns out")


def check_file_size(n_bytes: int) -> None:
    """Refuse a training file that takes more memory than the limit."""
    _check(n_bytes, MAX_FILE_BYTES, "bytes in memory", "fit on a sample or leave columns out")


def check_pool_size(n_antecedents: int, n_rows: int) -> None:
    """Refuse a pool of antecedents that is past a limit."""
    remedy = "use a smaller pool"
    _check(n_antecedents, MAX_ANTECEDENTS, "antecedents", remedy)
    _check(n_antecedents * n_rows, MAX_POOL_BITS, "pairs of row and antecedent", remedy)


def check_condition_count(n_conditions: int) -> None:
    """Refuse more conditions than a rule's code has room for."""
    _check(n_conditions, MAX_CONDITIONS, "conditions", "leave columns out")


def _check(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise ValueError(f"{count:,} {what} are more than the limit of {limit:,}; {remedy}.")
