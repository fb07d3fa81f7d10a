"""An hourly explanation: its hours add up, look only back, and name the planted change."""

import numpy as np
import polars as pl
import pytest
from invented_ward import fitted, records, ward

from protodoctor.explain.case import study_case
from protodoctor.features.events import to_file_form
from protodoctor.models.interface import logistic
from protodoctor.prediction.predict import predict
from protodoctor.report.case import case_html


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted("protodoctor-organs", ward(*records()), tmp_path_factory.mktemp("fit"))


@pytest.fixture(scope="module")
def events(model):
    """One stay, whose heart rate is steady until hour 20 and then climbs."""
    rows = [(0.0, "age", 60.0), (0.0, "sex", 1.0), (2.0, "creatinine", 1.0), (3.0, "weight", 80.0)]
    rows += [(hour - 0.5, "heart_rate", 80.0 + 5 * max(0, hour - 20)) for hour in range(1, 29)]
    frame = pl.DataFrame(rows, ["hours", "variable", "value"], orient="row")
    return to_file_form(frame.with_columns(stay_id=pl.lit("new")), model.card.description)


def test_each_hours_parts_add_up_to_the_risk_that_predict_gives(model, events):
    explanation = study_case(model, events, None, 26).explanation
    predicted = predict(model, events).filter(pl.col("hours") <= 26)
    history = explanation.history
    logits = [explanation.baseline + own.cohort + sum(own.organs.values()) for own in history]
    np.testing.assert_allclose(logistic(np.array(logits)), predicted["risk"], rtol=1e-4)
    assert [own.alarm for own in history] == predicted["alarm"].cast(bool).to_list()
    assert (history[-1].hours, history[-1].risk) == (26, pytest.approx(explanation.risk))


def test_the_planted_change_is_named_with_the_patients_own_values(model, events):
    case = study_case(model, events, None, 26)
    change = case.explanation.changes[0]
    assert (change.organ, change.since, change.variables) == ("circulation", 20, ["heart_rate"])
    assert change.contribution > 1
    assert change.text == "heart rate up from 80 to 110/min"
    page = case_html(case)
    assert change.text in page and "In alarm since hour 2" in page


def test_an_earlier_hour_is_explained_without_what_came_later(model, events):
    whole = study_case(model, events, None, 15).explanation
    cut = study_case(model, events.filter(pl.col("hours") < 16), None, 15).explanation
    assert whole == cut
    assert not whole.history[-1].alarm
    cited = {(own.stay_id, own.hours) for own in model.card.cited}
    assert {(course.stay_id, course.hours) for course in whole.courses} <= cited
