"""An explanation is true of the patient, of the stays that it cites, and of the risk."""

import copy
import re

import invented_ward
import numpy as np
import polars as pl
import pytest
from browser import printed_sheets, read_pages
from invented_unit import HOURS, from_events, organ_model, unit, with_values
from scipy.special import logit
from scipy.stats import binomtest, rankdata

from protodoctor.explain.case import Case, study_case, study_cases
from protodoctor.explain.ranges import spoken
from protodoctor.features.grid import clinical_values
from protodoctor.models.card import Calibration
from protodoctor.models.storage import load_model
from protodoctor.report.case import case_html, write_case


@pytest.fixture(scope="module")
def cases():
    return list(study_cases(organ_model(), unit().part("test").take(np.arange(12))))


@pytest.fixture(scope="module")
def healthy(cases):
    """The events of the stay with the lowest risk."""
    return min(cases, key=lambda case: case.explanation.risk).chart.events


def assert_honest(case, events):
    told = case.explanation
    total = told.baseline + told.cohort.contribution + sum(c.contribution for c in told.courses)
    assert total == pytest.approx(logit(told.risk), abs=1e-5)
    own = events.filter(pl.col("stay_id") == told.stay_id, pl.col("hours") <= told.hours)
    charted = set(own.select("variable", "hours", pl.col("value").cast(pl.Float64)).rows())
    assert told.findings
    for finding in told.findings + [f for organ in told.organs for f in organ.findings]:
        assert (finding.variable, finding.hours, finding.value) in charted
    for organ in told.organs:
        courses = [course for course in told.courses if course.organ == organ.name]
        assert organ.contribution == pytest.approx(sum(c.contribution for c in courses))
        assert sum(c.strength for c in courses) == pytest.approx(1 if organ.findings else 0)
        assert {finding.variable for finding in organ.findings} <= set(organ.variables)
    assert all(course.description.startswith("the cited stay") for course in told.courses)


def test_parts_add_up_and_cited_stays_are_training_stays_with_their_outcome(cases):
    outcomes = dict(unit().part("train").samples.select("stay_id", "label").rows())
    for case in cases:
        assert_honest(case, unit().events)
        assert all(outcomes[c.stay_id] == c.outcome for c in case.explanation.courses)
        assert not case.explanation.is_training_stay


def test_they_add_up_under_a_recalibration_too(cases):
    model = copy.copy(organ_model())
    model.card = model.card.model_copy(update={"calibration": Calibration(slope=0.6, intercept=1)})
    case = Case(model, cases[0].patient)
    assert_honest(case, unit().events)
    assert logit(case.explanation.risk) == pytest.approx(0.6 * logit(cases[0].explanation.risk) + 1)


