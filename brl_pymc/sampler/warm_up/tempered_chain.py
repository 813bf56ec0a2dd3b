"""The default chain, and the order of its warm-up: search, choose starts, tune."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ..chain import Chain, pieces
from ..moves.rewrite import blend, make_rewrite_table
from ..moves.tempering import PROPOSALS_PER_SWEEP, Ladder
from ..problem import score
from ..target import Target
from .guides import with_recall
from .peaks import Annealer, Mode
from .pooling import Pooled
from .rewrites import FoundRewrites, count_trials
from .search import ModeSearch, learned_proposals
from .settings import TUNING
from .spacing import even_out, first_ladder
from .starts import choose_starts, highest_peaks

_FREEZING = 0.1  # of a search
# How the rest of the warm-up is split; the ladder and the proposals are fitted after each part.
_PARTS = (0.05, 0.15, 0.25, 0.35, 0.2)
# How much of their rates pooled rewrites leave to the chain's own, and to those pooled before.
_OWN_KEPT, _EARLIER_KEPT = 0.15, 0.6


class TemperedChain(Chain):
    """Slot updates and rewrites on a ladder of temperatures, started by a search for modes."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(target, start, rng)
        self.search = ModeSearch(len(target.basis), rng)
        self.peaks: list[Mode] = []
        self.proposals, self.rewrites = target.first_proposals, make_rewrite_table({})
        self.found = FoundRewrites()
        self.met: deque[np.ndarray] = deque(maxlen=1000)
        self.levels = TUNING.smooth_levels if target.is_smooth else TUNING.levels
        self.pooled: Pooled | None = None
        self.will_search = True

    @property
    def best(self) -> float:
        return max([self.ladder.best()[0], *(peak.log_posterior for peak in self.peaks)])

    def advance(self, proposals: int) -> None:
        super().advance(proposals)
        self.met.append(self.ladder.list_at(0))

    def move(self, ladder: Ladder, target: Target, proposals: int) -> None:
        target.sweep(ladder, self.work, proposals, self.proposals, self.rewrites)

    def restart(self, rules: np.ndarray) -> None:
        super().restart(rules)
        self.peaks = [Mode(score(self.target.problem, self.work, rules)[0], rules.tolist())]

    def adopt(self, pooled: Pooled, *, search: bool) -> None:
        """Use these proposals from the next warm-up on. A search comes with more temperatures."""
        self.will_search = search
        self.levels = min(self.levels + TUNING.more_levels * search, TUNING.most_levels)
        earlier = self.pooled.rates if self.pooled else {}
        if TUNING.pooling:
            self.pooled = pooled._replace(rates=blend(earlier, _EARLIER_KEPT, pooled.rates))

    def warm_up(self, proposals: int) -> Iterator[int]:
        """Each further warm-up builds on what the chain has found."""
        before, in_doubt = self.ladder, self.lags or not self.peaks
        searching = self.will_search * (TUNING.search if in_doubt else TUNING.later_search)
        weighing = TUNING.weigh if self.will_search and in_doubt else TUNING.later_weigh
        tuning = int((1 - searching - weighing) * proposals)
        if self.will_search:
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
        freezing = int(_FREEZING * proposals)
        for _ in range(TUNING.most_searches):
            ends = []
            for spent, rules in self.search.improve(
                self.target, self.work, max(proposals - freezing, 1)
            ):
                ends.append(Mode(score(self.target.problem, self.work, rules)[0], rules.tolist()))
                self.best_seen = max(self.best_seen, self.target.log_posterior(self.work, rules))
                self.met.append(rules)
                self.ladder.place(0, rules)
                yield spent
            found = [max(self.search.modes), *ends]
            self.peaks = highest_peaks(self.peaks, found, self._annealer(), freezing)
            yield freezing
            if not self.lags:
                break

    def _start(self, before: Ladder, proposals: int) -> None:
        """Replicas that have run stay where they are, unless their mode is light."""
        self.ladder, held = first_ladder(self.target, self.levels), []
        if before.sweeps:
            self.ladder = even_out(self.target, before, self.levels)
            held = [rules.tolist() for rules in self.ladder.lists()]
        count = len(self.ladder.beta)
        starts = choose_starts(held, count, self.peaks, self._annealer(), proposals, self.rng)
        for level, rules in enumerate(starts):
            self.ladder.place(level, rules)

    def _annealer(self) -> Annealer:
        proposals = learned_proposals(self.target, self.work, self.search.uses)
        return Annealer(self.target, self.work, proposals)

    def _tune(self, proposals: int) -> Iterator[int]:
        # Among all conjunctions few rules recur exactly, so rewrites wait until a round has failed.
        wanted = self.will_search and (self.target.is_pool or self.pooled is not None)
        trials = count_trials(self.target, proposals) if wanted else 0
        visits = np.zeros_like(self.search.uses)
        for number, share in enumerate(_PARTS):
            if number == 0 or (trials and number % 2 == 0):
                self._find_rewrites(trials)
            least = 2 * PROPOSALS_PER_SWEEP * len(self.ladder.beta)  # so that every swap is tried
            part = max(int(share * proposals), least)
            for piece in pieces(part, min(part // least, 20)):
                self.advance(piece)
                self.met.extend(self.ladder.lists()[1:2])
                yield piece
            visits += self.ladder.visits
            self._adapt(visits)

    def _find_rewrites(self, trials: int) -> None:
        # The modes get about a third of the trials, however many other lists there are.
        modes = [np.array(mode.rules, np.int64) for mode in self.search.modes + self.peaks]
        lists = [*self.met, *modes * (1 + len(self.met) // 36)]
        if trials:
            self.found.learn(self.target.problem, self.work, lists, trials)
        rates = self.found.rates()
        if self.pooled is not None:
            rates = blend(rates, _OWN_KEPT, self.pooled.rates)
        self.rewrites = make_rewrite_table(rates)

    def _adapt(self, visits: np.ndarray) -> None:
        # What only the search or other chains have used may open a way to their modes.
        sources = [visits, self.search.uses, *([self.pooled.visits] if self.pooled else [])]
        useful = np.sum([counts / (counts[1:].sum() + 1e-9) for counts in sources], axis=0)
        self.proposals = learned_proposals(self.target, self.work, useful)
        if self.pooled is not None and not self.target.is_pool:
            self.proposals = with_recall(self.proposals, *self.pooled.held)
        self.ladder = even_out(self.target, self.ladder, self.levels)
