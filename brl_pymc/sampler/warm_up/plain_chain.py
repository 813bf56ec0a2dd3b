"""A cheap chain, for where many independent ones are worth more than a few thorough ones."""

from collections.abc import Iterator

import numpy as np

from ..chain import Chain, pieces
from ..moves.tempering import Ladder
from ..target import Target
from .search import learned_proposals

_STAGES = 5


class PlainChain(Chain):
    """One list at temperature 1, with no search."""

    def __init__(self, target: Target, start: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(target, start, rng)
        self.proposals = target.first_proposals

    def move(self, ladder: Ladder, target: Target, proposals: int) -> None:
        target.sweep(ladder, self.work, proposals, self.proposals)

    def warm_up(self, proposals: int) -> Iterator[int]:
        for stage in pieces(proposals, _STAGES):
            for piece in pieces(stage, 5):
                self.advance(piece)
                yield piece
            self.proposals = learned_proposals(self.target, self.work, self.ladder.visits)
            self.sort_rows(stage)
