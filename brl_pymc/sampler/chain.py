"""One chain: its state, its warm-up, and one draw after another."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator

import numpy as np

from .paper import paper_moves
from .phrases import find_pairs
from .problem import log_posterior, make_workspace
from .proposals import fill_urn
from .rewrite import LONGEST, NO_PHRASES, make_phrasebook
from .search import POPULATION, Mode, Search
from .target import Target
from .tempering import PROPOSALS_PER_SWEEP, Ladder, even_out, make_ladder, sweep

SEARCH_SHARE = 0.5
MOST_PAIRS = 9000
TRIAL = 50
GROW = 1
LEVELS = 3
# How the rest of the warm-up is split; the ladder and the urn are fitted again after each part.
TUNING_PARTS = (0.05, 0.15, 0.25, 0.35, 0.2)


class Chain(ABC):
    """It holds no data, so it is cheap to send between processes; methods take the target."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        self.rng = rng
        self.ladder = make_ladder(np.ones(1), [start], target.capacity, target.pool)
        self.best_seen = -np.inf
        self.attach(target)

    def attach(self, target: Target) -> None:
        """Take fresh working memory for this target."""
        self.target = target
        self.work = make_workspace(target.problem, target.capacity, self.rng)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("target", "work")}

    def log_posterior(self, rules: np.ndarray, target: Target) -> float:
        return log_posterior(target.problem, self.work, rules, len(rules))

    def counts(self, length: int) -> np.ndarray:
        """(rule + 1, class) for the list last given to `log_posterior`."""
        return self.work.cells.counts[: length + 1]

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
        return padded[: paper_moves(target.problem, self.work, padded, len(rules), proposals)]

    def warm_up(self, proposals: int) -> Iterator[int]:
        for piece in _pieces(proposals, 100):
            self.advance(piece)
            yield piece


class TemperedChain(Chain):
    """Slot updates on a ladder of temperatures, seeded by a search for modes."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(target, start, rng)
        self.urn = fill_urn(np.zeros(target.pool))
        self.book, self.pairs = NO_PHRASES, np.empty((0, 2, LONGEST), np.int64)
        self.met: deque[np.ndarray] = deque(maxlen=1000)
        self.search = Search(rng)
        self.found = np.zeros(target.pool)
        self.levels = LEVELS

    def advance(self, proposals: int) -> None:
        self._sweep(self.ladder, self.target, proposals)
        self.met.append(self.ladder.list_at(0))

    def update(self, rules: np.ndarray, target: Target, proposals: int) -> np.ndarray:
        alone = self._ladder(np.ones(1), [rules])
        self._sweep(alone, target, proposals)
        return alone.list_at(0)

    def warm_up(self, proposals: int) -> Iterator[int]:
        """A second warm-up carries on from the first, with a longer ladder."""
        beta = self.ladder.beta
        if len(beta) > 1:
            self.levels = min(self.levels + GROW, 32)
        else:
            beta = 0.85 ** np.arange(self.levels)
        searching = int(SEARCH_SHARE * proposals)
        yield from self._search(searching)

        starts = self.search.starts()
        self.ladder = self._ladder(beta, [starts[k % len(starts)] for k in range(len(beta))])
        for number, share in enumerate(TUNING_PARTS):
            if number % 2 == 0:
                self._learn_phrases(proposals // TRIAL)
            least = 2 * PROPOSALS_PER_SWEEP * len(self.ladder.beta)
            part = max(int(share * (proposals - searching)), least)
            for piece in _pieces(part, min(20, part // least)):
                self.advance(piece)
                self.met.extend(self.ladder.lists()[1:])
                yield piece
            self.urn = fill_urn(self.ladder.visits)
            self.ladder = even_out(self.ladder, self.levels)

    def _learn_phrases(self, trials: int) -> None:
        lists = [*self.met, *[mode.rules for mode in self.search.modes] * (len(self.met) // 50)]
        found = find_pairs(self.target.problem, self.work, lists, trials, MOST_PAIRS // 3)
        self.pairs = np.concatenate([found, self.pairs])[:MOST_PAIRS]
        self.book = make_phrasebook(self.pairs)

    def _search(self, proposals: int) -> Iterator[int]:
        each = PROPOSALS_PER_SWEEP * (20 + 7 * self.target.typical_length)
        for attempt in range(max(proposals // each, 1)):
            if attempt % POPULATION == 0:
                self.urn = fill_urn(self.found)
            self.search.advance(lambda rules, beta: self._settle(rules, beta, each))
            self.ladder = self._ladder(np.ones(1), [self.search.starts()[0]])
            yield each

    def _settle(self, rules: np.ndarray, beta: float, proposals: int) -> Mode:
        stages = [1.0] if beta == 1 else [beta, beta**0.66, beta**0.33, 1.0]
        for stage in stages:
            alone = self._ladder(np.array([stage]), [rules[: self.target.capacity]])
            self._sweep(alone, self.target, proposals // len(stages))
            rules = alone.list_at(0)
        self.found += alone.visits > 0.3 * alone.counters[0]
        self.best_seen = max(self.best_seen, self.log_posterior(rules, self.target))
        self.met.append(rules)
        return Mode(alone.peak_height[0], alone.peak[: alone.counters[2]])

    def _ladder(self, beta: np.ndarray, lists: list[np.ndarray]) -> Ladder:
        return make_ladder(beta, lists, self.target.capacity, self.target.pool)

    def _sweep(self, ladder: Ladder, target: Target, proposals: int) -> None:
        sweeps = max(round(proposals / (PROPOSALS_PER_SWEEP * len(ladder.beta))), 1)
        sweep(target.problem, target.neighbours, self.urn, self.book, self.work, ladder, sweeps)


CHAINS: dict[str, type[Chain]] = {"auto": TemperedChain, "paper": PaperChain}


def _pieces(total: int, count: int) -> list[int]:
    return np.diff(np.linspace(0, total, count + 1).astype(int)).tolist()
