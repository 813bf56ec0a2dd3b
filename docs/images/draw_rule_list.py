"""Draw the README's picture: ``python docs/images/draw_rule_list.py``."""

from pathlib import Path

from brl_pymc import BayesianRuleListClassifier, load_titanic, plot_rule_list

classifier = BayesianRuleListClassifier(random_state=0).fit(*load_titanic())
plot_rule_list(classifier).savefig(Path(__file__).with_name("rule-list.png"), dpi=170)
