"""Every hourly model sees only the past, finds a planted sign, and is stored with its threshold."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented_ward import fitted, records, ward

from protodoctor.metrics.ranking import auroc
from protodoctor.models.registry import built_in_models
from protodoctor.models.storage import load_model, save_model
from protodoctor.models.thinning import Thinning

HOURLY = [name for name, entry in built_in_models().items() if "hourly" in entry.can]


@pytest.fixture(scope="module")
def cohort():
    return ward(*records())


@pytest.fixture(scope="module", params=HOURLY)
def model(request, cohort, tmp_path_factory):
    return fitted(request.param, cohort, tmp_path_factory.mktemp("fit"))


@settings(max_examples=6)
@given(hour=st.integers(2, 14), seed=st.integers(0, 1000))
def test_later_events_and_the_records_end_change_no_risk(model, hour, seed):
    stays, events = records(12, seed)
    other_stays, other_events = records(12, seed + 1)
    past = events.filter(pl.col("hours") <= hour)
    future = other_events.filter(pl.col("hours") > hour)
    ends = other_stays.select("last_hour", "sepsis_hours")
    versions = [
        (stays, events),
        (stays.with_columns(last_hour=hour), past),
        (stays.with_columns(ends), pl.concat([past, future]).sort("stay_id", "hours", "variable")),
    ]
    cohorts = [ward(*version) for version in versions]
    first, *others = (model.risks(own)[own.sample_hours <= hour] for own in cohorts)
    for risks in others:
        np.testing.assert_allclose(risks, first, rtol=1e-5)


def test_the_planted_sign_is_found_and_the_mean_risk_is_the_rate(model):
    fresh = ward(*records(600, seed=1))
    risks = model.risks(fresh)
    least = 0.5 if model.card.recipe.name == "clock" else 0.93
    assert auroc(fresh.labels, risks) > least
    assert risks.mean() == pytest.approx(fresh.labels.mean(), rel=0.25)


def test_a_stored_model_keeps_its_risks_and_threshold(model, cohort, tmp_path):
    save_model(model, tmp_path)
    stored, test = load_model(tmp_path), cohort.part("test")
    np.testing.assert_array_equal(stored.risks(test), model.risks(test))
    assert 0 < stored.card.threshold == model.card.threshold < 1


def test_thinning_shifts_the_log_odds_by_what_it_says(cohort):
    thinning = Thinning(positive_rate=0.5, negative_rate=0.1)
    drawn, whole = thinning.draw(cohort, 0).labels.mean(), cohort.labels.mean()
    shifted = np.log(drawn / (1 - drawn)) + thinning.shift
    assert shifted == pytest.approx(np.log(whole / (1 - whole)), abs=0.01)
