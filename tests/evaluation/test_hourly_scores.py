"""The ward's figures by hand, the utility on the real stays, and sites held out."""

import numpy as np
import polars as pl
import pytest
from invented_ward import recipe_of, records, ward
from sklearn.metrics import roc_auc_score

from protodoctor.cohorts.tasks import load_tasks
from protodoctor.evaluation.hourly import hourly_scores
from protodoctor.evaluation.sites import held_out_scores, site_groups, site_parts
from protodoctor.metrics.alarms import utility
from protodoctor.report.context import ReportContext
from protodoctor.report.hourly import hourly_section

SEPSIS = load_tasks()["sepsis"]
# By stay: its hours, the hour of its sepsis, and the hours at which the model alarms.
STAYS = {
    1: (30, 27, [2, 3, 4, 18, 19, 20, 21]),
    2: (20, 17, [1, 18, 19, 20]),
    3: (22, None, [1, 22]),
    4: (24, 21, list(range(6, 11))),
}


@pytest.fixture(scope="module")
def predictions():
    rows = [
        (stay, hour, int(onset is not None and hour >= onset - 6), int(hour in alarms))
        for stay, (hours, onset, alarms) in STAYS.items()
        for hour in range(1, hours + 1)
    ]
    frame = pl.DataFrame(rows, ["stay_id", "hours", "label", "alarm"], orient="row")
    risk = pl.col("alarm") / 2 + pl.col("hours") / 100
    return frame.with_columns(risk=risk, model=pl.lit("m"), seed=0)


@pytest.fixture(scope="module")
def scores(predictions):
    onsets = [onset for _, onset, _ in STAYS.values()]
    stays = pl.DataFrame(
        {"stay_id": list(STAYS), "subject_id": [7, 7, 8, 9], "event_hours": onsets}
    )
    return hourly_scores(predictions, stays, SEPSIS, draws=50)


def test_the_wards_figures_by_hand(scores, predictions):
    whole = dict(scores.filter(span="all").select("metric", "value").rows())
    assert whole["alarms_per_day"] == pytest.approx(7 / 4)
    assert whole["hours_in_alarm"] == pytest.approx(18 / 96)
    assert whole["caught"] == pytest.approx(2 / 3)  # stay 2's alarms are too early or too late
    assert whole["hours_ahead"] == 9  # the lower of 9 and 15
    columns = [predictions[name].to_numpy() for name in ("stay_id", "label", "alarm")]
    assert whole["utility"] == pytest.approx(utility(*columns))


def test_a_span_is_scored_on_its_own_hours(scores, predictions):
    span = predictions.filter(pl.col("hours").is_between(13, 24))
    found = dict(scores.filter(span="13 to 24").select("metric", "value").rows())
    assert found["auroc"] == pytest.approx(roc_auc_score(span["label"], span["risk"]))
    assert found["risk_over_rate"] == pytest.approx(span["risk"].mean() / span["label"].mean())
    assert "1 to 6" not in scores["span"]  # no hour there is positive


def test_a_patients_hours_are_drawn_together(scores):
    # Three patients: the one with two stays has one of two events caught, and another one of one.
    caught = scores.filter(span="all", metric="caught")
    assert caught.select("low", "high").row(0) == (0.5, 1)


def test_scores_of_few_stays_are_not_shared_for_credentialed_data(scores):
    origin = {"source": "s", "title": "S", "credit": "", "split": "hash", "credentialed": True}
    context = ReportContext(**origin, task=SEPSIS)
    shared, exact = (
        hourly_section(own, (), scores, None, {"m": "M"}, [])
        for own in (context, context.restricted)
    )
    assert not shared.blocks[0].rows and not shared.findings
    assert "1.75 alarms per patient-day, M catches 67% of the events" in exact.findings[0]


def test_a_held_out_site_shares_no_patient_with_what_is_learned_from(tmp_path):
    stays, events = records()
    cohort = ward(stays.with_columns(subject_id=pl.col("stay_id") // 2), events)
    for site, training, validation, held_out in site_parts(cohort):
        assert held_out.stays.equals(cohort.stays.filter(site=site))
        for part, name in [(training, "train"), (validation, "val")]:
            assert set(part.stays["split"]) == {name}
            assert not set(part.stays["subject_id"]) & set(held_out.stays["subject_id"])
    scores = held_out_scores(cohort, *recipe_of("lr"), 20, tmp_path).filter(metric="auroc")
    assert scores["site"].to_list() == ["North", "South"]
    assert scores["value"].min() > 0.9


def test_many_sites_are_held_out_in_groups_and_a_single_one_is_not():
    stays = pl.DataFrame({"site": np.arange(100).astype(str).repeat(2)})
    groups = site_groups(stays)
    assert len(groups) == 5
    assert sorted(site for own in groups.values() for site in own) == sorted(set(stays["site"]))
    assert site_groups(stays.head(2)) == {}
