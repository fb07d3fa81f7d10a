"""Scores, intervals, stars and table formats, against scikit-learn and SciPy."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from interpret.glassbox import ExplainableBoostingClassifier
from scipy.stats import ttest_ind
from sklearn import metrics

from protodoctor.evaluation.bootstrap import intervals, resample_patients
from protodoctor.evaluation.risks import Risks
from protodoctor.features.scaling import Scaler
from protodoctor.metrics.ranking import areas
from protodoctor.models.tabular import ebm
from protodoctor.papers.protodoctor.tables import stars

seeds = st.integers(0, 10_000)


@given(seeds)
def test_areas_with_ties_and_resampling(seed):
    rng = np.random.default_rng(seed)
    labels, scores = np.r_[0, 1, rng.integers(0, 2, 40)], rng.integers(0, 12, 42) / 12
    weights = np.r_[1, 1, rng.integers(0, 3, 40)]
    y, s = labels.repeat(weights), scores.repeat(weights)
    precision, recall, _ = metrics.precision_recall_curve(y, s)
    expected = [
        metrics.roc_auc_score(y, s),
        metrics.average_precision_score(y, s),
        metrics.auc(recall, precision),
    ]
    assert [area[0] for area in areas(labels, scores, weights[None]).values()] == pytest.approx(
        expected
    )


@given(seeds)
def test_stars_are_welchs(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0, 1, 5), rng.normal(2, 2, 5)
    p = ttest_ind(a, b, equal_var=False).pvalue
    assert stars(pl.Series(a), pl.Series(b)) == "*" * sum([p < 0.1, p < 0.05, p < 0.01])


def test_a_patients_stays_are_drawn_together():
    weights = resample_patients(np.array([7, 7, 3, 9, 3]), np.array([0, 1, 0, 1, 0]), 200)
    assert (weights[:, [0, 2]] == weights[:, [1, 4]]).all()
    assert weights.std() > 0.5


def test_paired_intervals_hold_a_planted_gap_and_none_for_a_twin():
    rng = np.random.default_rng(0)
    labels, noise = rng.integers(0, 2, 2000), rng.normal(size=2000)
    stays = pl.DataFrame({"stay_id": range(2000), "subject_id": range(2000), "label": labels})
    runs = Risks(stays, {"a": [noise + labels], "twin": [noise + labels], "blind": [noise]})
    gaps = intervals(runs, 300).filter(metric="auroc", against="a")
    twin, blind = gaps.select("low", "high").rows()
    assert twin == (0, 0)
    assert -0.3 < blind[0] < 0.5 - 0.7602 < blind[1] < -0.22  # 0.7602 is Phi(1 / sqrt 2)


def test_scaling_fills_gaps_and_leaves_indicators():
    scaler = Scaler.fit(np.array([[1, 1, np.nan, 5], [3, 0, np.nan, 5]]), np.array([1, 0, 1, 1]))
    assert scaler.apply(np.array([[4, 1, np.nan, 6], [np.nan, 0, 2, 5]])).tolist() == [
        [2, 1, 0, 1],
        [0, 0, 2, 0],
    ]


@pytest.mark.filterwarnings("ignore:Missing values", "ignore:All-NaN")
def test_a_stored_ebm_scores_as_interpret_does():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 4)).round(1).astype(np.float32)
    labels = features[:, 0] ** 2 + features[:, 1] > 1
    features[::7, 0], features[:, 2], features[:, 3] = np.nan, 1, np.nan
    model = ExplainableBoostingClassifier(
        feature_types=["continuous"] * 4, interactions=0, outer_bags=1, max_rounds=100, n_jobs=1
    )
    model.fit(features[:300], labels[:300])
    stored = ebm.EBM()
    stored.restore(ebm.to_arrays(model))
    np.testing.assert_allclose(stored.logits(features), model.decision_function(features))


def test_the_hours_of_a_stay_are_drawn_together():
    """Thirty copies of each stay's sample say no more than one, so the interval stays as wide."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 200)
    stays = pl.DataFrame({"stay_id": range(200), "subject_id": range(200), "label": labels})
    once = stays.with_columns(model=pl.lit("m"), seed=0, risk=rng.normal(size=200) + labels)
    hourly = once.join(pl.DataFrame({"hours": range(30)}), how="cross")
    narrow, wide = (intervals(Risks.of(rows), 50) for rows in (once.with_columns(hours=1), hourly))
    assert narrow.row(0)[3:] == pytest.approx(wide.row(0)[3:])


def test_two_seeds_get_no_stars():
    assert stars(pl.Series([0.90, 0.91]), pl.Series([0.50, 0.51])) == ""
