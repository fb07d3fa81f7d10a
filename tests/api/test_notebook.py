"""The Python API: the manual's example, and that it is the workflow's own code."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from invented_icu import HOURS, QUICK, cohort_of, fitted, records
from sklearn.metrics import roc_auc_score

from protodoctor import api

MANUAL = Path(__file__).parents[2] / "docs/python.md"
OWN_MODEL = "own_models:\n  bayes: {kind: scikit-learn, code: 'sklearn.naive_bayes:GaussianNB'}\n"


@pytest.fixture(scope="module")
def frames():
    stays, events = records(400)
    sex = pl.col("sex").replace_strict({1: "F", 2: "M"})
    stays = stays.select("stay_id", "subject_id", "mortality", "los_hours", "age", "site", sex)
    return stays, events.cast({"variable": pl.String})


@pytest.fixture(scope="module")
def data(frames):
    return api.data_from_frames(*frames, hours=HOURS)


@pytest.fixture(scope="module")
def model(data):
    return api.fit(data, "lr", tuning=QUICK["lr"])


def test_the_manuals_example_runs(frames, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1]
    quick = f'"protodoctor-organs", tuning={QUICK["protodoctor-organs"]})'
    names = {"stays": frames[0].to_pandas(), "events": frames[1].to_pandas()}
    exec(code.replace('"protodoctor-organs")', quick), names)

    case, evaluation = names["case"], names["evaluation"]
    assert case.risk == pytest.approx(evaluation.predictions["risk"][0], abs=1e-6)
    assert "Calibration slope" in evaluation._repr_html_()
    assert "not a medical device" in case._repr_html_()
    scores = api.validation_scores(names["baseline"])
    assert scores["learning_rate"].to_list() == [0.05, 0.2]
    assert scores["chosen"].to_list() == (scores["loss"] == scores["loss"].min()).to_list()
    assert api.evaluate("restricted/organs", names["data"]).predictions.equals(
        evaluation.predictions
    )

    new = evaluation.recalibrated()
    again = api.explain(new, names["data"].events, case.stay_id)
    total = again.baseline + again.cohort.contribution + sum(c.contribution for c in again.courses)
    assert total == pytest.approx(np.log(again.risk / (1 - again.risk)), abs=1e-5)
    assert again.risk != case.risk
    (many,) = api.explain_many(new, names["data"].events, [case.stay_id])
    assert many == again
    assert "_case" not in many.model_dump_json()


def test_frames_give_the_risks_of_the_workflows_code(data, model):
    cohort = cohort_of(*records(400))
    assert data.labels["split"].equals(cohort.stays["split"])
    expected = fitted(cohort).risks(cohort.part("test"))
    np.testing.assert_allclose(api.evaluate(model, data).predictions["risk"], expected, atol=1e-4)


def test_wide_frames_own_names_and_own_outcomes(frames, data):
    stays, events = frames
    wide = events.pivot("variable", index=["stay_id", "hours"], values="value")
    wide = wide.with_columns(Krea=pl.col("Creatinine") / 0.011312).drop("Creatinine")
    variables = {"Krea": {"concept": "creatinine", "unit": "µmol/L"}}
    renamed = stays.rename({"mortality": "aki"})
    own = api.data_from_frames(renamed, wide, task="aki", hours=HOURS, variables=variables)
    assert own.labels.equals(data.labels)
    np.testing.assert_allclose(own.features["creatinine: last"], data.features["creatinine: last"])
    with pytest.raises(api.InputError, match="cannot label the task mortality"):
        api.data_from_frames(renamed, wide)


def test_cross_validation_keeps_patients_whole_and_test_stays_out(data):
    metrics, predictions = api.cross_validate(data, "lr", folds=3, tuning=QUICK["lr"])
    stays = predictions.join(data.stays, on="stay_id")
    assert set(stays["stay_id"]) == set(data.stays.filter(pl.col("split") != "test")["stay_id"])
    assert stays.group_by("subject_id").agg(pl.col("fold").n_unique())["fold"].max() == 1
    auroc = metrics.filter(metric="auroc")["value"].item()
    assert auroc == pytest.approx(roc_auc_score(stays["label"], stays["risk"]))
    assert 0.7 < auroc < 0.9


def test_own_risks_are_compared_on_the_stays_that_all_have(data, model):
    ours = api.evaluate(model, data).predictions
    same = ours[5:].select(pl.col("stay_id").cast(pl.String), risk=pl.col("risk") / 2).to_pandas()
    table = api.compare(
        data, {"ours": model, "same": same, "age": data.stays.rename({"age": "risk"})}
    )
    auroc = table.filter(metric="auroc", model="ours")
    assert auroc["stays"][0] == ours.height - 5
    expected = roc_auc_score(ours["label"][5:], ours["risk"][5:])
    assert auroc.filter(against="")["value"].item() == pytest.approx(expected)
    assert auroc.filter(against="same").select("value", "low", "high").row(0) == (0, 0, 0)
    ages = data.stays.join(ours[5:], on="stay_id")
    gap = expected - roc_auc_score(ages["label"], ages["age"])
    assert auroc.filter(against="age")["value"].item() == pytest.approx(gap)
    with pytest.raises(api.InputError, match="several risks for one stay"):
        api.compare(data, {"twice": pl.concat([ours, ours])})


def test_a_model_of_ones_own_opens_with_its_config_file(data, tmp_path):
    config, folder = tmp_path / "config.yaml", tmp_path / "model"
    config.write_text(OWN_MODEL)
    own = api.fit(data, "bayes", configfile=config)
    api.save_model(own, folder)
    with pytest.raises(api.InputError, match="--configfile"):
        api.load_model(folder)
    opened = api.load_model(folder, config)
    assert api.predict(opened, data.events).equals(api.predict(own, data.events))


def test_mistakes_are_named(data, model, tmp_path):
    with pytest.raises(api.InputError, match="Did you mean 'xgboost'"):
        api.fit(data, "xgbost")
    with pytest.raises(api.InputError, match="lr setting 'penalty'"):
        api.fit(data, "lr", tuning={"penalty": 1})
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(api.InputError, match="is no model folder"):
        api.save_model(model, tmp_path)


def test_importing_it_waits_for_no_heavy_library():
    code = (
        "import sys, protodoctor.api; print({'torch', 'matplotlib', 'snakemake'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
