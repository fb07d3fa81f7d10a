"""One small simulated run of everything: its files, its privacy, and `predict` and `explain`."""

import json
import math
import re
import shutil

import numpy as np
import polars as pl
import pytest
from browser import chromium, read_pages
from commands import protodoctor, run
from counts import exact_in_folder, exact_in_page, exact_in_text, report_as_credentialed
from sklearn.metrics import average_precision_score, roc_auc_score

from protodoctor.api import InputError, explain, load_model, predict
from protodoctor.core.files import read_config
from protodoctor.features.cohort import StoredCohort

MODELS = list(read_config("models"))
SETTINGS = {
    "simulation": "{patients: 400}",
    "protocols": "corrected",
    "hours": 24,
    "seeds": 0,
    "epochs": 2,
    "study": "{folds: 2, job_per_model: false}",
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "résultats [1]"
    printed = run("all", out, models=",".join(MODELS), **SETTINGS)
    assert f"{out}/shareable/report.html" in printed
    assert re.search(r"\d+/\d+ jobs, about \d+ min left: \[train_model/", printed)
    assert printed.count("\n") < 400
    return out


@pytest.fixture(scope="module")
def cohort(out):
    return StoredCohort(out / "restricted/corrected/24h")


@pytest.fixture(scope="module")
def folder(cohort):
    return cohort.folder / "models/protodoctor/seed0"


@pytest.fixture(scope="module")
def events(cohort):
    """Three test stays."""
    return cohort.file_events(cohort.stays.filter(split="test")["stay_id"][:3].to_list())


def test_metrics_are_those_of_the_predictions(out, cohort):
    predictions = pl.read_parquet(out / "restricted/predictions.parquet", glob=False)
    metrics = pl.read_csv(out / "shareable/metrics.csv", glob=False).filter(study="protodoctor")
    assert metrics["model"].to_list() == MODELS
    for model, auroc, auprc in metrics.select("model", "auroc", "auprc").rows():
        own = predictions.filter(model=model)
        assert own["stay_id"].equals(cohort.stays.filter(split="test")["stay_id"])
        assert auroc == pytest.approx(roc_auc_score(own["label"], own["risk"]))
        assert auprc == pytest.approx(average_precision_score(own["label"], own["risk"]))


def test_credentialed_data_leaves_no_exact_count_in_shareable(out, tmp_path, monkeypatch):
    """All counts are tens, and all shares are made of tens, so no difference is exact."""
    assert len(exact_in_folder(out / "shareable")) > 5  # simulated counts are shown as they are
    copy = shutil.copytree(out, tmp_path / "out", ignore=shutil.ignore_patterns("raw"))
    drawn = report_as_credentialed(copy, monkeypatch)
    assert exact_in_folder(copy / "shareable") == {}
    assert any(" stays" in text for text in drawn)
    assert not any(map(exact_in_text, drawn))
    assert (
        not pl.read_csv(copy / "shareable/metrics.csv").select(pl.col("^.*(stays|positive)$")).width
    )
    assert exact_in_page(copy / "restricted/report.html")


def test_every_page_fits_a_phone(out, tmp_path):
    pages = [*out.glob("shareable/*.html"), out / "restricted/report.html"]
    for page in read_pages(tmp_path, *((path, 390, 844) for path in pages)):
        assert (page["width"], page["deadLinks"], page["brokenImages"]) == (390, [], 0)
        assert page["contents"]
        assert "Glascow" not in page["text"]
        assert not re.search(r"\b(nan|None%|inf)\b", page["text"])


def test_no_patient_is_named_outside_restricted(out, cohort):
    assert (out / "restricted").stat().st_mode & 0o777 == 0o700
    ids = {str(number) for name in ("stay_id", "subject_id") for number in cohort.stays[name]}
    for path in [*(out / "shareable").rglob("*.*"), *(out / "logs").rglob("*.log")]:
        if path.suffix not in (".png", ".pdf"):
            text = re.sub(r'base64,[^"]*', "", path.read_text())
            assert not ids & set(re.findall(r"(?<![\d.])\d{7}\b", text)), path
            assert path.suffix == ".log" or "simulated" in text.lower(), path
    figures = {path.stem for path in out.glob("shareable/figures/*")}
    assert {name for name in figures if "tabular" not in name} == {
        "protodoctor-6",
        "flow",
        "curves",
    }
    assert "Two cases" not in (out / "shareable/report.html").read_text()


@pytest.mark.parametrize("name", ["protodoctor", "protodoctor-plus"])
def test_scales_and_prototypes_come_from_training_stays(cohort, name):
    folder = cohort.folder / f"models/{name}/seed0"
    model, train = load_model(folder), cohort.rows("train")
    rate = cohort.schema.columns.index("Heart Rate")
    assert model.card.scaling["grid"].mean[rate] == pytest.approx(
        cohort.grid[train, :, rate].mean(dtype=float)
    )
    prototypes = model.prototypes
    assert set(prototypes.stays["stay_id"]) <= set(cohort.stays[train]["stay_id"])
    rows = prototypes.rows_of(model.stay_ids(model.network.course_stays))
    drawn = model.network.embed(model.stays(prototypes))[rows.tolist()]
    np.testing.assert_allclose(drawn, model.network.courses.detach(), atol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_a_copied_folder_predicts_the_runs_risks(out, cohort, tmp_path, model):
    copy = shutil.copytree(cohort.folder / f"models/{model}/seed0", tmp_path / "model")
    assert {path.suffix for path in copy.glob("[!.]*")} <= {".json", ".safetensors", ".parquet"}
    theirs = pl.read_parquet(out / "restricted/predictions.parquet", glob=False).filter(model=model)
    ours = predict(copy, cohort.folder / "events.parquet").join(theirs, on="stay_id", how="semi")
    np.testing.assert_allclose(ours["risk"], theirs["risk"], atol=1e-6)


@pytest.mark.parametrize("model", ["protodoctor", "protodoctor-plus", "protodoctor-d"])
def test_contributions_add_up_to_the_logit(cohort, events, model):
    folder = cohort.folder / f"models/{model}/seed0"
    risks = predict(folder, events)
    cases = [explain(folder, events, stay) for stay in risks["stay_id"]]
    for case, risk in zip(cases, risks["risk"], strict=True):
        total = case.baseline + case.cohort.contribution + sum(c.contribution for c in case.courses)
        assert total == pytest.approx(math.log(risk / (1 - risk)), abs=1e-5)
        assert len({course.stay_id for course in case.courses}) == len(case.courses)
        assert model != "protodoctor-d" or case.risk_unadjusted == pytest.approx(risk, abs=1e-6)
    assert len({case.baseline for case in cases}) == 1


@pytest.mark.parametrize(
    ("ending", "start"), [("json", b"{"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_explain_writes_each_format(cohort, folder, events, tmp_path, ending, start):
    path = tmp_path / f"case.{ending}"
    protodoctor(
        "explain",
        folder,
        cohort.folder / "events.parquet",
        "--stay",
        events["stay_id"][0],
        "--out",
        path,
    )
    assert path.read_bytes().startswith(start)
    assert (list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)


def test_the_page_renders_offline(folder, events, tmp_path):
    events.write_csv(tmp_path / "e.csv")
    page = tmp_path / "case.html"
    protodoctor(
        "explain", folder, tmp_path / "e.csv", "--stay", events["stay_id"][0], "--out", page
    )
    assert "SIMULATED" in page.read_text()
    assert set(re.findall(r'(?:src|href)="(.{4})', page.read_text())) == {"data"}
    shown = chromium(tmp_path, "--dump-dom", page.as_uri())
    assert "not a medical device" in shown
    assert "<td>Baseline</td>" in shown


def test_other_models_and_unknown_stays_get_a_message(cohort, folder):
    events = cohort.folder / "events.parquet"
    with pytest.raises(InputError, match="one coefficient"):
        explain(cohort.folder / "models/lr/seed0", events, 1)
    assert "has no stay 1" in protodoctor("explain", folder, events, "--stay", 1, fails=True).stderr


def test_a_damaged_or_newer_folder_is_named(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    (copy / "weights.safetensors").write_bytes(b"\x80\x04 a pickle")
    with pytest.raises(InputError, match=r"weights\.safetensors is missing, damaged"):
        load_model(copy)
    (copy / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load_model(copy)


def test_only_what_a_change_touches_is_planned_again(out):
    def planned(**changes):
        printed = run("all", out, "--dry-run", **SETTINGS | {"models": ",".join(MODELS)} | changes)
        return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", printed, re.M)}

    assert planned() == {}
    assert planned(seeds="0,1")["train_model"] == len(MODELS)
    assert planned(tuning="{lstm: {batch_size: 24}}")["train_model"] == 1
    resplit = planned(split_seed=1)
    assert (resplit["extract_cohort"], "scan_events" in resplit) == (1, False)
