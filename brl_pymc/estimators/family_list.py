"""What the rule lists for numbers, counts and censored times share."""

from typing import Any

import numpy as np
import pandas as pd

from ..data.labels import Design
from ..data.responses import Response
from ..data.table import Table
from ..families import Family
from ..output.export.content import ListContent
from ..posterior.draws import Posterior
from ..posterior.family_draws import FamilyDraws
from ..posterior.printed.cells import Rows
from ..posterior.printed.editing import known_bits
from ..rules.capture import first_match
from .base import TableModel
from .list_model import ListModel
from .printed_list import ListMixin


class FamilyListModel(ListModel, ListMixin, TableModel):
    """A rule list for an outcome that has no classes."""

    def length_curve(self, X: Any = None, y: Any = None) -> pd.DataFrame:
        """The scores of the best list of each length, with no new sampling.

        Parameters
        ----------
        X, y : optional
            Held-out rows to score on; counts and their exposures go in `y` as two columns. Without
            them the scores are those of the training rows, which is on the hopeful side.
        """
        if (X is None) != (y is None):
            raise ValueError("Give both X and y to score on held-out rows, or neither.")
        finder, scores = self._finder(), []
        for rules, _ in finder.of_each_length():
            if X is None:
                width = finder.posterior.training.bits.shape[1]
                rows = finder.training_rows(known_bits(rules.rules, finder.known, width))
            else:
                bits, n_rows = rules.antecedents.bits_and_length(self._read_rows(X, rules.columns))
                rows = Rows(bits, bits[:0], *self._outcomes(n_rows, y, None))
            positions = first_match(rows.bits, range(len(rules)), len(rows.weights))
            scores.append(self._scores(rules, positions, rows))
        return pd.DataFrame(scores).rename_axis("rules")

    def _response(self, y: Any, sample_weight: Any = None) -> Response:
        """A raw target, checked."""
        raise NotImplementedError

    def _learn(self, table: Table, response: Response) -> tuple[Table, Response, Family]:
        """The rows to fit, and the family on their scale."""
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any, **given: Any) -> None:
        deadline = self._begin_fit()
        response = self._response(y, sample_weight, **given)
        exclude = () if self.exclude is None else self.exclude
        table, labels = self._read_training(X, response, response.weights, groups, exclude=exclude)
        table, response, family = self._learn(table, labels)  # type: ignore[arg-type]
        self.second_column_ = response.second_column
        self._check_list_settings(table)
        self._fit_list(self._sample(table, response, deadline, family=family))

    def _read_draws(self, posterior: Posterior) -> None:
        self.antecedents_, self.prior_ = posterior.antecedents, posterior.prior
        self._draws = FamilyDraws.of(posterior)
        self._ensemble = self._draws.means()

    def _saved_draws(self, include_rows: bool) -> Any:
        draws = super()._saved_draws(include_rows)
        return draws if include_rows else self._draws.store_in(draws)

    def _fitted_state(self) -> dict[str, Any]:
        return super()._fitted_state() | {"second_column": self.second_column_}

    def _restore(self, state: dict[str, Any], idata: Any) -> None:
        super()._restore(state, idata)
        self.second_column_ = state["second_column"]

    def _outcomes(self, n_rows: int, y: Any, sample_weight: Any) -> tuple[Any, ...]:
        response = self._response(y, sample_weight)
        if len(response) != n_rows:
            raise ValueError(f"X has {n_rows:,} rows, but y has {len(response):,}.")
        response = response.weighed(Design(weight_type=self.weighting_.weight_type))
        return response.values, response.weights, response.row_counts

    def _rows(self, X: Any) -> Table:
        return self._read_rows(X, self.input_columns_)

    def _export_content(self, utilities: Any, costs: Any) -> ListContent:
        if utilities is not None or costs is not None:
            raise ValueError("utilities and costs are given by class, so they need a classifier.")
        rules: Any = self.structure_
        outputs = {name: values.tolist() for name, values in self._outputs().items()}
        details = {"rows": rules.rows, **rules.details()}
        details = {name: values.tolist() for name, values in details.items()}
        return ListContent(rules, outputs, self.convergence_, details)

    def _outputs(self) -> dict[str, np.ndarray]:
        """What an export says of the rows of each rule, beginning with the prediction."""
        raise NotImplementedError
