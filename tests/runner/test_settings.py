"""Settings, the jobs that they call for, and what reruns a job."""

import re

import pytest
from commands import run

from protodoctor.core.errors import InputError
from protodoctor.report.context import ReportContext
from protodoctor.runner.plan import Plan
from protodoctor.runner.settings import resolve_settings


def test_defaults_follow_the_source(tmp_path):
    plain, real = resolve_settings({}), resolve_settings({"data": str(tmp_path)})
    assert (plain.source, plain.preset, plain.split) == ("simulated", "quick", "hash")
    assert (real.source, real.preset, real.split, len(real.seeds)) == (
        "mimic3",
        "paper",
        "official",
        5,
    )
    assert real.out.endswith("results/mimic3")


def test_lists_as_people_type_them():
    settings = resolve_settings({"hours": 24, "seeds": ["3", "3", "1"], "models": "lr, ebm"})
    assert (settings.hours, settings.seeds, settings.models) == ([24], [3, 1], ["lr", "ebm"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"source": "mimic-3"}, "Did you mean 'mimic3'"),
        ({"models": ["xgbost"]}, "Did you mean 'xgboost'"),
        ({"device": "CUDA"}, "Did you mean 'cuda'"),
        ({"simulation": {"patient": 5}}, "Did you mean 'patients'"),
        ({"tuning": {"lstm": {"batchsize": 5}}}, "Did you mean 'batch_size'"),
        ({"tuning": {"lstm": {"batch_size": "many"}}}, "batch_size"),
        ({"source": "physionet2012", "protocols": "benchmark"}, "Valid: corrected"),
        ({"source": "physionet2012", "hours": 72}, "covers 48 hours"),
        ({"study": {"selection": {"kep": 5}}}, "Did you mean 'keep'"),
        ({"tuning": {"lr": {"reads": "all"}}}, "'summaries' or 'trends'"),
        ({"source": "mimic4"}, "needs data=FOLDER"),
        ({"data": "/no/such/folder"}, "is not a folder"),
        ({"data": ""}, "data is empty"),
        ({"hours": [10**9]}, "hours cannot be"),
        ({"epochs": 0, "seed": 1}, "2 problems"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        resolve_settings(given)


def test_the_papers_networks_run_under_benchmark_where_there_is_one():
    def corrected(source):
        runs = Plan(resolve_settings({"source": source})).runs
        return {run.model for run in runs if run.protocol == "corrected"}

    assert corrected("simulated") == {
        "protodoctor",
        "protodoctor-plus",
        "protodoctor-organs",
        "protodoctor-no-ethnicity",
        "lr",
        "xgboost",
        "ebm",
    }
    assert "protodoctor-no-ethnicity" not in corrected("physionet2012")
    assert {"concare", "protodoctor-dp"} < corrected("physionet2012")


def test_a_changed_budget_is_stamped_and_retrains_no_other_model():
    given = {"tuning": {"lstm": {"batch_size": 4}}}
    plain, changed = (Plan(resolve_settings(own), own) for own in ({}, given))
    assert "quick, with changed tuning" in ReportContext(**changed.context).origin
    assert changed.training_call("lr", "0") == plain.training_call("lr", "0")


def test_only_a_job_that_trains_on_the_gpu_asks_for_one(tmp_path):
    settings = {"models": "lr,lstm", "protocols": "corrected", "hours": 24, "seeds": 0}
    partition = "--set-resources", "train_model_on_gpu:slurm_partition=accelerated", "--dry-run"
    printed = run("neural", tmp_path / "out", *partition, device="cuda", **settings)
    asking = [job for job in printed.split("rule ") if re.search("gpu=1|accelerated", job)]
    assert [job for job in asking if "wildcards:" in job] == asking[-1:]
    assert all(
        word in asking[-1] for word in ("model=lstm", "gpu=1", "slurm_partition=accelerated")
    )
    assert resolve_settings({}).device == "cpu"


def test_a_package_adds_a_model_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_models.py").write_text("WIDE = {'like': 'lstm', 'settings': {'epochs': 7}}")
    listing = tmp_path / "their_models-1.dist-info"
    listing.mkdir()
    (listing / "METADATA").write_text("Name: their-models\nVersion: 1\n")
    (listing / "entry_points.txt").write_text("[protodoctor.models]\nwide = their_models:WIDE\n")
    monkeypatch.syspath_prepend(tmp_path)
    plan = Plan(resolve_settings({"models": "wide", "preset": "paper"}))
    assert (plan.models["wide"].algorithm, plan.model_settings("wide")["epochs"]) == ("lstm", 7)
