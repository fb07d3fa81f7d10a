"""`evaluate` on the model's own data, on another hospital's, and on what was stored before."""

import re

import invented_ward
import numpy as np
import polars as pl
import pytest
from commands import protodoctor
from invented_icu import ORIGIN, PROTOCOL, cohort_of, fitted, records, unit, unit_model
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from protodoctor.api import InputError, evaluate, load_model, predict, save_model
from protodoctor.core.files import write_json
from protodoctor.core.schema import Static, Variable
from protodoctor.evaluation.extracted import ANY_SPLIT, Extracted
from protodoctor.evaluation.measures import Resampled
from protodoctor.evaluation.unseen import shared_patients
from protodoctor.evaluation.validation import Validation
from protodoctor.features.events import to_file_form
from protodoctor.features.extract import extract_cohort
from protodoctor.metrics.calibration import logit
from protodoctor.report.validation_files import write_validation
from protodoctor.sources.catalog import make_protocol

ELSEWHERE = ORIGIN.model_copy(update={"source": "tables", "title": "=St <b>", "credentialed": True})
COHORT_FILES = "stays.parquet events.parquet labels.parquet hourly.npy columns.json cohort.json"


def write_run(folder, stays, events, protocol=PROTOCOL, origin=ORIGIN, scanned=30, **identity):
    """Write what `extract` leaves in its `out`."""
    known = unit().identity.model_copy(update={"origin": origin} | identity)
    work = folder / "restricted/work/corrected"
    cohort = folder / f"restricted/corrected/{known.hours}h"
    for path in (work, cohort):
        path.mkdir(parents=True)
    stays.write_parquet(work / "stays.parquet")
    events.filter(pl.col("hours") <= scanned).write_parquet(work / "events.parquet")
    write_json(work / "protocol.json", protocol.model_dump())
    write_json(work / "source.json", {"release": None})
    inputs = ("stays.parquet", "events.parquet", "protocol.json", "source.json")
    outputs = [cohort / name for name in COHORT_FILES.split()]
    extract_cohort(*(work / name for name in inputs), known, ANY_SPLIT, [], *outputs)
    return folder


def other_hospital(count=700):
    """More of its patients die, its names are the concepts', and it measures no magnesium."""
    stays, events = records(count, seed=5, odds_ratio=2.5)
    names = {v.name: v.concept for v in PROTOCOL.description.variables if v.name != "Mg"}
    variables = [Variable.of(concept, name=concept) for concept in reversed(names.values())]
    protocol = make_protocol("corrected", variables, [Static.of("age"), Static.of("sex")])
    variable = pl.col("variable").cast(pl.String).replace_strict(names, default=None)
    events = events.with_columns(variable.cast(pl.Enum(protocol.description.names))).drop_nulls()
    as_text = pl.format("ENC-{}", pl.col("stay_id").cast(pl.String).str.zfill(4))
    stays, events = (frame.with_columns(stay_id=as_text) for frame in (stays, events))
    return stays, events.sort("stay_id", "hours", "variable"), protocol


@pytest.fixture(scope="module")
def model():
    model = unit_model()
    model.card.fingerprints = unit().facts["fingerprints"]
    return model


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"), *other_hospital(), ELSEWHERE)


