"""An hourly task through the workflow and the commands, on simulated patients."""

import json

import numpy as np
import polars as pl
import pytest
from commands import protodoctor, run
from sklearn.metrics import roc_auc_score


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("hourly") / "out"
    settings = {"simulation": "{patients: 200}", "protocols": "corrected", "seeds": 0}
    run("all", out, task="mortality-hourly", models="protodoctor-organs", **settings)
    return out


@pytest.fixture(scope="module")
def predictions(out):
    return pl.read_parquet(out / "restricted/predictions.parquet")


def test_the_clock_stands_beside_the_model_and_both_are_scored_on_every_hour(out, predictions):
    metrics = pl.read_csv(out / "shareable/metrics.csv")
    assert set(metrics["model"]) == {"protodoctor-organs", "clock"}
    for model, auroc in metrics.select("model", "auroc").rows():
        own = predictions.filter(model=model)
        assert own.select("stay_id", "hours").is_unique().all()
        assert auroc == pytest.approx(roc_auc_score(own["label"], own["risk"]))
    assert "Hour by hour" in (out / "shareable/report.html").read_text()


def test_the_commands_give_the_runs_risks(out, predictions):
    cohort = out / "restricted/corrected/hourly"
    files = cohort / "models/protodoctor-organs/seed0", cohort / "events.parquet"
    printed = pl.read_csv(protodoctor("predict", *files).stdout.encode())
    assert printed.columns == ["stay_id", "hours", "risk", "alarm"]
    theirs = predictions.filter(model="protodoctor-organs")
    both = theirs.join(printed.drop_nulls(), on=["stay_id", "hours"])
    assert both.height > 0.9 * theirs.height
    np.testing.assert_allclose(both["risk_right"], both["risk"], atol=1e-5)
    stay, hour, risk = both.select("stay_id", "hours", "risk").row(10)
    case = json.loads(protodoctor("explain", *files, "--stay", stay, "--hour", hour).stdout)
    assert case["risk"] == pytest.approx(risk, abs=1e-5)
