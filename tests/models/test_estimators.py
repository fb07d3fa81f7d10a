"""The study's solvers, against pyGAM, scikit-learn and mlxtend."""

import numpy as np
import pytest
from mlxtend.feature_selection import SequentialFeatureSelector
from pygam import LogisticGAM, f, s
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_score

from protodoctor.cohorts.splits import patient_ranks
from protodoctor.core.errors import InputError
from protodoctor.metrics.calibration import calibration
from protodoctor.models.tabular import splines
from protodoctor.models.tabular.igann import IGANN
from protodoctor.models.tabular.lasso import fit_lassos
from protodoctor.models.tabular.linear import Logistic
from protodoctor.models.tabular.model import Rows
from protodoctor.models.tabular.splines import SplineGAM
from protodoctor.models.tabular.steps import StepGAM
from protodoctor.models.tabular.trees import Boosted, Forest, Tree
from protodoctor.papers.gam_study import selection, tuning
from protodoctor.papers.gam_study.settings import StudyModel


def planted(rows=2000, seed=0):
    """A U, a line, noise and an indicator."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4)).astype(np.float32)
    x[:, 3] = x[:, 3] > 0
    return x, (rng.random(rows) < expit(0.7 * x[:, 0] ** 2 + x[:, 1] + x[:, 3] - 2.5)).astype(int)


@pytest.mark.parametrize(("count", "smoothing"), [(5, 100), (10, 1), (20, 1000)])
def test_splines_are_pygams_also_beyond_the_training_range(count, smoothing):
    x, y = planted()
    x = np.column_stack([x, 1 - x[:, 3]])
    terms = [s(k, n_splines=count, lam=smoothing) for k in range(3)]
    peer = LogisticGAM(terms[0] + terms[1] + terms[2] + f(3, lam=smoothing), tol=1e-8)
    new = x[:200] * np.array([2, 2, 2, 1, 1], np.float32)
    np.testing.assert_allclose(
        SplineGAM(count, smoothing).fit(x, y).predict_proba(new)[:, 1],
        peer.fit(x[:, :4].astype(float), y).predict_proba(new[:, :4].astype(float)),
        atol=1e-4,
    )


def test_splines_settle_with_twin_constant_and_more_columns_than_rows():
    x, y = planted(60)
    wide = np.column_stack([x, x, np.full(60, 3), np.random.default_rng(1).normal(size=(60, 80))])
    assert (SplineGAM(6, 10).fit(wide, y).predict(wide) == y).all()


@pytest.mark.parametrize(
    "estimator",
    [
        Logistic(),
        Logistic(penalty="l1"),
        Tree(),
        Forest(20),
        Boosted(20, 3),
        SplineGAM(8, 1),
        IGANN(),
        StepGAM(outer_bags=1, rounds=200),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learn_can_clone_and_cross_validate_each(estimator):
    assert cross_val_score(estimator, *planted(), cv=2, scoring="roc_auc").min() > 0.68


@pytest.mark.parametrize(
    ("estimator", "path"),
    [
        (Forest(5), {"trees": 12}),
        (Boosted(5), {"trees": 12}),
        (SplineGAM(8, 100), {"smoothing": 1}),
        (Logistic(0.01), {"C": 1}),
    ],
)
def test_a_step_along_a_path_equals_a_fresh_fit(estimator, path):
    x, y = planted()
    fresh = clone(estimator).set_params(**path).fit(x, y)
    estimator.set_params(warm_start=True).fit(x, y).set_params(**path).fit(x, y)
    np.testing.assert_allclose(estimator.predict_proba(x), fresh.predict_proba(x), atol=1e-3)


def test_igann_is_additive_and_learns_the_curve_that_a_line_misses():
    (x, y), (new, truth) = planted(), planted(seed=1)
    model = IGANN().fit(x, y)
    mixed = [np.column_stack([a[:, :1], b[:, 1:]]) for a, b in ((x, new), (new, x))]
    np.testing.assert_allclose(
        *(sum(map(model.decision_function, pair)) for pair in (mixed, (x, new))), atol=1e-4
    )
    gam, line = (roc_auc_score(truth, m.decision_function(new)) for m in (model, model.linear_))
    assert gam > line + 0.05


def test_a_falling_feature_never_raises_the_risk():
    x, y = planted()
    model = StepGAM(outer_bags=2, rounds=200, falling=(0,)).fit(x, y)
    along = np.zeros((100, 4))
    along[:, 0] = np.linspace(-3, 3, 100)
    steps = np.diff(model.decision_function(along))
    assert steps.max() <= 1e-9 < -steps.min()


def test_more_bags_are_added_to_the_earlier_ones():
    x, y = planted()
    model = StepGAM(outer_bags=1, rounds=100, warm_start=True).fit(x, y)
    first = model.decision_function(x)
    second = StepGAM(outer_bags=2, rounds=100, seed=1).fit(x, y).decision_function(x)
    together = model.set_params(outer_bags=3).fit(x, y).decision_function(x)
    np.testing.assert_allclose(together, (first + 2 * second) / 3, atol=1e-6)


def test_lassos_are_scikit_learns():
    x, y = planted()
    columns = np.vstack([np.ones(len(y), np.float32), x.T])
    peer = LogisticRegression(l1_ratio=1, C=0.02, solver="saga", tol=1e-6, max_iter=5000).fit(x, y)
    ours = fit_lassos(columns[None], y, np.zeros((1, 5)), 50)[0]
    np.testing.assert_allclose(ours, np.r_[peer.intercept_, peer.coef_[0]], atol=2e-3)
    assert (ours == 0).any()


def test_selection_floats_a_decoy_out_as_mlxtend_does():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 12))
    x[:, 0] = (x[:, 1:4].sum(axis=1) + rng.normal(size=1500)) / 2  # the best alone, then useless
    y, fold = (
        (rng.random(1500) < expit(1.5 * x[:, 1:4].sum(axis=1))).astype(int),
        np.arange(1500) % 5,
    )
    estimator = LogisticRegression(l1_ratio=1, C=1 / selection.penalty_for(1200), solver="saga")
    cv = list(PredefinedSplit(fold).split())
    peer = SequentialFeatureSelector(estimator, 5, floating=True, scoring="roc_auc", cv=cv).fit(
        x, y
    )
    ours = selection.select(x, y, fold, 5)
    assert (ours[0], set(ours[2])) == ((0,), {1, 2, 3})
    assert [set(chosen) for chosen in ours[:3]] == [
        set(peer.subsets_[n]["feature_idx"]) for n in (1, 2, 3)
    ]


def test_tuning_finds_the_only_setting_that_can_fit():
    x, y = planted(3000)
    grid = {"trees": [1, 30, 60], "depth": [1, 2, 3], "rate": [1e-6, 1e-5, 0.2]}
    model = StudyModel(
        label="",
        code="models.tabular.trees:Boosted",
        family="black box",
        preset={},
        path="trees",
        grid=grid,
    )
    best = tuning.tune(model, Rows(x, y, np.arange(3000)), np.ones(4, bool), 1000)
    assert (best["rate"], best["trees"] > 1) == (0.2, True)


def test_a_fit_that_does_not_converge_is_named(monkeypatch):
    monkeypatch.setattr(splines, "MOST_STEPS", 1)
    with pytest.raises(InputError, match=r"SplineGAM .*'splines': 7.* did not converge"):
        tuning.fit(SplineGAM(7), Rows(*planted(), np.arange(2000)))


@pytest.mark.parametrize("seed", range(3))
def test_folds_keep_patients_whole_and_outcomes_even(seed):
    rng = np.random.default_rng(seed)
    patients, labels = rng.integers(0, 1500, 2000), rng.random(2000) < 0.1
    fold = (5 * patient_ranks(labels, patients, seed)).astype(int)
    assert len(set(zip(patients, fold, strict=True))) == len(set(patients))
    assert np.ptp(np.bincount(fold, labels)) < 12


def test_calibration_recovers_a_planted_slope_and_shift():
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 1.5, 40_000)
    labels = rng.random(40_000) < expit(logits)
    assert calibration(labels, expit(2 * logits))["calibration_slope"] == pytest.approx(
        0.5, abs=0.02
    )
    assert calibration(labels, expit(logits - 1))["calibration_intercept"] == pytest.approx(
        1, abs=0.05
    )
    assert calibration(labels, np.full(40_000, 0.3))["calibration_slope"] is None
