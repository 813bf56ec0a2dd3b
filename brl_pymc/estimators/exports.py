"""Writing a fitted model in other languages."""

from collections.abc import Sequence
from typing import Any

from ..networks.network import Network
from ..output.export import description, python, tables
from ..output.export.content import Content, NetworkContent, class_list_content
from ..validation.decisions import read_payoffs


class Exports:
    """The export methods. A model that is no classifier needs only its own `_export_content`."""

    target_: str

    def to_sql(
        self,
        table: str | Sequence[str],
        *,
        dialect: str = "standard",
        utilities: Any = None,
        costs: Any = None,
    ) -> str:
        """One SELECT that adds the prediction, and last the class probabilities, to a table.

        At a cell that SQL cannot read as the model does, the query fails and names the column.

        Parameters
        ----------
        table : str or sequence of str
            Such as "patients" or "ward.patients"; give a name with a dot in it as a list.
        dialect : str
            "standard" runs on SQLite, DuckDB and PostgreSQL. An engine's own dialect reads more
            forms of cells: "sqlite", "duckdb", "postgresql", "mysql", "sqlserver", "bigquery",
            "snowflake" or "spark".
        utilities, costs : DataFrame, dict or array, optional
            As for `decide`. They add the column ``action``.
        """
        from ..output.export.sql import to_sql  # SQLGlot is slow to import

        return to_sql(self._scoring_content(utilities, costs), table, dialect)

    def to_python(self, *, utilities: Any = None, costs: Any = None) -> str:
        """Source of ``predict_proba(row)`` and ``predict(row)``, on the standard library alone.

        With `utilities` or `costs`, as for `decide`, it also has ``decide(row)``.
        """
        return python.to_python(self._scoring_content(utilities, costs))

    def to_json(self, *, utilities: Any = None, costs: Any = None) -> str:
        """The rules, or the nodes and their tables, for another program to read.

        With `utilities` or `costs`, as for `decide`, it also gives the actions.
        """
        return description.to_json(self._scoring_content(utilities, costs), self.target_)

    def to_markdown(self, *, utilities: Any = None, costs: Any = None) -> str:
        """The printed list, or a network's probabilities, as a Markdown table.

        With `utilities` or `costs`, as for `decide`, it also gives the actions.
        """
        return tables.to_markdown(self._printed_content(utilities, costs))

    def to_latex(self, *, utilities: Any = None, costs: Any = None) -> str:
        """The printed list, or a network's probabilities, as a LaTeX tabular.

        With `utilities` or `costs`, as for `decide`, it also gives the actions.
        """
        return tables.to_latex(self._printed_content(utilities, costs))

    def _export_content(self: Any, utilities: Any, costs: Any) -> Content:
        model, decides = self.structure_, utilities is not None or costs is not None
        payoffs = read_payoffs(self.classes_, utilities, costs) if decides else None
        if isinstance(model, Network):
            return NetworkContent(model, self.classes_.tolist(), payoffs)
        return class_list_content(model, payoffs, self.convergence_)

    def _scoring_content(self: Any, utilities: Any, costs: Any) -> Content:
        if not (isinstance(self.structure_, Network) or self.predicts_by_list):
            raise ValueError(
                "An export holds the printed list, so it would not predict as this model does; "
                "set predict_with='list' first."
            )
        return self._export_content(utilities, costs)

    def _printed_content(self, utilities: Any, costs: Any) -> Content:
        """A bare table of the list claims nothing about `predict`, but actions do."""
        if utilities is None and costs is None:
            return self._export_content(None, None)
        return self._scoring_content(utilities, costs)
