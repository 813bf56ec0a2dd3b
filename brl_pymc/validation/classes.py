"""How predictions of classes are scored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.cells import quoted
from ..data.labels import Design, Labels, as_target, known_labels, learn_labels, positive_class
from ..data.percent import percent
from ..data.weights import Sampling, Weighting
from .decisions import Payoffs, read_payoffs
from .outcome import Outcome, refuse_options
from .risks import Risks
from .scores import Score, average, mean_score, ratio_score


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """Labels. Of two classes the `positive` one is the event; of more, each is in turn."""

    labels: Labels
    positive: int
    prevalence: Any = None
    threshold: float | None = None
    payoffs: Payoffs | None = None

    @classmethod
    def read(
        cls,
        y: Any,
        known: tuple[str, np.ndarray] | None = None,
        *,
        pos_label: Any = None,
        prevalence: Any = None,
        threshold: float | None = None,
        utilities: Any = None,
        costs: Any = None,
        **others: Any,
    ) -> Self:
        """Check raw labels and options. `known` are the target and the classes of a fit."""
        refuse_options(others, "classes")
        y = as_target(y)
        labels = known_labels(*known, len(y), y) if known else learn_labels(y)
        payoffs = None
        if utilities is not None or costs is not None:
            payoffs = read_payoffs(labels.classes, utilities, costs)
        if threshold is not None and (payoffs or len(labels.classes) > 2):
            raise ValueError("A threshold needs two classes, and no costs or utilities.")
        positive = positive_class(labels.classes, pos_label)
        return cls(labels, positive, prevalence, check_threshold(threshold), payoffs)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, labels=self.labels.take(rows))

    @property
    def figures(self) -> list[str]:
        return [f"{self.labels.name} = {label}" for label in self.labels.classes[self._shown]]

    @property
    def compared(self) -> list[str]:
        return ["auc", "accuracy", "log_loss"]

    @property
    def most_folds(self) -> tuple[int, str]:
        sizes = np.sort(np.bincount(self.labels.codes))
        return int(sizes[sizes > 0][-2:][0]), "rows each of two classes"

    @property
    def strata(self) -> np.ndarray:
        return self.labels.codes

    def sampling(self, weights: np.ndarray, groups: Any, weight_type: str) -> Sampling:
        if self.prevalence is not None and (absent := self._absent()):
            raise ValueError(f"A prevalence needs rows of each class, and none is {absent}.")
        design = replace(self._design, groups=groups, weight_type=weight_type)
        return design.sampling(replace(self.labels, weights=weights))

    def weighting(self, sampling: Sampling) -> tuple[np.ndarray, Weighting]:
        return self._design.evidence(sampling, self.labels)

    def as_evidence(self, sampling: Sampling) -> Labels:
        return self._design.as_evidence(sampling, self.labels)

    def fit_arguments(self) -> dict[str, Any]:
        return {"y": pd.Series(self.labels.classes[self.labels.codes], name=self.labels.name)}

    def predict(self, model: Any, X: Any) -> np.ndarray:
        probabilities = model.predict_proba(X)
        if len(model.classes_) == len(self.labels.classes):
            return probabilities
        complete = np.zeros((len(probabilities), len(self.labels.classes)))  # a fold lacked a class
        complete[:, pd.Index(self.labels.classes).get_indexer(model.classes_)] = probabilities
        return complete

    def expected(self, predicted: np.ndarray) -> np.ndarray:
        return predicted[:, self._shown]

    def observed(self, figure: int, weights: np.ndarray) -> Score:
        return mean_score(self.labels.codes == self._shown[figure], weights, "share")

    def events(self, figure: int, counts: np.ndarray) -> float:
        return float(counts @ (self.labels.codes == self._shown[figure]))

    def printed(self, rules: Any) -> tuple[np.ndarray, np.ndarray]:
        figures = np.concatenate([rules.probabilities[..., None], rules.intervals], axis=2)
        return rules.counts.sum(axis=1), figures[:, self._shown]

    def ranking(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        yield "auc", average(risks.auc() for risks in self._risks(predicted, weights))

    def scores(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[tuple[str, Score]]:
        return chain(self.risk_scores(predicted, weights), self.decision_scores(predicted, weights))

    def risk_scores(
        self, predicted: np.ndarray, weights: np.ndarray
    ) -> Iterator[tuple[str, Score]]:
        """The `scores` of the probabilities themselves."""
        codes, binary = self.labels.codes, len(self._shown) == 1
        of_truth = predicted[np.arange(len(codes)), codes]
        errors = np.einsum("ij,ij->i", predicted, predicted) - 2 * of_truth + 1
        yield "brier", mean_score(errors / 2 if binary else errors, weights, "positive")
        losses = -np.log(np.maximum(of_truth, np.finfo(float).eps))
        yield "log_loss", mean_score(losses, weights, "positive")

        each = list(self._risks(predicted, weights))
        yield "calibration_slope", average(risks.calibration_slope() for risks in each)
        for code, risks in zip(self._shown, each, strict=True):
            yield self._of(code, "calibration_intercept"), risks.calibration_intercept()
            ratio = ratio_score(weights * (codes == code), weights * predicted[:, code])
            yield self._of(code, "observed_expected"), ratio

    def decision_scores(
        self, predicted: np.ndarray, weights: np.ndarray
    ) -> Iterator[tuple[str, Score]]:
        """The `scores` of what is done with each row."""
        codes, binary, called = self.labels.codes, len(self._shown) == 1, self._called(predicted)
        yield "accuracy", mean_score(right := called == codes, weights, "share")
        for code in self._shown:
            among = {"sensitivity": codes == code, "specificity": codes != code}
            among |= {"ppv": called == code, "npv": called != code}
            for name, rows in among.items():
                if binary or name in ("sensitivity", "ppv"):
                    yield self._of(code, name), mean_score(right, weights * rows, "share")
        if self.payoffs:
            paid = self.payoffs.values[self.payoffs.best(predicted), codes]
            yield "cost" if self.payoffs.are_costs else "utility", mean_score(paid, weights)

    def decisions(self, predicted: np.ndarray) -> np.ndarray:
        return self.payoffs.best(predicted) if self.payoffs else self._called(predicted)

    def curves(self, predicted: np.ndarray, weights: np.ndarray) -> dict[str, pd.DataFrame]:
        if len(self._shown) > 1:
            return {}
        risks = next(self._risks(predicted, weights))
        return {"decision_curve": risks.net_benefit(), "spread": risks.spread()}

    def references(self) -> dict[str, Any]:
        from .references import reference_models  # their imports are slow

        return reference_models("classes", "logistic")

    def notes(self) -> list[str]:
        called = "A row is called its most probable class."
        if self.threshold is not None:
            called = f"A row is positive at a risk of {percent(self.threshold)} or more."
        elif self.payoffs and len(self._shown) == 1:
            usual = self.payoffs.actions.tolist()[self._usual_action()]
            called = f"A row is positive where the best action is not {usual!r}."
        elif self._actions_are_classes():
            called = "A row is called the class with the best expected payoff."
        notes = [f"The event is {self.figures[0]}. {called}" if len(self._shown) == 1 else called]
        if absent := self._absent():
            notes.append(f"No row is {absent}, so the scores that need one are blank.")
        return notes

    @property
    def _design(self) -> Design:
        return Design(prevalence=self.prevalence, pos_label=self.labels.classes[self.positive])

    @property
    def _shown(self) -> list[int]:
        n_classes = len(self.labels.classes)
        return [self.positive] if n_classes == 2 else list(range(n_classes))

    def _absent(self) -> str:
        classes = self.labels.classes
        absent = classes[np.bincount(self.labels.codes, minlength=len(classes)) == 0]
        return quoted(absent.tolist()) if len(absent) else ""

    def _of(self, code: int, score: str) -> str:
        return score if len(self._shown) == 1 else f"{score}[{self.labels.classes[code]}]"

    def _risks(self, predicted: np.ndarray, weights: np.ndarray) -> Iterator[Risks]:
        return (Risks(predicted[:, c], self.labels.codes == c, weights) for c in self._shown)

    def _usual_action(self) -> int:
        """What is best for a row that is certainly negative."""
        assert self.payoffs
        return int(self.payoffs.best(np.eye(2)[1 - self.positive]))

    def _actions_are_classes(self) -> bool:
        classes = sorted(map(str, self.labels.classes))
        return self.payoffs is not None and sorted(map(str, self.payoffs.actions)) == classes

    def _called(self, predicted: np.ndarray) -> np.ndarray:
        """The class that each row is treated as."""
        if self.threshold is not None:
            flagged = predicted[:, self.positive] >= self.threshold
        elif self.payoffs and len(self._shown) == 1:
            flagged = self.payoffs.best(predicted) != self._usual_action()
        elif self.payoffs and self._actions_are_classes():
            codes = pd.Index(self.labels.classes.astype(str))
            return codes.get_indexer(self.payoffs.actions.astype(str))[self.payoffs.best(predicted)]
        else:
            return predicted.argmax(axis=1)
        return np.where(flagged, self.positive, 1 - self.positive)


def check_threshold(threshold: Any) -> float | None:
    """The risk from which a row is positive, if one is given."""
    if not (threshold is None or (isinstance(threshold, Real) and 0 < float(threshold) < 1)):
        raise ValueError(f"threshold must lie between 0 and 1, not {threshold!r}.")
    return None if threshold is None else float(threshold)
