"""Default fits on each seed, and the paper's moves given the same CPU time."""

import sys
from collections.abc import Iterator

import arviz as az
import numpy as np

from tests.shared import challenges

from .problems import OTHERS, load


def _effective_draws(idata) -> float:
    return float(az.ess(idata["sample_stats"]["log_posterior"].values))


def _paper_rate(problem, seconds: float) -> float:
    """Effective draws a second in a whole fit of about this length.

    Past half a minute it is cut short, which only flatters chains that are stuck.
    """
    seconds = min(seconds, 30)
    run = {"moves": "paper", "draws": 500, "random_state": 0}
    fixed = problem.fit(proposals_per_draw=1, **run)[2]
    each = (problem.fit(proposals_per_draw=200, **run)[2] - fixed) / 200
    proposals = max(int((seconds - fixed) / max(each, 1e-4)), 1)
    idata, _, took = problem.fit(proposals_per_draw=proposals, **run)
    return _effective_draws(idata) / took


def convergence_rows(names: list[str], seeds: int) -> Iterator[dict]:
    for name in names:
        problem, runs = load(name), []
        for seed in range(seeds):
            idata, report, seconds = problem.fit(random_state=seed)
            best = float(idata["sample_stats"]["log_posterior"].max())
            print(name, seed, f"{seconds:.1f} s", report.verdict, file=sys.stderr, flush=True)
            runs.append((report, seconds, _effective_draws(idata) / seconds, best))
        reports, seconds, rates, bests = zip(*runs, strict=True)
        means = [report.mean_log_posterior for report in reports]
        row = {
            "problem": name,
            "converged": f"{sum(report.converged for report in reports)} of {seeds}",
            "median s": np.median(seconds),
            "longest s": max(seconds),
            "lowest mean": min(means),
            "highest mean": max(means),
            "best list": max(bests),
            "inclusion gap": round(np.median([report.inclusion_gap for report in reports]), 2),
            "ESS/s": np.median(rates),
        }
        if name not in OTHERS:
            known, paper = challenges().best_known(name), _paper_rate(problem, np.median(seconds))
            floor = known["typical"] - min(known["spread"], 10)
            row |= {
                "typical": known["typical"],
                "false claims": sum(r.converged and r.mean_log_posterior < floor for r in reports),
                "paper ESS/s": paper,
                "ratio": row["ESS/s"] / paper,
            }
        yield row
