"""MEDS folders: invented ones, and the MIMIC-IV demo against its own tables."""

from datetime import datetime, timedelta

import meds
import polars as pl
import pyarrow.parquet
import pytest
from commands import run
from exports import read_folder, values_of
from polars.testing import assert_frame_equal

from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity
from protodoctor.core.errors import InputError
from protodoctor.features.extract import build_cohort
from protodoctor.prediction.meds_predictions import write_meds_predictions
from protodoctor.runner.plan import Plan
from protodoctor.runner.settings import resolve_settings

START = datetime(2020, 1, 10, 8)
DATASET = """stays: {admitted: IN, discharged: OUT, left_hospital: HOME, female: SEX//W}
variables:
  V//1: heart_rate
  V//2: {concept: creatinine, unit: µmol/L}
  V//3: coma_motor
"""
DEMO_TASK = "ICU Mortality first 24h"


def at(hours):
    return START + timedelta(hours=hours)


def write_folder(folder, dataset=DATASET, labels=None):
    """Subject 1 has two stays and dies in the second. Subject 2 dies at home, on a known day."""
    rows = [
        (1, None, "SEX//W", None, None),
        (1, datetime(1950, 6, 1), "MEDS_BIRTH", None, None),
        *[(1, at(0), "IN//Medical", None, None), (1, at(1), "V//1//bpm", 80, None)],
        *[(1, at(2), "V//2", 88.4, None), (1, at(3), "V//2//mg/dL", 2, None)],
        *[(1, at(4), "V//3", None, "Obeys commands"), (1, at(5), "V//11", 5, None)],
        *[(1, at(50), "OUT", None, None), (1, at(100), "IN//Surgical", None, None)],
        *[(1, at(101), "V//1//bpm", 130, None), (1, at(160), "OUT", None, None)],
        *[(1, at(160), "MEDS_DEATH", None, None), (1, at(160), "HOME", None, None)],
        *[(2, at(0), "IN", None, None), (2, at(0.5), "Sodium", 140, None)],
        *[(2, at(72), "OUT", None, None), (2, at(96), "HOME", None, None)],
        (2, datetime(2020, 1, 20), "MEDS_DEATH", None, None),
        (3, at(0), "V//1//bpm", 70, None),
    ]
    columns = ["subject_id", "time", "code", "numeric_value", "text_value"]
    table = pl.DataFrame(
        rows, columns, orient="row", schema_overrides={"numeric_value": pl.Float32}
    )
    (folder / "data").mkdir(parents=True)
    pyarrow.parquet.write_table(meds.DataSchema.align(table.to_arrow()), folder / "data/0.parquet")
    (folder / "dataset.yaml").write_text(dataset, encoding="utf-8")
    if labels:
        (folder / "tasks").mkdir()
        rows = [(subject, at(hours), label) for subject, hours, label in labels]
        table = pl.DataFrame(rows, ["subject_id", "prediction_time", "boolean_value"], orient="row")
        table.write_parquet(folder / "tasks" / "mortality.parquet")
    return folder


def cohort_of(data, work, **settings):
    plan = Plan(resolve_settings({"source": "meds", "data": data} | settings))
    read = read_folder(data, work, "meds", plan.source_plan.hours)
    identity = Identity(**plan.identity("corrected", plan.longest))
    split = Split(method=plan.settings.split, seed=0)
    return plan, build_cohort(read.stays, read.events, read.protocol, identity, split, [])


def test_stays_and_measurements_of_an_own_map(tmp_path):
    read = read_folder(write_folder(tmp_path / "meds"), tmp_path / "work", "meds")
    columns = ["stay_id", "care_unit", "age", "sex", "los_hours", "mortality", "icu_mortality"]
    assert read.stays[[*columns, "death_hours"]].rows() == [
        ("1-1", "Medical", 69, 1, 50, 1, 0, 160),
        ("1-2", "Surgical", 69, 1, 60, 1, 1, 60),
        ("2-1", None, None, 0, 72, 0, 0, 244),
    ]
    assert values_of(read, "heart_rate") == [("1-1", 1, 80), ("1-2", 1, 130)]
    assert values_of(read, "creatinine") == [("1-1", 2, 1), ("1-1", 3, 2)]
    assert values_of(read, "coma_motor") == [("1-1", 4, 6)]
    assert values_of(read, "sodium") == [("2-1", 0.5, 140)]
    counted = {reason: rows for reason, rows in read.rows["data"].items() if rows}
    assert counted == {
        "read": 20, "name not mapped": 1, "describes a stay": 12, "patient has no stay": 1,
        "kept": 6,
    }  # fmt: skip