def test_closer_is_the_share_of_training_stays_that_are_nearer(cases):
    training, case = unit().part("train"), cases[0]
    values, _ = clinical_values(np.r_[training.grid, case.patient.grid], training.schema)
    quarters = values.astype(float).reshape(len(values), 4, HOURS // 4, -1).mean(axis=2)
    percentiles = rankdata(quarters.astype(np.float32), axis=0) / len(training)
    for course in case.explanation.courses:
        measured = case.study.measured(case.model.organs[course.organ])
        distances = np.abs(percentiles[:-1] - percentiles[-1])[..., measured].mean(axis=(1, 2))
        nearer = distances < distances[training.rows_of([course.stay_id])[0]]
        assert course.closer == pytest.approx(nearer.mean(), abs=0.006)


def test_a_rising_urea_leads_and_a_fever_is_named_though_it_drives_nothing(healthy):
    events = with_values(with_values(healthy, "urea_nitrogen", 78, since=8), "temperature", 40, 12)
    case = Case(organ_model(), from_events(events))
    leading, first = (
        case.explanation.organs[0],
        healthy.filter(variable="urea_nitrogen")["value"][0],
    )
    assert leading.name == "kidneys"
    assert leading.findings[0].text == f"urea nitrogen 78 mg/dL, up from {first:g}"
    assert "Temperature 40 °C" in case_html(case)
    assert case.explanation.unfamiliar_organs.count("blood and infection") == 1
    similar = case.topics[0].similar
    validation = unit().part("val")
    assert similar.positive == validation.labels[similar.rows].sum()
    assert similar.positive / similar.stays > validation.labels.mean()
    exact = binomtest(similar.positive, similar.stays).proportion_ci(method="wilson")
    assert similar.interval == pytest.approx(tuple(exact))


def test_a_training_stay_is_known_by_its_id_or_its_values_but_not_by_its_id_alone(healthy):
    events = unit().part("train").take(np.array([5])).events
    versions = [
        events.with_columns(stay_id=pl.lit("another id")),
        with_values(events, "heart_rate", 120),
        healthy.with_columns(stay_id=pl.lit(events["stay_id"][0])),
    ]
    told = [Case(organ_model(), from_events(own)) for own in versions]
    assert [case.explanation.is_training_stay for case in told] == [True, True, False]
    assert "This is a training stay" in case_html(told[0])


def test_an_hourly_case_reads_only_the_past_and_cites_stays_at_an_hour(tmp_path):
    ward = invented_ward.ward(*invented_ward.records(200))
    model, test = invented_ward.fitted("protodoctor-organs", ward, tmp_path), ward.part("test")
    case = Case(model, test.take(np.arange(10)))
    assert case.explanation.hours == 10
    assert_honest(case, ward.events)
    labels = {(stay, hour): label for stay, hour, label in ward.part("train").samples.rows()}
    assert all(labels[c.stay_id, c.hours] == c.outcome for c in case.explanation.courses)
    assert f"at hour {case.explanation.best_match.hours}" in case_html(case)


def test_the_page_names_a_gross_finding_that_no_cited_stay_comes_near(healthy):
    assert "No cited stay" not in case_html(Case(organ_model(), from_events(healthy)))
    case = Case(organ_model(), from_events(with_values(healthy, "temperature", 43, since=8)))
    assert "comes near these findings: temperature 43 °C." in case_html(case)


def test_a_stay_with_no_measurement_cites_nobody(healthy):
    statics = healthy.filter(pl.col("variable").is_in(["age", "sex"]))
    case = Case(organ_model(), from_events(statics))
    assert (case.explanation.courses, case.explanation.findings) == ([], [])
    assert case_html(case).count("not measured<") == len(case.explanation.organs)


@pytest.mark.parametrize("name", ["protodoctor", "protodoctor-plus"])
def test_a_released_model_is_explained_as_honestly(shared, name):
    folder = shared / "format-1/corrected"
    events = pl.read_parquet(folder / "events.parquet")
    case = study_case(load_model(folder / name), events, events["stay_id"][0])
    assert_honest(case, case.chart.events)
    page = case_html(case)
    assert "outcome not stored" in page
    assert not re.search(r"\bdW\b|[Ll]ikeness", re.sub(r'src="[^"]*"', "", page))


def test_the_page_draws_what_it_names_fits_a_phone_and_prints_on_two_sheets(healthy, tmp_path):
    ill = {"urea_nitrogen": 78, "coma_total": 5, "temperature": 40, "heart_rate": 140}
    for name, value in ill.items():
        healthy = with_values(healthy, name, value, since=8)
    case, page = Case(organ_model(), from_events(healthy)), tmp_path / "case.html"
    write_case(case, page)
    (seen,) = read_pages(tmp_path, (page, 390, 800))
    assert (seen["width"], seen["brokenImages"]) == (390, 0)
    assert "risk of a <b>relapse</b>" in seen["text"]
    assert not re.search("death|died", seen["text"])
    for variable in case.patient.schema.variables:
        is_drawn = f'alt="{variable.label} over time"' in page.read_text(encoding="utf-8")
        is_named = spoken(variable) in seen["text"].lower()
        assert is_drawn == is_named or variable.name == "weight"  # which is a static value too
        assert is_drawn or variable.name not in ill
    assert len(printed_sheets(tmp_path, page)) <= 2
