"""Our forests against scikit-learn's."""

import numpy as np
import pytest
import skops.io
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from protodoctor.core.errors import InputError
from protodoctor.core.formats import upgrade_forest
from protodoctor.models.tabular.estimator import Rows
from protodoctor.models.tabular.forest import Forest, Grower, join_trees, predict, regress


def table(rows, seed):
    """Smooth columns, coarse ones with many ties, an indicator and a constant."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 9)).astype(np.float32)
    x[:, 3:7], x[:, 7], x[:, 8] = x[:, 3:7].round(1), x[:, 7] > 0, 2
    signal = x[:, 0] ** 2 + x[:, 1] * x[:, 7] + x[:, 3] - 2
    return x, signal + rng.normal(size=rows), (rng.random(rows) < expit(signal)).astype(int)


@pytest.mark.parametrize(("seed", "rows"), [(0, 3000), (1, 9000), (2, 70_000)])
def test_a_tree_that_tries_every_column_is_scikit_learns(seed, rows):
    (x, number, label), new = table(rows, seed), table(500, 9)[0]
    weights = np.random.default_rng(seed).poisson(1, rows) * (1 + label / 3)
    grower = Grower(x, tried=x.shape[1], depth=3)
    ours = [predict(join_trees([grower.tree(y, weights, 0)]), new) for y in (number, label)]
    regressor = DecisionTreeRegressor(max_depth=3).fit(x, number, weights)
    classifier = DecisionTreeClassifier(max_depth=3).fit(x, label, weights)
    np.testing.assert_allclose(ours[0], regressor.predict(new), atol=1e-9)
    np.testing.assert_allclose(ours[1], classifier.predict_proba(new)[:, 1], atol=1e-9)


def test_a_whole_tree_gives_back_its_targets_even_if_it_tries_one_column():
    x, number, _ = table(400, 0)
    tree = Grower(x, tried=1, depth=None).tree(number, np.ones(len(x)), 0)
    np.testing.assert_allclose(predict(join_trees([tree]), x), number)


@pytest.mark.parametrize("depth", [5, None])
def test_risks_differ_from_scikit_learns_as_two_of_its_seeds_do(depth):
    (x, _, y), (new, _, truth) = table(1500, 0), table(1500, 1)
    ours = expit(Forest(150, depth).fit(Rows(x, y, np.arange(len(y)))).logits(new))
    one, other = (
        RandomForestClassifier(150, max_depth=depth, random_state=seed)
        .fit(x, y)
        .predict_proba(new)[:, 1]
        for seed in (0, 1)
    )
    assert np.abs(ours - one).mean() < 1.3 * np.abs(other - one).mean()
    assert roc_auc_score(truth, ours) == pytest.approx(roc_auc_score(truth, one), abs=0.005)


def test_balanced_weights_make_the_outcomes_equally_likely():
    x, _, y = table(4000, 0)
    blind = Rows(x[:, 8:], y, np.arange(len(y)))
    risks = [expit(Forest(20, 3, how).fit(blind).logits(x[:1, 8:])) for how in (None, "balanced")]
    np.testing.assert_allclose(np.ravel(risks), [y.mean(), 0.5], atol=0.01)
    with pytest.raises(InputError, match="class_weight null or balanced"):
        Forest(class_weight="even").fit(blind)


def test_regression_differs_from_scikit_learns_as_two_of_its_seeds_do():
    (x, y, _), new = table(800, 0), table(800, 1)[0]
    one, other = (RandomForestRegressor(50, random_state=s).fit(x, y).predict(new) for s in (0, 1))
    assert np.abs(regress(x, y, new, 50) - one).mean() < 1.2 * np.abs(other - one).mean()


def test_a_forest_of_format_2_keeps_its_risks():
    (x, _, y), new = table(500, 0), table(500, 1)[0]
    stored = RandomForestClassifier(7, class_weight={0: 1, 1: 3}, random_state=0).fit(x, y)
    forest = Forest()
    forest.restore(upgrade_forest({"estimator": np.frombuffer(skops.io.dumps(stored), np.uint8)}))
    np.testing.assert_allclose(
        expit(forest.logits(new)), stored.predict_proba(new)[:, 1], atol=1e-8
    )
