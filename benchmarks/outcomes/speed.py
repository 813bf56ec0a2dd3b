"""``python -m benchmarks.outcomes.speed [TABLE...]``: default fits beside the classifier's.

The classifier gets the same rows, and whether the number or rate is above its median, or the event.
"""

import sys
import warnings
from functools import partial

from brl_pymc import BayesianRuleListClassifier

from ..stopwatch import cpu_seconds
from .tables import TABLES
from .trees import rule_list


def main() -> None:
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or TABLES:
        family, X, y = TABLES[name]()
        numbers = y.iloc[:, 0] / y.iloc[:, 1] if family == "poisson" else y
        labels = y["event"] if family == "survival" else numbers > numbers.median()
        line = [name]
        for model, target in (BayesianRuleListClassifier(), labels), (rule_list(family), y):
            model.set_params(random_state=0).fit(X, target)  # compiles all that the fit needs
            seconds = cpu_seconds(partial(model.fit, X, target))
            line.append(f"{seconds:.1f} s, {model.convergence_.verdict.split(':')[0]}")
        print(*line, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
