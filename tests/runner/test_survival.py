"""Kills, a full disk, reruns and an installed wheel. The tests marked `long` have make targets."""

import errno
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from commands import PROTODOCTOR, protodoctor, run, run_arguments

from protodoctor.core.files import PIPELINE, read_json
from protodoctor.runner import job

SMALL = {"simulation": "{patients: 300}", "protocols": "corrected", "hours": 24, "seeds": 0}
SMALL |= {"models": "protodoctor,lr", "epochs": 25}


def results(out):
    return [
        (out / name).read_bytes()
        for name in ("shareable/metrics.csv", "restricted/predictions.parquet")
    ]


def logged(out, since=0):
    """Return the names and the content of the logs that were written since a time."""
    texts = []
    for path in out.glob("logs/**/*.log"):
        with suppress(FileNotFoundError):  # Snakemake deletes a log before it reruns the job
            texts += [f"{path}\n{path.read_text()}"] if path.stat().st_mtime >= since else []
    return "\n".join(texts)


def interrupt(target, out, settings, how, ready):
    """Start the run, signal all its processes once `ready(its logs)`, and unlock if told to."""
    started = time.time()
    printed = out.parent / "printed.txt"
    with printed.open("w") as file:
        command = [PROTODOCTOR, *run_arguments(target, out, **settings)]
        process = subprocess.Popen(
            command, cwd=out.parent, stdout=file, stderr=file, start_new_session=True
        )
    while process.poll() is None and not ready(logged(out, started)):
        time.sleep(0.02)
    if process.poll() is not None and "--unlock" in printed.read_text():
        run(target, out, "--unlock", **settings)
        return interrupt(target, out, settings, how, ready)
    assert process.poll() is None, printed.read_text()[-2000:]
    os.killpg(process.pid, how)
    process.wait(60)
    return printed.read_text()


def carry_on(target, out, settings):
    run(target, out, "--unlock", **settings)
    return run(target, out, **settings)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken") / "out"
    run("neural", out, **SMALL)
    return out


def test_a_killed_run_carries_on_to_the_same_results(unbroken, tmp_path):
    out = tmp_path / "out"
    moments = {
        r"scan_events": signal.SIGKILL,
        r"epoch 2/": signal.SIGTERM,
        r"epoch (9|1\d)/": signal.SIGKILL,
    }
    for pattern, how in moments.items():
        interrupt("neural", out, SMALL, how, re.compile(pattern).search)
    carry_on("neural", out, SMALL)
    assert "resuming after epoch" in logged(out)
    assert results(out) == results(unbroken)


@pytest.mark.long
def test_the_quick_run_survives_twenty_kills(tmp_path):
    reference, out, rng = PIPELINE / "results/simulated", tmp_path / "out", random.Random(0)
    reference.parent.mkdir(exist_ok=True)
    run("all", reference)
    for _ in range(20):
        # Each attempt ends a seeded moment after a few more jobs have, so kills span the run.
        jobs, delay, reached = rng.randint(3, 8), rng.uniform(0, 2), []

        def ready(text, jobs=jobs, delay=delay, reached=reached):
            reached += [time.monotonic()] * (text.count("done in") >= jobs)
            return reached and time.monotonic() > reached[0] + delay

        interrupt("all", out, {}, rng.choice([signal.SIGTERM, signal.SIGKILL]), ready)
    carry_on("all", out, {})
    assert results(out) == results(reference)


@pytest.mark.long
def test_slurm_gives_the_local_results(tmp_path):
    settings = SMALL | {"epochs": 2, "study": "{folds: 2}", "simulation": "{patients: 400}"}
    brisk = "--cores 2 --latency-wait 5 --retries 0 --slurm-no-account"
    brisk += " --slurm-status-command squeue"  # the test's cluster has no accounting database
    brisk += " --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2"
    slurm = ["--profile", PIPELINE / "workflow/profiles/slurm", *brisk.split()]
    pairs = [f"{key}={value}" for key, value in (settings | {"out": "on cluster"}).items()]
    command = [
        PIPELINE / "workflow/with_slurm.sh",
        PROTODOCTOR,
        "run",
        "all",
        *slurm,
        "--config",
        *pairs,
    ]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=1800)
    run("all", tmp_path / "local", **settings)
    assert results(tmp_path / "on cluster") == results(tmp_path / "local")


