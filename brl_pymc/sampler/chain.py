"""One chain: its state, its warm-up, and one draw after another."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from .likelihood import make_cells
from .paper import paper_moves
from .problem import log_posterior, make_workspace
from .proposals import no_sightings
from .recipes import Recipes
from .search import Mode, Search
from .target import Target
from .tempering import PROPOSALS_PER_SWEEP, even_out, make_guide

# Of a warm-up: while the best mode is in doubt, and once other chains have found no better.
SEARCH_SHARE, LATER_SEARCH_SHARE = 0.8, 0.4
# A chain whose best list is this many nats below its goal searches again, up to so many times.
GOAL_MARGIN, MOST_SEARCHES = 5.0, 4
# How the rest of the warm-up is split; the ladder and the guide are fitted again after each part.
TUNING_PARTS = (0.05, 0.15, 0.25, 0.35, 0.2)
FIRST_LEVELS, MORE_LEVELS, MOST_LEVELS = 3, 2, 11
RIVAL_CHANCE = 0.6
# Attempts to find a recipe, times the root of the proposals in tuning: short runs need them too.
TRIALS = 2.0
TRIAL_COST = 30  # about as many proposals, for each rule; it bounds them in a brief warm-up


class Chain(ABC):
    """It holds no data, so it is cheap to send between processes; methods take the target."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        self.rng = rng
        self.ladder = target.ladder([1.0], [start])
        # The best log posterior at the end of any run at temperature 1, however short.
        self.best_seen = -np.inf
        # A log posterior that some other chain has reached. Its list is never passed on.
        self.goal = -np.inf
        self.sightings = no_sightings(target.pool)
        self.attach(target)

    def attach(self, target: Target) -> None:
        """Take fresh working memory for this target."""
        self.target = target
        work = make_workspace(target.problem, target.capacity, self.rng)
        self.work = work._replace(sightings=self.sightings)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("target", "work")}

    @property
    def height(self) -> float:
        """The log posterior of the best list that the chain has passed through."""
        return self.best_seen

    @property
    def lags(self) -> bool:
        return self.height < self.goal - GOAL_MARGIN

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

    def advance(self, proposals: int) -> None:
        self.ladder.place(0, self.update(self.ladder.list_at(0), self.target, proposals))

    def update(self, rules: np.ndarray, target: Target, proposals: int) -> np.ndarray:
        padded = np.resize(rules, target.capacity)
        held = make_cells(target.problem.rows, len(self.work.cells.counts) - 1, target.capacity)
        return padded[: paper_moves(target.problem, self.work, held, padded, len(rules), proposals)]

    def warm_up(self, proposals: int) -> Iterator[int]:
        for piece in _pieces(proposals, 100):
            self.advance(piece)
            yield piece


class TemperedChain(Chain):
    """Slot updates and rewrites on a ladder of temperatures, started by a search for modes."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(target, start, rng)
        self.search = Search(target.pool, rng)
        self.guide = target.first_guide
        self.recipes = Recipes()
        self.met: deque[np.ndarray] = deque(maxlen=1000)
        self.levels = FIRST_LEVELS - MORE_LEVELS

    @property
    def height(self) -> float:
        return max([self.ladder.best()[0], *(mode.log_posterior for mode in self.search.modes)])

    def advance(self, proposals: int) -> None:
        self.target.sweep(self.ladder, self.guide, self.work, proposals)
        self.met.append(self.ladder.list_at(0))

    def update(self, rules: np.ndarray, target: Target, proposals: int) -> np.ndarray:
        alone = target.ladder([1.0], [rules])
        target.sweep(alone, self.guide, self.work, proposals)
        return alone.list_at(0)

    def warm_up(self, proposals: int) -> Iterator[int]:
        """Each further warm-up builds on what the chain has found, and adds temperatures.

        Its replicas stay where they were, unless they had strayed or the search finds better.
        """
        catching_up = self.lags
        in_doubt = catching_up or not self.search.modes
        searching = int((SEARCH_SHARE if in_doubt else LATER_SEARCH_SHARE) * proposals)
        before, height = self.ladder, self.height
        self.ladder = self.target.ladder([1.0], [before.list_at(0)])
        if before.sweeps:
            self.search.modes.append(Mode(*before.best()))
        yield from self._search(searching)
        self.levels = min(self.levels + MORE_LEVELS * (not catching_up), MOST_LEVELS)
        if self.height < height + 1 and before.best()[0] > height - 3 * GOAL_MARGIN:
            self.ladder = even_out(before, self.levels)
        else:
            starts = list(islice(cycle(self.search.starts()), self.levels))
            self.ladder = self.target.ladder(0.75 ** np.arange(self.levels), starts)
        affordable = proposals / (TRIAL_COST * (self.target.typical_length + 1))
        trials = int(min(TRIALS * math.sqrt(proposals - searching), affordable))
        for number, share in enumerate(TUNING_PARTS):
            if number % 2 == 0:
                self._learn_recipes(trials)
            yield from self._tune(int(share * (proposals - searching)))

    def _search(self, proposals: int) -> Iterator[int]:
        for _ in range(MOST_SEARCHES):
            for spent, rules in self.search.improve(self.target, self.work, max(proposals, 1)):
                self.best_seen = max(self.best_seen, self.log_posterior(rules, self.target))
                self.met.append(rules)
                self.ladder.place(0, rules)
                yield spent
            if not self.lags:
                break

    def _learn_recipes(self, trials: int) -> None:
        # The modes get about a third of the trials, however many other lists there are.
        modes = [np.array(mode.rules, np.int64) for mode in self.search.modes]
        lists = [*self.met, *modes * (1 + len(self.met) // 24)]
        self.recipes.learn(self.target.problem, self.work, lists, trials)
        self.guide = self.guide._replace(cookbook=self.recipes.cookbook())

    def _tune(self, proposals: int) -> Iterator[int]:
        least = 2 * PROPOSALS_PER_SWEEP * len(self.ladder.beta)  # so that every swap is tried
        for piece in _pieces(max(proposals, least), int(np.clip(proposals // least, 1, 20))):
            self.advance(piece)
            self.met.extend(self.ladder.lists()[1:2])
            yield piece
        fitted = make_guide(self.work, self.ladder.visits, RIVAL_CHANCE)
        self.guide = self.guide._replace(urn=fitted.urn, rivals=fitted.rivals)
        self.ladder = even_out(self.ladder, self.levels)


CHAINS: dict[str, type[Chain]] = {"auto": TemperedChain, "paper": PaperChain}


def _pieces(total: int, count: int) -> list[int]:
    return np.diff(np.linspace(0, total, count + 1).astype(int)).tolist()