def test_the_command_scores_and_recalibrates_on_another_hospital(model, elsewhere, tmp_path):
    save_model(model, tmp_path / "old")
    out, new = tmp_path / "out", tmp_path / "new"
    printed = protodoctor(
        "evaluate", tmp_path / "old", elsewhere, "--out", out, "--recalibrate", new
    )
    assert "risks are too low" in printed.stdout
    assert "these data lack: Magnesium." in printed.stdout

    risks = pl.read_parquet(out / "restricted/predictions.parquet")
    assert (risks.columns, risks.height) == (["stay_id", "hours", "label", "risk"], 700)
    stays, events = records(700, seed=5, odds_ratio=2.5)
    same = cohort_of(stays, events.filter(pl.col("variable") != "Mg"))
    np.testing.assert_allclose(risks["risk"], model.risks(same), atol=1e-6)

    row = pl.read_csv(out / "shareable/metrics.csv").row(0, named=True)
    assert row["auroc"] == pytest.approx(roc_auc_score(risks["label"], risks["risk"]))
    assert row["auprc"] == pytest.approx(average_precision_score(risks["label"], risks["risk"]))
    line = LogisticRegression(C=1e9, tol=1e-9).fit(
        logit(risks["risk"].to_numpy())[:, None], risks["label"]
    )
    assert row["calibration_slope"] == pytest.approx(line.coef_[0, 0], abs=1e-4)
    assert row["calibration_intercept_low"] < np.log(2.5) < row["calibration_intercept_high"]
    assert abs(row["recalibrated_calibration_intercept"]) < 0.05
    assert row["positive"] % 10 == 0
    assert (row["data"], row["turned_away"]) == ("'=St <b>", 700)

    page = (out / "shareable/report.html").read_text()
    assert not re.search("ENC-|St <b>", re.sub(r'base64,[^"]*', "", page))
    assert all(words in page for words in ("North", "Net benefit", "cross-validation"))
    assert (out / "restricted").stat().st_mode & 0o777 == 0o700

    again = predict(new, elsewhere / "restricted/corrected/24h/events.parquet")
    expected = line.predict_proba(logit(risks["risk"].to_numpy())[:, None])[:, 1]
    np.testing.assert_allclose(again["risk"], expected, atol=1e-4)
    assert "recalibrated on these very stays" in evaluate(new, elsewhere).alerts[0]


@pytest.mark.parametrize("settings", [{}, {"hours": 12}, {"where": "age >= 50"}])
def test_the_models_own_data_give_only_its_test_stays(model, tmp_path, settings):
    run = write_run(tmp_path, *records(), **settings)
    scored, test = evaluate(model, run).predictions, unit().part("test")
    kept = (test.stays["age"] >= (50 if "where" in settings else 0)).to_numpy()
    assert scored["stay_id"].equals(test.stays["stay_id"].filter(kept))
    np.testing.assert_allclose(scored["risk"], model.risks(test)[kept], atol=1e-6)


def test_test_stays_never_recalibrate(model):
    stays, events = records()
    is_test = unit().stays["split"] == "test"
    flipped = cohort_of(stays.with_columns(pl.col("mortality").xor(is_test.cast(pl.Int8))), events)
    flipped.facts["fingerprints"] = unit().facts["fingerprints"]
    one, other = (Validation(model, Extracted("", [c]), draws=20) for c in (unit(), flipped))
    assert one.recalibration.change == other.recalibration.change


def test_what_a_run_cannot_give_is_said(model, tmp_path):
    stays, events = records(60, seed=3)
    with pytest.raises(InputError, match=r"only the first 12 hours .* hours=24"):
        evaluate(model, write_run(tmp_path / "short", stays, events, scanned=12, hours=12))
    long_stay = unit().identity.task.model_copy(update={"label": "los_hours > 1"})
    run = write_run(tmp_path / "blind", stays.drop("mortality"), events, task=long_stay)
    with pytest.raises(InputError, match="has no deaths in hospital"):
        evaluate(model, run)
    with pytest.raises(InputError, match="holds no extracted cohort"):
        evaluate(model, tmp_path)
    small = evaluate(model, write_run(tmp_path / "small", *records(20, seed=3)))
    with pytest.raises(InputError, match="at least 10 stays of each outcome"):
        small.recalibrated()
    with pytest.raises(InputError, match="holds a run"):
        small.save(run)


def test_stays_that_predict_turns_away_are_scored_and_counted(model, tmp_path):
    stays, events = records(40, seed=3)
    cut = events.filter((pl.col("stay_id") >= 7) | (pl.col("hours") < 6))
    evaluation = evaluate(model, write_run(tmp_path / "run", stays.with_columns(mortality=0), cut))
    evaluation.save(tmp_path / "out")
    row = pl.read_csv(tmp_path / "out/shareable/metrics.csv").row(0, named=True)
    assert (row["stays"], row["turned_away"], row["auroc"]) == (40, 7, None)
    assert not evaluation.predictions["risk"].has_nulls()
    assert "may share patients" in evaluation.alerts[0]