def test_faults_are_named(tmp_path):
    with pytest.raises(InputError, match="no Parquet files under data/"):
        read_folder(tmp_path, tmp_path / "work", "meds")
    data = write_folder(tmp_path / "meds", dataset="title: Ours")
    with pytest.raises(InputError, match="has the code ICU_ADMISSION"):
        read_folder(data, tmp_path / "work", "meds")
    shard = data / "data/0.parquet"
    pl.read_parquet(shard).with_columns(time=1).write_parquet(shard)
    with pytest.raises(InputError, match="Column time"):
        read_folder(data, tmp_path / "work", "meds")


def test_labels_at_one_hour_fix_the_window(tmp_path):
    data = write_folder(tmp_path / "meds", labels=[(1, 124.5, False), (2, 24, True), (3, 24, True)])
    _, cohort = cohort_of(data, tmp_path / "work")
    assert cohort.samples.rows() == [("1-2", 24, 0), ("2-1", 24, 1)]
    with pytest.raises(InputError, match="hours=24"):
        resolve_settings({"source": "meds", "data": data, "hours": 48})


def test_labels_at_many_hours_are_an_hourly_task_whose_predictions_keep_their_times(tmp_path):
    labels = [(1, 3.5, False), (1, 7, True), (1, 70, True), (2, 30, False)]
    data = write_folder(tmp_path / "meds", labels=labels)
    plan, cohort = cohort_of(data, tmp_path / "work")
    assert cohort.samples.rows() == [("1-1", 3, 0), ("1-1", 7, 1), ("2-1", 30, 0)]
    risks = {"risk": pl.Series([0.25, 0.5, 0.125]), "alarm": pl.Series([1, 1, 0])}
    rows = cohort.samples.with_columns(model=pl.lit("lr"), seed=0, **risks)
    rows.write_parquet(tmp_path / "predictions.parquet")
    inputs = tmp_path / "predictions.parquet", tmp_path / "work/stays.parquet"
    write_meds_predictions(*inputs, data, None, plan.task, tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out/hourly/lr/seed0.parquet").rows() == [
        (1, at(3.5), False, True, 0.25),
        (1, at(7), True, True, 0.5),
        (2, at(30), False, False, 0.125),
    ]


def test_the_demos_label_file_and_splits(shared, tmp_path):
    data = shared / "mimic4-demo-meds"
    _, cohort = cohort_of(data, tmp_path / "work", task=DEMO_TASK)
    assert (len(cohort), cohort.labels.sum(), cohort.hours) == (74, 9, 24)
    splits = dict(pl.read_parquet(data / "metadata/subject_splits.parquet").iter_rows())
    pairs = {
        (splits[subject], part) for subject, part in cohort.stays["subject_id", "split"].rows()
    }
    assert pairs == {("train", "train"), ("tuning", "val"), ("held_out", "test")}


def test_the_demo_gives_the_same_measurements_as_its_tables(shared, tmp_path):
    added = ["lactate", "pao2", "creatinine", "urine_output"]
    work = "restricted/work/corrected"
    settings = {
        "source": "mimic4",
        "data": shared / "mimic4-demo",
        "add_variables": ",".join(added),
    }
    run(f"{work}/events.parquet", tmp_path / "out", **settings)
    read = read_folder(shared / "mimic4-demo-meds", tmp_path / "work", "meds", added=added)
    stays, events = (
        pl.read_parquet(tmp_path / "out" / work / f"{n}.parquet") for n in ("stays", "events")
    )
    # The tables also say when a result was stored, and keep a tie's loser if it was known sooner.
    events = events.unique(["stay_id", "hours", "variable"], keep="last", maintain_order=True)
    events = events.join(stays, "stay_id", maintain_order="left")
    in_unit = events.filter(pl.col("hours") <= pl.col("los_hours")).select(read.events.columns)
    # The demo's tables lack the chart's texts, so only MEDS has the capillary refill.
    numeric = read.events.filter(pl.col("variable") != "Capillary refill rate")
    assert read.events.height > numeric.height > 50_000
    assert_frame_equal(numeric, in_unit, rel_tol=1e-7)
    columns = [
        "stay_id",
        "subject_id",
        "age",
        "sex",
        "ethnicity",
        "care_unit",
        *read.source.facts[:5],
    ]
    assert_frame_equal(read.stays[columns], stays[columns], check_dtypes=False)
