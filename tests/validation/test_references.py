import numpy as np
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from brl_pymc.data.labels import learn_labels
from brl_pymc.validation.references import ReferenceTree

_LEAVES = ReferenceTree.settings


def test_cutting_one_tree_short_scores_as_growing_each_size():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(1500, 4)).astype(np.float32), rng.integers(1, 4, 1500)
    y = np.digitize(X[:, 0] * X[:, 1] + rng.normal(size=1500), [-0.5, 0.5])
    expected = np.zeros(len(_LEAVES))
    for train, test in KFold(3).split(X):
        for index, leaves in enumerate(_LEAVES):
            tree = DecisionTreeClassifier(
                criterion="log_loss", max_leaf_nodes=leaves, min_samples_leaf=5, random_state=0
            ).fit(X[train], y[train], weights[train])
            counts = np.full((tree.tree_.node_count, 3), 1 / 3)
            np.add.at(counts, (tree.apply(X[train]), y[train]), weights[train])
            seen = counts[tree.apply(X[test])]
            expected[index] -= weights[test] @ np.log(seen[range(500), y[test]] / seen.sum(axis=1))
    assert_allclose(
        ReferenceTree().losses(X, learn_labels(y, weights), KFold(3).split(X)), expected
    )