def test_a_planted_shift_is_found_in_its_organ_and_variable():
    stays, events = records(300, seed=5)
    urea = pl.when(pl.col("variable") == "BUN").then(pl.col("value") * 2).otherwise("value")
    shifted = cohort_of(stays, events.with_columns(value=urea), origin=ELSEWHERE)
    model = fitted(cohort_of(*records(600)), "protodoctor-organs")
    validation = Validation(model, Extracted("", [shifted]), draws=100)
    first, second = validation.organs.head(2).iter_rows(named=True)
    assert first["organ"] == "kidneys"
    assert first["low"] > 2 * abs(second["value"])
    differing = validation.variables.filter(pl.col("differences") != "")
    assert differing.select("variable", "differences").rows() == [("BUN", "higher values")]


def test_an_hourly_model_is_scored_at_every_hour(tmp_path):
    model = invented_ward.fitted("lr", invented_ward.ward(*invented_ward.records(200)), tmp_path)
    ward = invented_ward.ward(*invented_ward.records(150, seed=1))
    validation = Validation(model, Extracted("", [ward]), draws=50)
    np.testing.assert_allclose(validation.predictions["risk"], model.risks(ward))
    assert {"auroc", "utility", "caught"} <= set(validation.metrics["metric"])
    write_validation(validation, tmp_path / "out")
    assert pl.read_csv(tmp_path / "out/shareable/metrics.csv")["utility_low"].item() > 0
    assert pl.read_parquet(tmp_path / "out/restricted/predictions.parquet").columns[-1] == "alarm"
    new, events = validation.recalibration.model, to_file_form(ward.events, ward.schema)
    assert predict(new, events)["alarm"].drop_nulls().sum() == predict(model, events)["alarm"].sum()


def test_intervals_are_those_of_plain_resampling(model):
    rows = Validation(model, Extracted("", [unit()])).predictions
    resampled, risks, labels = Resampled(rows, 20), rows["risk"].to_numpy(), rows["label"]
    scores, weights = resampled.scores(risks), resampled.weights[7]
    line = LogisticRegression(C=1e9, tol=1e-9).fit(logit(risks)[:, None], labels, weights)
    assert scores["calibration_slope"][7] == pytest.approx(line.coef_[0, 0], abs=0.01)
    assert scores["brier"][7] == pytest.approx(np.average((risks - labels) ** 2, weights=weights))
    benefit = resampled.net_benefits(risks).filter(threshold=0.2)["value"].item()
    assert benefit == pytest.approx(np.mean((risks >= 0.2) * np.where(labels, 1, -0.25)))


def test_sources_of_one_hospital_may_share_patients():
    def origin(source, title):
        return ORIGIN.model_copy(update={"source": source, "title": title})

    challenge = origin("physionet2012", "PhysioNet 2012")
    assert "may share patients" in shared_patients(challenge, origin("mimic3", "MIMIC-III"))
    assert "may share patients" in shared_patients(challenge, origin("meds", "MIMIC-IV"))
    assert shared_patients(challenge, origin("tables", "eICU")) is None


@pytest.mark.parametrize("protocol", ["corrected", "benchmark"])
def test_a_released_model_on_the_released_cohort(shared, tmp_path, protocol):
    released = shared / "format-1"
    model = load_model(released / protocol / "lr")
    evaluation = evaluate(model, released / "cohort")
    assert evaluation.counts == {"stays": 52, "positive": 6}
    if protocol == "corrected":
        own = predict(model, released / "cohort/restricted/corrected/48h/events.parquet")
        np.testing.assert_allclose(evaluation.predictions["risk"], own["risk"])
    assert "lacking" not in evaluation.variables["differences"].to_list()


def test_a_shorter_window_is_cut_from_a_released_cohort(shared, model):
    evaluation = evaluate(model, shared / "format-1/cohort")
    assert evaluation.predictions["hours"].to_list() == [24] * 52
    assert "Only the cohort corrected, 48 h" in evaluation.notes[0]
