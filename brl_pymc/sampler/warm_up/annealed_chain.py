"""A cheap chain, for where many independent ones are worth more than a few thorough ones."""

from collections.abc import Iterator

import numpy as np

from ..chain import Chain, pieces
from ..moves.tempering import Ladder
from ..target import Target
from .search import learned_proposals
from .settings import TUNING

_STAGES = 10


class AnnealedChain(Chain):
    """One list, which grows from nothing as it cools to temperature 1."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(target, start, rng)
        self.proposals = target.first_proposals

    def move(self, ladder: Ladder, target: Target, proposals: int) -> None:
        target.sweep(ladder, self.work, proposals, self.proposals)

    def warm_up(self, proposals: int) -> Iterator[int]:
        betas = np.geomspace(TUNING.first_beta, 1, _STAGES)
        for beta, stage in zip(betas, pieces(proposals, _STAGES), strict=True):
            self.ladder.beta[0], self.ladder.bonus[0] = beta, TUNING.bonus[0] * (1 - beta)
            for piece in pieces(stage, 5):
                self.advance(piece)
                yield piece
            self.proposals = learned_proposals(self.target, self.work, self.ladder.visits)
            self.sort_rows(stage)
