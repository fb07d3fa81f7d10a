"""The workflow on the open data, against the reference extractor and the data's own records."""

import json
import re

import numpy as np
import polars as pl
import pytest
from commands import run
from polars.testing import assert_frame_equal

from protodoctor.api import predict
from protodoctor.features.cohort import StoredCohort

FEW_JOBS = "{job_per_model: false, appendix: {folds: 1}}"
KEY = ["stay_id", "hours", "variable"]


@pytest.fixture(scope="module")
def demo(shared, tmp_path_factory):
    out = tmp_path_factory.mktemp("demo") / "out"
    folders = {"data": shared / "mimic3-demo", "split_lists": shared / "benchmark-split"}
    run("all", out, hours=48, seeds=0, epochs=1, models="protodoctor,lr", study=FEW_JOBS, **folders)
    return out


@pytest.fixture(scope="module")
def benchmark(demo):
    return demo / "restricted/benchmark/48h"


@pytest.fixture(scope="module")
def expected(shared):
    return lambda name: pl.read_csv(
        shared / "mimic3-demo-expected" / name, infer_schema_length=None
    )


def test_cohort_split_labels_and_statics(benchmark, expected):
    ours, theirs = pl.read_parquet(benchmark / "stays.parquet"), expected("stays.csv")
    columns = [
        "stay_id",
        "subject_id",
        "split",
        "mortality",
        "los_hours",
        "ethnicity",
        "sex",
        "age",
    ]
    theirs = theirs.sort("stay_id").with_columns(pl.col("age").clip(upper_bound=90))
    assert_frame_equal(ours[columns], theirs[columns], check_dtypes=False, abs_tol=1e-4)


def test_counts_after_each_filter(benchmark):
    flow = StoredCohort(benchmark).facts["flow"]
    steps = ["all", "no_transfer", "single_stay", "adult", "measured"]
    assert [flow[step]["stays"] for step in steps] == [136, 126, 115, 114, 57]


def test_a_task_with_too_few_stays_says_so(demo):
    table = pl.read_csv(demo / "shareable/tables/tabular-5.csv")
    assert set(table["Mortality, AUROC"]) == {"Empty: under 50 stays of one outcome"}
    assert table["Mortality, AUROC, published"][0] == 86.3


def test_every_event(benchmark, expected):
    ours = pl.read_parquet(benchmark / "events.parquet")
    ours = ours.filter(~pl.col("variable").is_in(["age", "sex", "ethnicity"]))
    number = pl.col("value").cast(pl.Float64, strict=False)
    ours, theirs = (
        frame.with_columns(number=number, value=pl.when(number.is_null()).then("value")).sort(KEY)
        for frame in (ours, expected("events.csv.gz"))
    )
    assert ours.height == 24_496
    assert_frame_equal(ours, theirs, rel_tol=1e-14, abs_tol=0)


def test_hourly_grid(benchmark, expected):
    theirs = expected("hourly.csv.gz").sort("stay_id", "hour").drop("stay_id", "hour")
    assert json.loads((benchmark / "columns.json").read_text()) == theirs.columns
    ours = np.load(benchmark / "hourly.npy")
    assert (ours.shape, ours.dtype) == ((57, 48, 76), np.float32)
    np.testing.assert_allclose(ours.reshape(-1, 76), theirs.to_numpy(), rtol=1e-6)


def test_window_summaries(benchmark, expected):
    ours = pl.read_parquet(benchmark / "summaries.parquet").to_numpy()
    theirs = expected("summaries.csv.gz").sort("stay_id").cast(pl.Float64).to_numpy()
    assert ours.shape == (57, 1 + 714)
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def test_published_figures_stand_beside_ours_under_a_demo_warning(demo):
    assert re.search(r"0\.8668\s±\s0\.0013", (demo / "restricted/report.html").read_text())
    table = (demo / "shareable/tables/protodoctor-4.md").read_text()
    assert "DEMO DATA" in table
    assert "the scores are only in restricted/" in table
    assert "21,139" in (demo / "shareable/tables/cohort.csv").read_text()


def test_no_small_count_is_shared(demo):
    cohort = pl.read_csv(demo / "shareable/tables/cohort.csv", infer_schema=False)
    assert cohort.filter(pl.col("After the filter, or part") == "Validation")["Stays"][0] == "<10"
    for name in ("cohort", "characteristics", "subgroups", "tabular-1", "tabular-2"):
        table = pl.read_csv(demo / f"shareable/tables/{name}.csv", infer_schema=False)
        assert not [
            cell for row in table.rows() for cell in row if re.match(r"\d($| \()", cell or "")
        ]
    small = re.compile(r"<td[^>]*>\d</td>")
    assert not small.search((demo / "shareable/data.html").read_text())
    assert small.search((demo / "restricted/data.html").read_text())


@pytest.mark.parametrize("protocol", ["benchmark", "corrected"])
def test_predict_gives_the_runs_risks_on_real_stays(demo, protocol):
    folder = demo / f"restricted/{protocol}/48h"
    theirs = pl.read_parquet(demo / "restricted/predictions.parquet")
    theirs = theirs.filter(protocol=protocol, model="protodoctor")
    ours = predict(folder / "models/protodoctor/seed0", folder / "events.parquet")
    assert ours["risk"].null_count() == 0
    np.testing.assert_allclose(
        ours.join(theirs, on="stay_id", how="semi")["risk"], theirs["risk"], atol=1e-6
    )


def test_mimic4_goes_through_the_whole_workflow(shared, tmp_path):
    out, data = tmp_path / "out", shared / "mimic4-demo"
    run(
        "all",
        out,
        source="mimic4",
        data=data,
        hours=48,
        seeds=0,
        epochs=1,
        models="protodoctor-plus,xgboost",
        study=FEW_JOBS,
    )
    cohort = StoredCohort(out / "restricted/corrected/48h")
    stays = pl.read_csv(data / "icu/icustays.csv.gz", try_parse_dates=True)
    stays = stays.filter(pl.col("los") >= 2)
    assert cohort.stays["stay_id"].to_list() == sorted(stays["stay_id"])
    rates = pl.read_csv(
        data / "icu/chartevents.csv.gz", try_parse_dates=True, infer_schema_length=None
    ).filter(itemid=220045)
    rates = rates.join(stays, on="stay_id").filter(
        (pl.col("charttime") - pl.col("intime")).dt.total_seconds().is_between(0, 48 * 3600),
        pl.col("valuenum").is_between(10, 300),
    )
    assert sorted(cohort.events.filter(variable="Heart Rate")["value"]) == sorted(rates["valuenum"])
    assert (
        cohort.events.filter(variable="Glascow coma scale total")["stay_id"].n_unique()
        == stays.height
    )
    assert "MIMIC-IV demo" in (out / "shareable/report.html").read_text()


def test_physionet_2012(shared, tmp_path):
    settings = {"source": "physionet2012", "data": shared / "physionet2012", "hours": 48}
    assert "split=hash" in run("extract", tmp_path / "out", fails=True, **settings)
    run("extract", tmp_path / "out", split="hash", **settings)
    cohort = StoredCohort(tmp_path / "out/restricted/corrected/48h")
    assert cohort.facts["flow"]["all"] == {"stays": 8000, "patients": 8000, "positive": 554 + 568}
    assert cohort.grid.shape == (8000 - 3 - 7, 48, 2 * 37)
    first = cohort.stays.select("stay_id", "age", "sex", "icu_type", "height", "weight").row(0)
    assert first == (132539, 54, 1, 4, None, None)
    assert cohort.events.filter(variable="HR").row(0) == (132539, pytest.approx(7 / 60), "HR", 73)
