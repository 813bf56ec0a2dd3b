"""What an export holds, whichever language it is written in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ...data.columns import Column
from ...networks.network import Network
from ...rules.decision_list import DecisionList
from ...rules.rule_list import RuleList
from ...validation.decisions import Payoffs, read_payoffs


class Verdict(Protocol):
    """What an export says of the sampling behind a list."""

    @property
    def converged(self) -> bool: ...

    @property
    def verdict(self) -> str: ...


@dataclass(frozen=True, eq=False)
class ListContent:
    """A list in which each rule gives named values, whatever kind of outcome they are about.

    Attributes
    ----------
    rule_list : DecisionList
        The rules, and the table that is printed.
    outputs : mapping
        For each column of the result, a number or a text for each rule, the default rule last.
        One is called "prediction"; another may be called "action".
    convergence : Convergence or None
    details : mapping
        Further values for each rule, in JSON types, which only the JSON export gives.
    classes : list
        The labels, if the last outputs are their probabilities.
    payoffs : Payoffs or None
        The table from which the actions were chosen.
    """

    rule_list: DecisionList
    outputs: Mapping[str, Sequence[Any]]
    convergence: Verdict | None = None
    details: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    classes: Sequence[Any] = ()
    payoffs: Payoffs | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that are read."""
        return self.rule_list.columns

    @property
    def notes(self) -> list[str]:
        """What must be said wherever the list goes."""
        return ([self.convergence.verdict] if self.convergence else []) + self.rule_list.notes


@dataclass(frozen=True, eq=False)
class NetworkContent:
    """A network, the labels of its classes, and any table of costs or utilities."""

    network: Network
    classes: Sequence[Any]
    payoffs: Payoffs | None = None
    convergence = None  # its tables are exact, not sampled

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that are read."""
        return self.network.columns

    @property
    def choices(self) -> dict[str, Payoffs]:
        """The outputs that are chosen from the probabilities, and the table behind each."""
        choices = {"prediction": read_payoffs(np.array(self.classes, dtype=object))}
        return choices | ({"action": self.payoffs} if self.payoffs else {})

    @property
    def notes(self) -> list[str]:
        """What must be said wherever the network goes."""
        return []


type Content = ListContent | NetworkContent


def class_list_content(
    rule_list: RuleList, payoffs: Payoffs | None = None, convergence: Verdict | None = None
) -> ListContent:
    """A list of class probabilities: the likeliest class, any action, and each probability."""
    probabilities, classes = rule_list.probabilities, rule_list.classes.tolist()
    outputs = {"prediction": [classes[code] for code in probabilities.argmax(axis=1)]}
    if payoffs:
        outputs["action"] = payoffs.actions[payoffs.best(probabilities)].tolist()
    outputs |= {f"P({c})": p for c, p in zip(classes, probabilities.T.tolist(), strict=True)}
    details = {
        "counts": rule_list.counts.tolist(),
        "probabilities": probabilities.tolist(),
        "intervals": rule_list.intervals.tolist(),
    }
    return ListContent(rule_list, outputs, convergence, details, classes, payoffs)
