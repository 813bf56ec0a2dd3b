"""The default chain, and the order of its warm-up: search, choose starts, tune."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from .chain import Chain, pieces
from .lessons import Lesson
from .peaks import Mode, Scout
from .proposals import no_sightings
from .recipes import Recipes, count_trials
from .rewrite import blend, make_cookbook
from .search import Search
from .starts import choose_starts, highest_peaks
from .target import Target
from .tempering import PROPOSALS_PER_SWEEP, Ladder, even_out, make_guide

# Shares of a warm-up. The search gets more while the best mode is in doubt.
SEARCH_SHARE, LATER_SEARCH_SHARE = 0.75, 0.35
FIRST_WEIGHING, LATER_WEIGHING = 0.05, 0.2
FREEZING = 0.1  # of a search
MOST_SEARCHES = 4  # by a chain that still lags
# How the rest of the warm-up is split; the ladder and the guide are fitted again after each part.
TUNING_PARTS = (0.05, 0.15, 0.25, 0.35, 0.2)
FIRST_LEVELS, MORE_LEVELS, MOST_LEVELS = 3, 2, 11
RIVAL_CHANCE = 0.6
# How much of their rates a lesson leaves to the chain's own recipes, and to the last lesson's.
OWN_RECIPES, LAST_LESSON = 0.15, 0.6


class TemperedChain(Chain):
    """Slot updates and rewrites on a ladder of temperatures, started by a search for modes."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        self.sightings = no_sightings(target.pool)
        super().__init__(target, start, rng)
        self.search = Search(target.pool, rng)
        self.peaks: list[Mode] = []
        self.guide = target.first_guide
        self.recipes = Recipes()
        self.met: deque[np.ndarray] = deque(maxlen=1000)
        self.levels = FIRST_LEVELS
        self.lesson: Lesson | None = None
        self.will_search = True

    def attach(self, target: Target) -> None:
        super().attach(target)
        self.work = self.work._replace(sightings=self.sightings)  # these outlive a workspace

    @property
    def height(self) -> float:
        return max([self.ladder.best()[0], *(peak.log_posterior for peak in self.peaks)])

    def advance(self, proposals: int) -> None:
        self.target.sweep(self.ladder, self.guide, self.work, proposals)
        self.met.append(self.ladder.list_at(0))

    def update(self, rules: np.ndarray, target: Target, proposals: int) -> np.ndarray:
        alone = target.ladder([1.0], [rules])
        target.sweep(alone, self.guide, self.work, proposals)
        return alone.list_at(0)

    def take_lesson(self, lesson: Lesson, *, search: bool) -> None:
        """Use it from the next warm-up on. A search comes with more temperatures."""
        self.will_search = search
        self.levels = min(self.levels + MORE_LEVELS * search, MOST_LEVELS)
        earlier = self.lesson.rates if self.lesson else {}
        self.lesson = lesson._replace(rates=blend(earlier, LAST_LESSON, lesson.rates))

    def warm_up(self, proposals: int) -> Iterator[int]:
        """Each further warm-up builds on what the chain has found."""
        before, in_doubt = self.ladder, self.lags or not self.peaks
        searching = self.will_search * (SEARCH_SHARE if in_doubt else LATER_SEARCH_SHARE)
        weighing = FIRST_WEIGHING if self.will_search and in_doubt else LATER_WEIGHING
        tuning = int((1 - searching - weighing) * proposals)
        if searching:
            yield from self._search(int(searching * proposals))
        self.sort_rows(tuning)
        self._start(before, int(weighing * proposals))
        yield int(weighing * proposals)
        yield from self._tune(tuning)
        self.will_search = True

    def _search(self, proposals: int) -> Iterator[int]:
        if self.ladder.sweeps:
            self.search.modes.append(Mode(*self.ladder.best()))
        self.ladder = self.target.ladder([1.0], [self.ladder.list_at(0)])
        freezing = int(FREEZING * proposals)
        for _ in range(MOST_SEARCHES):
            ends = []
            for spent, rules in self.search.improve(
                self.target, self.work, max(proposals - freezing, 1)
            ):
                ends.append(Mode(self.log_posterior(rules, self.target), rules.tolist()))
                self.best_seen = max(self.best_seen, ends[-1].log_posterior)
                self.met.append(rules)
                self.ladder.place(0, rules)
                yield spent
            found = [max(self.search.modes), *ends]
            self.peaks = highest_peaks(self.peaks, found, self._scout(), freezing)
            yield freezing
            if not self.lags:
                break

    def _start(self, before: Ladder, proposals: int) -> None:
        """Replicas that have run stay where they are, unless their mode is light."""
        self.ladder, held = self.target.ladder(0.75 ** np.arange(self.levels), []), []
        if before.sweeps:
            self.ladder = even_out(before, self.levels)
            held = [rules.tolist() for rules in self.ladder.lists()]
        count = len(self.ladder.beta)
        starts = choose_starts(held, count, self.peaks, self._scout(), proposals, self.rng)
        for level, rules in enumerate(starts):
            self.ladder.place(level, rules)

    def _scout(self) -> Scout:
        return Scout(self.target, self.work, self.search.guide(self.work))

    def _tune(self, proposals: int) -> Iterator[int]:
        trials = count_trials(self.target, proposals) if self.will_search else 0
        visits = np.zeros(self.target.pool)
        for number, share in enumerate(TUNING_PARTS):
            if number == 0 or (trials and number % 2 == 0):
                self._learn_recipes(trials)
            least = 2 * PROPOSALS_PER_SWEEP * len(self.ladder.beta)  # so that every swap is tried
            part = max(int(share * proposals), least)
            for piece in pieces(part, min(part // least, 20)):
                self.advance(piece)
                self.met.extend(self.ladder.lists()[1:2])
                yield piece
            visits += self.ladder.visits
            self._adapt(visits)

    def _learn_recipes(self, trials: int) -> None:
        # The modes get about a third of the trials, however many other lists there are.
        modes = [np.array(mode.rules, np.int64) for mode in self.search.modes + self.peaks]
        lists = [*self.met, *modes * (1 + len(self.met) // 36)]
        self.recipes.learn(self.target.problem, self.work, lists, trials)
        rates = self.recipes.rates()
        if self.lesson is not None:
            rates = blend(rates, OWN_RECIPES, self.lesson.rates)
        self.guide = self.guide._replace(cookbook=make_cookbook(rates))

    def _adapt(self, visits: np.ndarray) -> None:
        # What only the search or other chains have used may open a way to their modes.
        sources = [visits, self.search.uses, *([self.lesson.inclusion] if self.lesson else [])]
        useful = np.sum([counts / (counts.sum() + 1e-9) for counts in sources], axis=0)
        fitted = make_guide(self.work, useful, RIVAL_CHANCE)
        self.guide = self.guide._replace(urn=fitted.urn, rivals=fitted.rivals)
        self.ladder = even_out(self.ladder, self.levels)
