"""The study's solvers, against pyGAM, scikit-learn and mlxtend."""

from dataclasses import replace

import numpy as np
import pytest
from mlxtend.feature_selection import SequentialFeatureSelector
from pygam import LogisticGAM, f, s
from safetensors.numpy import load, save
from scipy.special import expit, logit
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit

from protodoctor.cohorts.splits import patient_ranks
from protodoctor.core.errors import InputError
from protodoctor.metrics import regression
from protodoctor.metrics.calibration import calibration
from protodoctor.models.registry import built_in_models
from protodoctor.models.tabular import igann_solver, splines
from protodoctor.models.tabular.boosted_trees import BoostedTrees
from protodoctor.models.tabular.ebm import EBM
from protodoctor.models.tabular.estimator import Rows
from protodoctor.models.tabular.forest import Forest
from protodoctor.models.tabular.igann import IGANN
from protodoctor.models.tabular.logistic import Logistic
from protodoctor.models.tabular.splines import SplineGAM
from protodoctor.models.tabular.tree import Tree
from protodoctor.papers.gam_study import selection, tuning
from protodoctor.papers.gam_study.imputation import impute
from protodoctor.papers.gam_study.settings import Contender


def rows_of(x, y):
    return Rows(x.astype(np.float32), y, np.arange(len(y)))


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
        expit(SplineGAM(count, smoothing).fit(rows_of(x, y)).logits(new)),
        peer.fit(x[:, :4].astype(float), y).predict_proba(new[:, :4].astype(float)),
        atol=1e-4,
    )


def test_splines_settle_with_twin_constant_and_more_columns_than_rows():
    x, y = planted(60)
    wide = np.column_stack([x, x, np.full(60, 3), np.random.default_rng(1).normal(size=(60, 80))])
    assert ((SplineGAM(6, 10).fit(rows_of(wide, y)).logits(wide) > 0) == y).all()