def test_a_full_disk_leaves_no_output(tmp_path, monkeypatch):
    def write(first: Path, second: Path):
        first.write_text("whole")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(job, "resolve", lambda code: write)
    outputs = {name: str(tmp_path / name) for name in ("first", "second")}
    with pytest.raises(OSError, match="No space") as caught:
        job.run({"code": "", "with": {}, "load": {}}, {"input": {}, "output": outputs})
    assert list(tmp_path.iterdir()) == []
    assert "disk is full" in job.explain_error(caught.value, tmp_path / "error.txt")


def test_an_unexpected_error_is_kept_whole_but_out_of_sight(tmp_path):
    details = tmp_path / "errors/job.txt"
    message = job.explain_error(RuntimeError("no kernel image for stay 200001"), details)
    assert str(details) in message
    assert "200001" not in message
    assert "no kernel image" in details.read_text()


def test_all_that_is_shareable_comes_from_the_last_settings(unbroken, tmp_path):
    out = shutil.copytree(unbroken, tmp_path / "2024_01_05")
    old = (out / "shareable/metrics.csv").read_bytes()
    (out / "logs/my notes.log").write_bytes("café".encode("cp1252"))
    changed = SMALL | {"simulation": "{patients: 100, seed: 5}"}
    arguments = run_arguments("extract", Path("2024_01_05"), **changed)
    assert "Earlier results" in protodoctor(*arguments, cwd=tmp_path).stderr
    left = {path.stem for path in (out / "shareable").rglob("*.*")}
    assert left == {"provenance", "data", "cohort"}
    record = read_json(out / "shareable/provenance.json")
    assert record["settings"]["simulation"]["seed"] == 5
    assert not [name for name in record["jobs"] if name.startswith("train_model")]
    assert not (out / "restricted/corrected/24h/models").exists()
    (aside,) = (out / "restricted/outdated").iterdir()
    assert (aside / "shareable/metrics.csv").read_bytes() == old
    assert (aside / "restricted/corrected/24h/models/lr/seed0/model.json").exists()
    assert (out / "logs").stat().st_mode & 0o777 == 0o700


def test_provenance_names_versions_settings_and_costs(unbroken):
    record = read_json(unbroken / "shareable/provenance.json")
    assert {"torch", "snakemake", "protodoctor"} <= record["versions"].keys()
    assert (record["settings"]["epochs"], list(record["cohorts"])) == (25, ["corrected/24h"])
    assert min(record["jobs"]["train_model/corrected/24h/lr/seed0"].values()) > 0
    assert str(unbroken) not in str(record)


def test_a_wheel_runs_anywhere_and_reruns_only_what_an_edit_touches(unbroken, tmp_path):
    site = tmp_path / "site packages"
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        PIPELINE,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    assert (site / "protodoctor/pipeline/Snakefile").exists()
    out = tmp_path / "moved"
    shutil.copytree(unbroken, out)

    def planned(target, *options):
        command = [PROTODOCTOR, *run_arguments(target, out, *options, **SMALL)]
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        return set(re.findall(r"^(\w+) +\d+$", done.stdout + done.stderr, re.M)) - {"total", target}

    assert planned("neural", "--dry-run") == set()
    with (site / "protodoctor/papers/protodoctor/tables.py").open("a") as file:
        file.write("# edited\n")
    assert planned("neural") == {"write_scores", "write_metrics", "write_reports"}
    with (site / "protodoctor/models/tabular/logistic.py").open("a") as file:
        file.write("# edited\n")
    again = planned("neural", "--dry-run")
    assert {"train_model", "predict_test_stays", "score_models"} < again
    assert "extract_cohort" not in again
