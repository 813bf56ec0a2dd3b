"""Whether the chains have converged, and the figures behind that verdict."""

import html
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from .agreement import Spread, inclusion_gap, prediction_spread
from .draws import Posterior, as_posterior
from .variable import any_posterior

GELMAN_RUBIN_LIMIT = 1.05
RHAT_LIMIT = 1.01
ESS_WANTED = 400
PREDICTION_GAP_LIMIT = 0.05
# Four chains this far apart leave an error of about 0.1 in their mean.
INCLUSION_GAP_LIMIT = 0.4
# An average over chains that have not met may be used if it has so many chains and draws in all,
# and would move no more than this. Among many chains, one in a poor mode does little harm.
FEW_CHAINS, MANY_CHAINS, FEWEST_DRAWS, RERUN_SHIFT_LIMIT = 4, 8, 1000, 0.05
# In nats, beyond one standard deviation of the log posterior.
MODE_GAP_MARGIN = 5.0


class Check(NamedTuple):
    name: str
    value: float
    limit: str
    passed: bool
    failure: str


@dataclass(frozen=True)
class Convergence:
    """The verdict on a run, and its figures. Print it for a report.

    Attributes
    ----------
    gelman_rubin : float
        The paper's R-hat of the log posterior.
    rhat, ess : float
        Rank-normalised split R-hat and bulk effective sample size: the worse of the log
        posterior's and the list length's.
    prediction_gap : float
        How far a chain's predicted probability strays from all chains', on all but 1% of the rows.
    mode_gap : float
        How far the best list that any chain has met, in warm-up too, lies above every draw of
        some chain, in nats.
    inclusion_gap : float
        The widest range over chains of an inclusion probability: of a column, or of an antecedent
        in a fixed pool.
    rerun_shift : float
        How far a row's probability, averaged over the posterior, would move in a second run with
        another seed (root mean square).
    printed_shift : float
        The same for a row's printed probability, since a second run may print another list. An
        estimator measures it only for a full-length run that has not converged.
    of_means : bool
        Whether the predictions are means or rates. Their gaps and shifts are then in units of twice
        the outcome's standard deviation, as those of an even chance are.
    acceptance : dict
        The share of proposals accepted, by move; "swap" is between neighbouring temperatures.
    temperatures, lowest_swap_rate, round_trips
        The longest ladder, the weakest link in any, and the replicas that went from temperature 1
        to the hottest and back.
    """

    chains: int
    draws: int
    gelman_rubin: float
    rhat: float
    ess: float
    prediction_gap: float
    mode_gap: float
    inclusion_gap: float
    mean_log_posterior: float
    sd_log_posterior: float
    acceptance: dict[str, float]
    temperatures: int
    lowest_swap_rate: float
    round_trips: int
    proposals_per_draw: int
    rerun_shift: float = np.nan
    printed_shift: float = np.nan
    of_means: bool = False

    @property
    def converged(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def is_full_length(self) -> bool:
        """Whether it has chains and draws enough to tell how far a second run would differ."""
        return self.chains >= FEW_CHAINS and self.chains * self.draws >= FEWEST_DRAWS

    @property
    def usable(self) -> bool:
        """Whether it converged, or at least would predict much the same if it were run again."""
        steady = self.is_full_length and self.rerun_shift <= RERUN_SHIFT_LIMIT
        return self.converged or (steady and (self.chains >= MANY_CHAINS or not self.missed_a_mode))

    @property
    def _is_of_variable(self) -> bool:
        """Whether it is of a `BRL` variable, whose values are no probabilities."""
        return "list" in self.acceptance

    @property
    def missed_a_mode(self) -> bool:
        return not self.mode_gap <= MODE_GAP_MARGIN + self.sd_log_posterior

    @property
    def shortfall(self) -> float:
        """About how many times as many draws would pass, if the chains lack nothing else."""
        factors = [
            ESS_WANTED / self.ess,
            (self.rhat - 1) / (RHAT_LIMIT - 1),
            (self.prediction_gap / PREDICTION_GAP_LIMIT) ** 2,
            (self.inclusion_gap / INCLUSION_GAP_LIMIT) ** 2,
        ]
        return float(np.clip(np.nan_to_num(factors, nan=np.inf).max(), 1, 100))

    @property
    def checks(self) -> list[Check]:
        """Each test is written so that NaN fails it."""
        disagree = "the chains disagree"
        return [
            Check(
                "Chains", self.chains, "at least 2", self.chains >= 2, "one chain cannot be checked"
            ),
            Check(
                "Gelman-Rubin R-hat",
                self.gelman_rubin,
                f"below {GELMAN_RUBIN_LIMIT}",
                self.gelman_rubin < GELMAN_RUBIN_LIMIT,
                disagree,
            ),
            Check(
                "Rank-normalised R-hat",
                self.rhat,
                f"below {RHAT_LIMIT}",
                self.rhat < RHAT_LIMIT,
                disagree,
            ),
            Check(
                "Bulk ESS",
                self.ess,
                f"at least {ESS_WANTED}",
                self.ess >= ESS_WANTED,
                "there are too few effective draws",
            ),
            Check(
                "Prediction gap",
                self.prediction_gap,
                f"at most {PREDICTION_GAP_LIMIT}",
                self.prediction_gap <= PREDICTION_GAP_LIMIT,
                "the chains predict differently",
            ),
            Check(
                "Inclusion gap",
                self.inclusion_gap,
                f"at most {INCLUSION_GAP_LIMIT}",
                self.inclusion_gap <= INCLUSION_GAP_LIMIT,
                "the chains use different rules",
            ),
            Check(
                "Gap to the best mode",
                self.mode_gap,
                f"at most {MODE_GAP_MARGIN + self.sd_log_posterior:.1f}",
                not self.missed_a_mode,
                "a chain is stuck below a far better list",
            ),
        ]

    @property
    def verdict(self) -> str:
        if self.converged:
            return (
                f"Converged: {self.chains} chains agree "
                f"(R-hat {self.rhat:.3f}, {self.ess:,.0f} effective draws)."
            )
        failures = [check.failure for check in self.checks if not check.passed]
        many = self.chains >= MANY_CHAINS
        reasons = failures[:1] if self.chains < 2 or many else dict.fromkeys(failures)
        verdict = f"NOT converged: {'; '.join(reasons)}."
        if self.is_full_length and np.isfinite(self.rerun_shift) and not self._is_of_variable:
            figure = "prediction" if self.of_means else "probability"
            verdict += (
                f" The result averages {self.chains} independent chains. A second run would move "
                f"a row's average {figure} by about {self.rerun_shift:.3f}"
            )
            printed = f", and its printed one by about {self.printed_shift:.3f}"
            verdict += printed * bool(np.isfinite(self.printed_shift))
            verdict += ", in units of twice the outcome's standard deviation" * self.of_means + "."
        return verdict

    @property
    def advice(self) -> str:
        """What to change; empty if the run converged."""
        if self.converged:
            return ""
        if self.chains < 2:
            return "Run at least two chains; four are better."
        if self._is_of_variable:
            return (
                "Run longer, with more tune and draws, and with "
                f"brl={{'proposals_per_draw': {4 * self.proposals_per_draw}}}. If the chains still "
                "differ, many lists fit about as well: average more chains, and trust no one rule."
            )
        if self.chains >= MANY_CHAINS:
            return (
                "Many different lists fit about as well, so do not rely on single rules or on "
                "inclusion probabilities. A larger max_time makes the average steadier."
            )
        if "replace" not in self.acceptance:
            return "Use moves='auto', with warm-up: the paper's rarely converge on real tables."
        return (
            f"Run longer (draws={max(self.draws, 1000)}, "
            f"proposals_per_draw={4 * self.proposals_per_draw}), or make the posterior simpler: "
            "a lower max_cardinality, or fewer columns or rows. warm_start carries on from here."
        )

    def to_frame(self) -> pd.DataFrame:
        """The checks: value, limit, and whether it passed."""
        frame = pd.DataFrame(self.checks).set_index("name").rename_axis(None)
        return frame[["value", "limit", "passed"]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> Self:
        return cls(**plain)

    @property
    def notes(self) -> list[str]:
        """The figures that describe the run without judging it, as sentences."""
        rates = ", ".join(f"{move} {rate:.1%}" for move, rate in self.acceptance.items())
        notes = [
            f"{self.chains} x {self.draws:,} draws, {self.proposals_per_draw:,} proposals apart. "
            f"Log posterior {self.mean_log_posterior:,.1f} (sd {self.sd_log_posterior:.1f}).",
            f"Accepted: {rates}.",
        ]
        if self.temperatures > 1:
            notes.append(
                f"Up to {self.temperatures} temperatures, lowest swap rate "
                f"{self.lowest_swap_rate:.0%}, {self.round_trips:,} round trips."
            )
        return notes

    def to_text_frame(self) -> pd.DataFrame:
        """`to_frame`, with every cell as it is printed."""
        frame = self.to_frame()
        value = [f"{value:,.0f}" if value >= 100 else f"{value:.4g}" for value in frame["value"]]
        return frame.assign(value=value, passed=np.where(frame["passed"], "yes", "NO"))

    def __str__(self) -> str:
        parts = [self.verdict, self.to_text_frame().to_string(), "\n".join(self.notes), self.advice]
        return "\n\n".join(filter(None, parts))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        lines = "<br>".join(map(html.escape, filter(None, [*self.notes, self.advice])))
        table = self.to_text_frame().to_html(border=0)
        return f"<p><strong>{html.escape(self.verdict)}</strong></p>{table}<p>{lines}</p>"


def convergence_report(source: Any) -> Convergence:
    """Judge a run.

    Parameters
    ----------
    source : fitted BayesianRuleListClassifier, or the result of `pm.sample`
    """
    posterior = any_posterior(source)
    stats = {
        name: array.values for name, array in posterior.idata["sample_stats"].data_vars.items()
    }
    log_posterior = posterior.log_posterior
    traces = [log_posterior, posterior.lengths.astype(float), *posterior.other_traces()]
    moves = sorted(name.removesuffix("_tried") for name in stats if name.endswith("_tried"))
    tried = {move: int(stats[f"{move}_tried"].sum()) for move in moves}
    return Convergence(
        chains=log_posterior.shape[0],
        draws=log_posterior.shape[1],
        gelman_rubin=_rhat(log_posterior, "identity"),
        rhat=float(np.max([_rhat(trace, "rank") for trace in traces])),
        ess=float(np.min([_ess(trace) for trace in traces])),
        **_spread(posterior)._asdict(),
        printed_shift=float(posterior.idata["sample_stats"].attrs.get("printed_shift", np.nan)),
        mode_gap=float(stats["best_log_posterior"].max() - log_posterior.max(axis=1).min()),
        inclusion_gap=inclusion_gap(posterior),
        mean_log_posterior=float(log_posterior.mean()),
        sd_log_posterior=float(log_posterior.std(axis=1).min()),
        acceptance={m: float(stats[f"{m}_accepted"].sum() / n) for m, n in tried.items() if n},
        temperatures=int(stats["temperatures"].max()),
        lowest_swap_rate=float(stats["lowest_swap_rate"][:, -1].min()),
        round_trips=int(stats["round_trips"][:, -1].sum()),
        proposals_per_draw=int(stats["proposals"].max()),
        of_means=posterior.family is not None and posterior.family.name != "survival",
    )


def without_rows(idata: xr.DataTree) -> xr.DataTree:
    """The draws and the pool, less the training rows and whatever has a value for each."""
    constants = (
        idata["constant_data"]
        .to_dataset()
        .drop_dims(["row", "training_row", "byte"], errors="ignore")
    )
    stats = idata["sample_stats"].to_dataset()
    groups = {
        "posterior": idata["posterior"].to_dataset(),
        "sample_stats": stats.assign_attrs(_spread(as_posterior(idata))._asdict()),
        "constant_data": constants,
    }
    return xr.DataTree.from_dict(groups)


def _spread(posterior: Posterior) -> Spread:
    if posterior.has_rows:
        return prediction_spread(posterior)
    stored = posterior.idata["sample_stats"].attrs
    return Spread(*(float(stored.get(name, np.nan)) for name in Spread._fields))


def _is_constant(trace: np.ndarray) -> bool:
    """Equal lists in another order can differ in the last digits of their log posterior."""
    return bool(np.ptp(trace) <= 1e-9 * np.abs(trace).max())


def _rhat(trace: np.ndarray, method: str) -> float:
    from arviz_stats.base import array_stats  # slow to import, and predicting does without

    if trace.shape[0] < 2 or trace.shape[1] < 4:
        return np.nan
    if _is_constant(trace):
        return 1.0
    with np.errstate(all="ignore"):
        rhat = float(array_stats.rhat(trace, method=method))
        # Folded about its median, a trace of two values can be constant, which gives NaN.
        return float(array_stats.rhat(trace, method="z_scale")) if np.isnan(rhat) else rhat


def _ess(trace: np.ndarray) -> float:
    from arviz_stats.base import array_stats

    return float(trace.size if _is_constant(trace) else array_stats.ess(trace, method="bulk"))
