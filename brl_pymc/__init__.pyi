from .data.datasets import load_tictactoe as load_tictactoe
from .data.datasets import load_titanic as load_titanic
from .data.files import read_table as read_table
from .estimators.compare import compare as compare
from .estimators.networks import MarkovBlanketClassifier as MarkovBlanketClassifier
from .estimators.networks import NaiveBayesClassifier as NaiveBayesClassifier
from .estimators.networks import TANClassifier as TANClassifier
from .estimators.portable import load as load
from .estimators.rule_list import BayesianRuleListClassifier as BayesianRuleListClassifier
from .model.build import build_model as build_model
from .model.step import RuleListStep as RuleListStep
from .posterior.convergence import convergence_report as convergence_report
from .posterior.inclusion import inclusion_probabilities as inclusion_probabilities
from .rules.antecedents import Antecedents as Antecedents
from .rules.mining import mine_antecedents as mine_antecedents
from .rules.rule_list import RuleList as RuleList

__version__: str
