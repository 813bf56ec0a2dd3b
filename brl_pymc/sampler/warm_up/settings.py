"""The constants of warm-up. `benchmarks/sampler/ablation.py` switches each heuristic off."""

from dataclasses import dataclass


@dataclass
class Tuning:
    """Shares are of a warm-up's proposals, and nats are of log posterior."""

    # The search for modes: its share while the best mode is in doubt, and later.
    search: float = 0.75
    later_search: float = 0.35
    most_searches: int = 4  # in one warm-up, by a chain that still lags
    lag: float = 5.0  # nats below another chain's best list
    population: int = 12
    # Its parts: runs from the empty list, recombining those, a penalised walk from the best, and
    # recombining with the results of earlier searches.
    fresh: float = 0.25
    recombine: float = 0.2
    walk: float = 0.4
    recombine_all: float = 0.15
    # A step of the walk adds so many nats, at first and at last, to the penalty of what it holds.
    penalties: tuple[float, float] = (0.4, 4.0)
    fading: float = 0.98

    # Starts: the share for measuring the mass of modes, at first and later.
    weigh: float = 0.05
    later_weigh: float = 0.2

    # Proposals: the chances of each kind, and of a member drawn by its prior or of none.
    neighbour: float = 0.3
    pool_neighbour: float = 0.5
    recall: float = 0.2  # once chains have pooled what they held
    by_prior: float = 0.3
    nothing: float = 0.15
    similar: int = 16  # first neighbours of each antecedent in a pool
    learn_neighbours: bool = True
    rewrite_trials: float = 2.0  # attempts to find one, times the root of a run's proposals
    pooling: bool = True  # after a failed round, chains learn proposals from all chains' draws

    # The ladder: levels at first, more with each further search, and at most.
    levels: int = 3
    smooth_levels: int = 1  # at first, where the truth seems smooth
    more_levels: int = 2
    most_levels: int = 11
    bonus: tuple[float, float] = (1.4, 3.0)  # least and most nats for each rule, at beta = 0


TUNING = Tuning()
