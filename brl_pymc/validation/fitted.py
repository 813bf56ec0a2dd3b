"""What checks, validation and reports may ask of a fitted model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..data.columns import Column
from ..data.table import Table
from ..data.weights import Weighting
from ..networks.network import Network
from ..rules.decision_list import DecisionList

if TYPE_CHECKING:
    from ..posterior.convergence import Convergence
    from .outcome import Outcome


class SelectsColumns:
    """A model that predicts from only some of the columns that it was given."""

    @property
    def columns_used_(self) -> list[str]:
        """The columns that predictions need."""
        raise NotImplementedError


class FittedModel(SelectsColumns):
    """The interface of every estimator in this package.

    Code that differs by kind of model asks what `structure_` is, and code that differs by kind of
    target asks the `outcome`.

    Attributes
    ----------
    target_ : str
        The name of the target.
    family : {"classes", "normal", "poisson", "survival"}
        What the target holds. It is known before a fit.
    second_column_ : str or None
        The column that gave a count's exposure or an event's time.
    weighting_ : Weighting
        How many rows the fit had, and how many independent rows it took them for.
    """

    target_: str
    family: str
    second_column_: str | None = None
    weighting_: Weighting

    @property
    def structure_(self) -> DecisionList | Network:
        """What the model prints: its list or its network."""
        raise NotImplementedError

    @property
    def convergence(self) -> Convergence | None:
        """The verdict on the sampler, for a model that has one."""
        return None

    @property
    def predicts_by_list(self) -> bool:
        """Whether a printed list makes the predictions."""
        return False

    @property
    def edited_rules(self) -> list[str] | None:
        """The rules, if they are the user's own and not those of the fit."""
        return None

    @property
    def input_names_(self) -> list[str]:
        """All the columns that the fit was given."""
        raise NotImplementedError

    @property
    def input_columns_(self) -> tuple[Column, ...]:
        """How each of `columns_used_` is read, and what its training values were like."""
        raise NotImplementedError

    def encode_rows(self, X: Any, columns: Iterable[Column], *, keep_gaps: bool = False) -> Table:
        """Some columns of new rows, as the model reads them."""
        raise NotImplementedError

    def outcome(self, y: Any, **options: Any) -> Outcome:
        """A raw target, ready to score this model's predictions. It works before a fit too."""
        raise NotImplementedError


def network_of(source: Any) -> Network | None:
    """The network of a fitted network classifier, and None for anything else."""
    structure = source.structure_ if isinstance(source, FittedModel) else None
    return structure if isinstance(structure, Network) else None


def list_of(source: Any) -> DecisionList | None:
    """The printed list of a fitted rule-list estimator, and None for anything else."""
    structure = source.structure_ if isinstance(source, FittedModel) else None
    return None if isinstance(structure, Network) else structure