@pytest.mark.parametrize(
    "estimator",
    [
        Logistic(),
        Logistic(penalty="l1"),
        Tree(),
        Forest(20),
        BoostedTrees(20, 3),
        SplineGAM(8, 1),
        IGANN(rounds=20),
        EBM(outer_bags=1, rounds=200),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_each_learns_and_comes_back_from_its_stored_arrays(estimator):
    new, truth = planted(seed=1)
    logits, restored = estimator.fit(rows_of(*planted())).logits(new), replace(estimator)
    restored.restore(load(save(estimator.weights())))
    assert roc_auc_score(truth, logits) > 0.68
    np.testing.assert_array_equal(restored.logits(new), logits)


@pytest.mark.parametrize(
    ("estimator", "step"),
    [
        (Forest(5), {"trees": 12}),
        (BoostedTrees(5), {"trees": 12}),
        (BoostedTrees(12), {"trees": 5}),
        (Forest(5), {"depth": 2}),
        (SplineGAM(8, 100), {"smoothing": 1}),
        (Logistic(0.01), {"C": 1}),
    ],
)
def test_a_step_along_a_path_equals_a_fresh_fit(estimator, step):
    rows = rows_of(*planted())
    fits = replace(estimator, **step).fit(rows), estimator.fit(rows).configure(**step).fit(rows)
    np.testing.assert_allclose(*(expit(fit.logits(rows.features)) for fit in fits), atol=1e-3)


def test_igann_is_additive_and_learns_the_curve_that_a_line_misses():
    (x, y), (new, truth) = planted(), planted(seed=1)
    gam, line = IGANN(rounds=60).fit(rows_of(x, y)), Logistic().fit(rows_of(x, y))
    mixed = [np.column_stack([a[:, :1], b[:, 1:]]) for a, b in ((x, new), (new, x))]
    np.testing.assert_allclose(*(sum(map(gam.logits, p)) for p in (mixed, (x, new))), atol=1e-4)
    assert roc_auc_score(truth, gam.logits(new)) > roc_auc_score(truth, line.logits(new)) + 0.05


@pytest.mark.parametrize("scale", [1, 5])
def test_iganns_conjugate_gradients_give_the_exact_solvers_risks(scale, monkeypatch):
    x, y = planted()
    twins = x[:, :2].repeat(8, axis=1) + np.random.default_rng(1).normal(0, 0.2, (len(y), 16))
    rows = rows_of(np.hstack([x, twins]), y)
    exact = IGANN(scale, rounds=8).fit(rows)
    monkeypatch.setattr(igann_solver, "FEWEST_FEATURES", 0)
    fast = IGANN(scale, rounds=8).fit(rows)
    assert len(fast.arrays["outer"]) == len(exact.arrays["outer"]) > 0
    np.testing.assert_allclose(*(expit(m.logits(rows.features)) for m in (fast, exact)), atol=1e-3)


def test_a_falling_feature_never_raises_the_risk():
    model = EBM(outer_bags=2, rounds=200, falling=(0,)).fit(rows_of(*planted()))
    along = np.zeros((100, 4))
    along[:, 0] = np.linspace(-3, 3, 100)
    steps = np.diff(model.logits(along))
    assert steps.max() <= 1e-9 < -steps.min()


def test_more_bags_are_added_to_the_earlier_ones():
    rows = rows_of(*planted())
    model = EBM(outer_bags=1, rounds=100).fit(rows)
    first = model.logits(rows.features)
    second = EBM(outer_bags=2, rounds=100, seed=1).fit(rows).logits(rows.features)
    together = model.configure(outer_bags=3).fit(rows).logits(rows.features)
    np.testing.assert_allclose(together, (first + 2 * second) / 3, atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*Early stopping criterion")
def test_iterative_imputation_is_scikit_learns_on_test_rows_too():
    rng = np.random.default_rng(0)
    x, training = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 4)), np.arange(300) < 200
    x[rng.random(x.shape) < [0.3, 0, 0.1, 0.2]] = np.nan
    limits = {"min_value": np.nanmin(x[:200], 0) - 1e-3, "max_value": np.nanmax(x[:200], 0) + 1e-3}
    peer = IterativeImputer(LinearRegression(), skip_complete=True, **limits).fit(x[training])
    np.testing.assert_allclose(impute("iterative linear", x, training, 0), peer.transform(x))


def test_lassos_are_scikit_learns():
    x, y = planted()
    columns = np.vstack([np.ones(len(y), np.float32), x.T])
    peer = LogisticRegression(l1_ratio=1, C=0.02, solver="saga", tol=1e-6, max_iter=5000).fit(x, y)
    ours = regression.fit_regressions(columns[None], y, np.zeros((1, 5)), 50)[0]
    np.testing.assert_allclose(ours, np.r_[peer.intercept_, peer.coef_[0]], atol=2e-3)
    assert (ours == 0).any()


@pytest.mark.parametrize("extreme", [8, 12, 16])
def test_a_lasso_settles_where_one_extreme_value_makes_full_steps_go_round(extreme):
    y = (np.arange(240) % 12 == 0).astype(int)
    x = np.where(np.arange(240) == 0, extreme, 0).astype(np.float32)
    own = 1 - 2 / extreme  # the one stay's risk, at which its pull equals the penalty
    intercept = logit((y.sum() - own) / 239)
    ours = regression.fit_regressions(np.array([[x * 0 + 1, x]]), y, np.array([[-2.4, 0]]), 2)[0]
    np.testing.assert_allclose(ours, [intercept, (logit(own) - intercept) / extreme], atol=2e-3)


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
    entry = built_in_models()["xgboost"]
    model = Contender(label="", family="black box", path="trees", grid=grid, entry=entry)
    best = tuning.tune(model, rows_of(x, y), np.ones(4, bool), 1000)
    assert (best["rate"], best["trees"] > 1) == (0.2, True)


def test_a_fit_that_does_not_converge_is_named(monkeypatch):
    monkeypatch.setattr(splines, "MOST_STEPS", 1)
    with pytest.raises(InputError, match=r"SplineGAM.*splines=7.* did not converge"):
        SplineGAM(7).fit(rows_of(*planted()))


def test_a_selection_that_does_not_converge_stops(monkeypatch):
    monkeypatch.setattr(regression, "MOST_STEPS", 1)
    with pytest.raises(InputError, match="did not converge"):
        selection.select(*planted(), np.arange(2000) % 5, 2)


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
