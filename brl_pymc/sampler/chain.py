"""One chain: its state, its warm-up, and one draw after another."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from .likelihood import Terms, make_cells
from .moves.alpha import resample_alpha
from .moves.paper import paper_moves
from .moves.tempering import Ladder
from .problem import make_pairs, make_workspace, score
from .target import Target
from .warm_up.settings import TUNING

_ATTACHED = ("target", "work", "held")


class State(NamedTuple):
    rules: np.ndarray
    terms: Terms  # with its alpha


class Chain(ABC):
    """It holds no rows, so it is cheap to send between processes; `attach` gives it them."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        self.rng = rng
        self.pairs = make_pairs(len(target.basis))
        self.ladder = target.ladder([1.0], [start], [target.problem.terms])
        # The best log posterior at the end of any run at temperature 1, however short.
        self.best_seen = -np.inf
        # A log posterior that some other chain has reached. Its list is never passed on.
        self.goal = -np.inf
        self.attach(target)

    def attach(self, target: Target) -> None:
        """Take fresh working memory for this target."""
        self.target = target
        self.work = make_workspace(target.problem, target.capacity, self.rng, self.pairs)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _ATTACHED}

    def copy(self) -> Self:
        """An independent one, which is not yet attached. It is far quicker than `deepcopy`."""
        return pickle.loads(pickle.dumps(self, pickle.HIGHEST_PROTOCOL))

    @property
    def best(self) -> float:
        """The log posterior of the best list that the chain has passed through."""
        return self.best_seen

    @property
    def lags(self) -> bool:
        return self.best < self.goal - TUNING.lag

    def state(self) -> State:
        """At temperature 1."""
        return State(self.ladder.list_at(0), self.ladder.terms_at(0, self.target.problem.terms))

    def restart(self, rules: np.ndarray) -> None:
        """Go on from the last draw of an earlier run."""
        self.ladder.place(0, rules)

    def sort_rows(self, proposals: int) -> None:
        """Make the next so many proposals quicker. It changes none of them."""
        self.target = self.target.sorted_by(self.ladder.list_at(0), proposals)

    def advance(self, proposals: int) -> None:
        """Run on without adapting."""
        self.move(self.ladder, self.target, proposals)

    @abstractmethod
    def move(self, ladder: Ladder, target: Target, proposals: int) -> None:
        """Run any ladder with this chain's moves."""

    @abstractmethod
    def warm_up(self, proposals: int) -> Iterator[int]:
        """Spend about so many proposals on warm-up, in pieces, yielding what each one took."""

    def follow(self, rules: np.ndarray, target: Target, proposals: int) -> State:
        """Update a list under prior parameters that other step methods keep changing.

        The ladder must keep the parameters that warm-up left it: the other steps see only one
        list, so their moves would not be valid for the rest. The caller's list is one more
        replica, and is offered a swap with level 0, in which each keeps its alpha.
        """
        self.advance(proposals)
        other, terms = self.state()
        log_ratio = 0.0
        for problem, new, old in (
            (target.problem, other, rules),
            (self.target.problem._replace(terms=terms), rules, other),
        ):
            log_ratio += score(problem, self.work, new)[0] - score(problem, self.work, old)[0]
        if log_ratio > -self.rng.standard_exponential():
            self.ladder.place(0, rules)
            rules = other
        alone = target.ladder([1.0], [rules], [target.problem.terms])
        self.move(alone, target, proposals // len(self.ladder.beta))
        return State(alone.list_at(0), alone.terms_at(0, target.problem.terms))


class PaperChain(Chain):
    """The paper's three moves at temperature 1, with no adaptation."""

    def attach(self, target: Target) -> None:
        super().attach(target)
        self.held = make_cells(target.problem.rows, target.problem.terms, target.capacity)

    def move(self, ladder: Ladder, target: Target, proposals: int) -> None:
        problem = target.problem._replace(terms=ladder.terms_at(0, target.problem.terms))
        rules, length = ladder.rules[0], ladder.length[0]
        ladder.length[0] = paper_moves(problem, self.work, self.held, rules, length, proposals)
        if target.priors.random_alpha:
            resample_alpha(problem, self.work, target.priors.alpha, ladder.list_at(0))

    def warm_up(self, proposals: int) -> Iterator[int]:
        for piece in pieces(proposals, 100):
            self.advance(piece)
            yield piece


def pieces(total: int, count: int) -> list[int]:
    return np.diff(np.linspace(0, total, count + 1).astype(int)).tolist()
