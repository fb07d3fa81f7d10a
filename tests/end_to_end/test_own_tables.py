"""The tutorial in docs/own-data.md, on the smallest budgets, with names that look like code."""

import csv
import json
import re
import shutil

import polars as pl
import pytest
from commands import protodoctor

from protodoctor.core.files import PIPELINE, read_json

MANUAL = (PIPELINE / "docs/own-data.md").read_text(encoding="utf-8")
TITLE = "=1+1 <script>alert(1)</script> {out} $(date) 'ICU' \\input"
NAME = "=<img src=x> $\\frac$ ^.*$'; --"
BUDGET = """
preset: quick
hours: 24
seeds: 0
models: lr
bootstrap: 20
study:
  folds: 2
  tasks: {los3: 2000, los7: 2000} # no stay is so long, which spares their folds
  variables: {tables: [heart_rate, urea_nitrogen, NAME]}
  selection: {keep: 2, furthest: 3}
  appendix: {imputations: [median]}
"""


@pytest.fixture(scope="module")
def results(shared, tmp_path_factory):
    home = tmp_path_factory.mktemp("tutorial")
    (home / "eicu").mkdir()
    shutil.copy(shared / "eicu-demo/patient.csv.gz", home / "eicu")
    hourly = pl.read_parquet(shared / "eicu-demo/hourly.parquet").rename({"mcv": NAME})
    hourly.write_parquet(home / "eicu/hourly.parquet")
    draft = protodoctor("inspect", "eicu", cwd=home).stdout
    shown, edited = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[:2]
    assert all(line in draft for line in shown.splitlines())
    described = re.sub(r"    time: .*\n", edited, draft)
    described = described.replace("title: eicu", f"title: {json.dumps(TITLE)}")
    described += f"  {json.dumps(NAME)}: {{unit: <b>fL, limits: [40, 160]}}\n"
    (home / "eicu/dataset.yaml").write_text(described, encoding="utf-8")
    (home / "budget.yaml").write_text(BUDGET.replace("NAME", json.dumps(NAME)))
    settings = ["--configfile", "budget.yaml", "--config", "source=tables", "data=eicu"]
    protodoctor("run", "all", "--cores", 2, *settings, cwd=home)
    return home / "results/tables"


def test_the_cohort_is_the_one_that_the_tables_hold(results, shared):
    patients = pl.read_csv(shared / "eicu-demo/patient.csv.gz", infer_schema_length=None)
    hourly = pl.read_parquet(shared / "eicu-demo/hourly.parquet")
    first_day = hourly.filter(pl.col("time").dt.total_hours() < 24)
    expected = patients.join(
        first_day.filter(pl.any_horizontal(pl.exclude("stay_id", "time").is_not_null())),
        left_on="patientunitstayid",
        right_on="stay_id",
        how="semi",
    ).filter(pl.col("unitdischargeoffset") >= 24 * 60, pl.col("hospitaldischargestatus") != "")
    cohort = results / "restricted/corrected/24h"
    labels = dict(pl.read_parquet(cohort / "labels.parquet")["stay_id", "label"].rows())
    died = expected["hospitaldischargestatus"] == "Expired"
    assert labels == dict(zip(expected["patientunitstayid"], died, strict=True))
    events = pl.read_parquet(cohort / "events.parquet").filter(variable="hr")
    rates = first_day.filter(
        pl.col("stay_id").is_in(list(labels)), pl.col("hr").is_between(10, 300)
    )
    assert events["value"].sum() == pytest.approx(rates["hr"].sum())
    assert not read_json(cohort / "cohort.json")["alerts"]


def test_the_model_has_learnt_and_both_reports_are_there(results):
    metrics = pl.read_csv(results / "shareable/metrics.csv")
    assert metrics.filter(model="lr", study="protodoctor")["auroc"].item() > 0.6
    assert (results / "shareable/tabular.html").exists()


def test_the_users_words_stay_text(results):
    for page in results.glob("*/*.html"):
        text = page.read_text(encoding="utf-8")
        assert "&lt;script&gt;alert(1)&lt;/script&gt; {out} $(date)" in text
        assert not re.search("<script>alert|<img src=x|<b>fL", text)
    assert "&lt;img src=x&gt;" in (results / "shareable/data.html").read_text(encoding="utf-8")
    for table in (results / "shareable").rglob("*.csv"):
        rows = csv.reader(table.read_text(encoding="utf-8").splitlines())
        assert not any(cell.startswith("=") for row in rows for cell in row)
    assert not any("\\input" in path.read_text("utf-8") for path in results.rglob("*.tex"))
