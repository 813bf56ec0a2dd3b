"""What the outcomes without classes share."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.labels import Design
from ..data.responses import Response
from ..data.weights import Sampling, Weighting, read_sampling
from .outcome import Outcome


@dataclass(frozen=True, eq=False)
class ResponseOutcome(Outcome):
    """A number, a count or a time for each row."""

    response: Response

    def __len__(self) -> int:
        return len(self.response)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, response=self.response.take(rows))

    def sampling(self, weights: np.ndarray, groups: Any, weight_type: str) -> Sampling:
        return read_sampling(weights, groups, weight_type)

    def weighting(self, sampling: Sampling) -> tuple[np.ndarray, Weighting]:
        return self.response.evidence(sampling)

    def as_evidence(self, sampling: Sampling) -> Response:
        design = Design(sampling.groups, sampling.weight_type)
        return replace(self.response, weights=sampling.weights).weighed(design)

    def fit_arguments(self) -> dict[str, Any]:
        return {"y": pd.Series(self.response.values[:, 0], name=self.response.name)}

    def expected(self, predicted: np.ndarray) -> np.ndarray:
        return predicted[:, :1]

    def printed(self, rules: Any) -> tuple[np.ndarray, np.ndarray]:
        return rules.rows, np.column_stack([rules.values, rules.intervals])[:, None]
