"""One chain: its state, its warm-up, and one draw after another."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from .likelihood import make_cells
from .paper import paper_moves
from .problem import log_posterior, make_workspace
from .target import Target

GOAL_MARGIN = 5.0  # a chain lags if its best list is this many nats below its goal
_ATTACHED = ("target", "work", "held")


class Chain(ABC):
    """It holds no data, so it is cheap to send between processes; methods take the target."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        self.rng = rng
        self.ladder = target.ladder([1.0], [start])
        # The best log posterior at the end of any run at temperature 1, however short.
        self.best_seen = -np.inf
        # A log posterior that some other chain has reached. Its list is never passed on.
        self.goal = -np.inf
        self.attach(target)

    def attach(self, target: Target) -> None:
        """Take fresh working memory for this target."""
        self.target = target
        self.work = make_workspace(target.problem, target.capacity, self.rng)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _ATTACHED}

    @property
    def height(self) -> float:
        """The log posterior of the best list that the chain has passed through."""
        return self.best_seen

    @property
    def lags(self) -> bool:
        return self.height < self.goal - GOAL_MARGIN

    def sort_rows(self, proposals: int) -> None:
        """Make the next so many proposals quicker. It changes none of them."""
        self.target = self.target.sorted_by(self.ladder.list_at(0), proposals)

    def log_posterior(self, rules: np.ndarray, target: Target) -> float:
        return log_posterior(target.problem, self.work, rules, len(rules))

    def counts(self, length: int) -> np.ndarray:
        """(rule + 1, class) for the list last given to `log_posterior`."""
        return self.work.cells.counts[:-1, : length + 1].T

    @abstractmethod
    def advance(self, proposals: int) -> None:
        """Run on without adapting."""

    @abstractmethod
    def update(self, rules: np.ndarray, target: Target, proposals: int) -> np.ndarray:
        """Move one list under this target, with no help from the chain's own lists."""

    @abstractmethod
    def warm_up(self, proposals: int) -> Iterator[int]:
        """Spend about so many proposals on warm-up, in pieces, yielding what each one took."""

    def follow(self, rules: np.ndarray, target: Target, proposals: int) -> np.ndarray:
        """Update a list under prior parameters that other step methods keep changing.

        The ladder must keep the parameters that warm-up left it: the other steps see only one
        list, so their moves would not be valid for the rest. The caller's list is one more
        replica, and is offered a swap with level 0.
        """
        self.advance(proposals)
        other = self.ladder.list_at(0)
        log_ratio = self.log_posterior(other, target) - self.log_posterior(rules, target)
        log_ratio += self.log_posterior(rules, self.target) - self.log_posterior(other, self.target)
        if log_ratio > -self.rng.standard_exponential():
            self.ladder.place(0, rules)
            rules = other
        return self.update(rules, target, proposals // len(self.ladder.beta))


class PaperChain(Chain):
    """The paper's three moves at temperature 1, with no adaptation."""

    def attach(self, target: Target) -> None:
        super().attach(target)
        n_classes = len(self.work.cells.counts) - 1
        self.held = make_cells(target.problem.rows, n_classes, target.capacity)

    def advance(self, proposals: int) -> None:
        self.ladder.place(0, self.update(self.ladder.list_at(0), self.target, proposals))

    def update(self, rules: np.ndarray, target: Target, proposals: int) -> np.ndarray:
        padded = np.resize(rules, target.capacity)
        length = paper_moves(target.problem, self.work, self.held, padded, len(rules), proposals)
        return padded[:length]

    def warm_up(self, proposals: int) -> Iterator[int]:
        for piece in pieces(proposals, 100):
            self.advance(piece)
            yield piece


def pieces(total: int, count: int) -> list[int]:
    return np.diff(np.linspace(0, total, count + 1).astype(int)).tolist()
