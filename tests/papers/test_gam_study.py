"""The GAM study on any task, and on a source that is nothing like MIMIC."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from protodoctor.cohorts.tasks import Task
from protodoctor.core.errors import InputError
from protodoctor.core.files import read_config, write_json
from protodoctor.core.schema import Static, Variable
from protodoctor.papers.gam_study.cohort import StudyCohort, extract_sample
from protodoctor.papers.gam_study.folds import fit_fold
from protodoctor.papers.gam_study.report import write_study
from protodoctor.papers.gam_study.scores import score_study
from protodoctor.papers.gam_study.selection import select_features
from protodoctor.report.blocks import Section
from protodoctor.report.context import ReportContext
from protodoctor.runner.plan import Plan
from protodoctor.runner.settings import resolve_settings
from protodoctor.runner.study_plan import StudyPlan
from protodoctor.sources.catalog import load_protocol, make_protocol

STAYS = 900
DRAIN, RARE = '^Drain-2 <b>"+10%"$', "RR"  # the paper's RR is something else
TASKS = {
    "fold": Task(name="fold", label="aki = 1", words={"title": "Kidney <i>injury</i>"}),
    "a/b": Task(name="a/b", label="aki = 0", eligible="age < 70"),
}


def planned(**given):
    return StudyPlan(Plan(resolve_settings(given)))


def test_the_default_run_studies_the_papers_tasks_and_any_that_are_added():
    study = planned(study={"tasks": {"los5": "120", "back": "readmission"}})
    assert list(study.titles.values()) == [
        "Mortality",
        "Stay over 3 days",
        "Stay over 7 days",
        "Stay over 5 days",
        "Readmission within 30 days",
    ]
    assert study.tasks["back"].label == "readmission = 1"


def test_another_task_takes_their_place_whatever_its_name():
    own = {"Old & ill": {"label": "mortality = 1 AND age > 80"}}
    study = planned(task="Old & ill", tasks=own, add_variables="lactate")
    assert (study.folders, study.variables[-1]) == ({"task_0": "Old & ill"}, "lactate")


def test_a_task_whose_facts_the_source_lacks_gets_no_jobs():
    study = planned(source="physionet2012")
    assert study.unlabelled["los3"] == "the source has no lengths of ICU stay"
    assert not [path for path in study.fits if "los3" in path]


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ({"readmission": None}, "does not say what readmission is"),
        ({"readmission": "null"}, "does not say what readmission is"),
        ({"readmission": 720}, "another meaning"),
        ({"los0": 0}, "more hours than the window"),
        ({"back": "readmision"}, "Did you mean 'readmission'"),
        ({"soon": "decompensation"}, "Unknown task for the GAM study"),
    ],
)
def test_a_task_without_a_clear_meaning_is_refused(tasks, cause):
    with pytest.raises(InputError, match=cause):
        planned(study={"tasks": tasks})


def test_an_hourly_task_is_refused_with_the_reason():
    with pytest.raises(SystemExit, match="one every hour"):
        planned(task="decompensation").require_window(None)


def write_source(folder):
    """Text ids, no deaths and no sex. Each 10 mL of drainage multiplies the odds by e."""
    rng = np.random.default_rng(0)
    variables = [
        Variable.of("temperature", name="T", code="temperature"),
        Variable(name=DRAIN, unit="mL", normal=50, limits=(0, 100)),
        Variable(name=RARE, unit="ms", normal=50, limits=(0, 100)),
    ]
    protocol = make_protocol("corrected", variables, [Static.of("age")])
    ids, drain = [f"E-{n:04}" for n in range(STAYS)], rng.uniform(20, 80, STAYS)
    ill = rng.random(STAYS) < expit((drain - 50) / 10)
    stays = {"stay_id": ids, "subject_id": ids, "age": rng.uniform(20, 90, STAYS)}
    stays = pl.DataFrame(stays | {"aki": [None] * 7 + ill[7:].astype(int).tolist()})
    values = {"T": rng.normal(37, 1, STAYS), DRAIN: drain, RARE: rng.uniform(0, 9, 100)}
    events = pl.concat(
        pl.DataFrame({"stay_id": ids[: len(own)], "hours": 1.0, "variable": name, "value": own})
        for name, own in values.items()
    ).cast({"variable": pl.Enum(protocol.description.names)})
    stays.write_parquet(folder / "stays.parquet")
    events.sort("stay_id", "hours", "variable").write_parquet(folder / "events.parquet")
    write_json(folder / "protocol.json", protocol.model_dump())
    write_json(folder / "source.json", {"release": None})
    return stays, [folder / name for name in ("stays.parquet", "events.parquet", "protocol.json")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    stays, source = write_source(folder)
    own = {"bayes": {"kind": "scikit-learn", "code": "sklearn.naive_bayes:GaussianNB"}}
    added = {"bayes": {"label": "Bayes", "family": "black box", "sets": ["None-Sens"]}}
    plan = planned(own_models=own, study={"folds": 2, "models": added})
    study = plan.design
    study.models = models = {name: plan.models[name] for name in ("bayes", "lr", "gam-splines")}
    files = folder / "sample.parquet", folder / "sample.json"
    papers = load_protocol("mimic", "corrected")
    extract_sample(*source, papers, 24, None, study.sensitive, TASKS, "age >= 30", 2, 0, *files)
    jobs = [(task, fold) for task in TASKS for fold in range(2)]
    selected, fits = ([folder / f"{kind}{n}.json" for n in range(4)] for kind in "sf")
    for (task, fold), chosen, fitted in zip(jobs, selected, fits, strict=True):
        select_features(*files, task, fold, 2, chosen)
        fit_fold(*files, chosen, task, fold, models, 2, [], 1, fitted)
    context = ReportContext(
        source="tables", title="T", credit="C", credentialed=True, split="hash", task=TASKS["fold"]
    )
    facts, summary, section = (folder / f"{n}.json" for n in ("source", "summary", "section"))
    outputs = folder / "predictions.parquet", folder / "metrics.parquet", summary
    score_study(*files, fits, study, facts, context, 20, *outputs)
    titles = {name: task.words.title for name, task in TASKS.items()}
    counts, page = read_config("published/outcomes"), folder / "page.html"
    write_study(
        context, study, titles, {}, "", counts, facts, *files, summary, selected, [], [], [],
        section, page,
    )  # fmt: skip
    return folder, stays, Section.read(section)


def table(section, name):
    return next(block for block in section.blocks if getattr(block, "name", "") == name)


def test_each_task_is_tested_on_its_own_stays_and_labels(run):
    folder, stays, _ = run
    predictions = pl.read_parquet(folder / "predictions.parquet").filter(
        model="lr", feature_set="D3-Man"
    )
    stays = stays.filter(pl.col("age") >= 30).drop_nulls("aki")
    young = stays.filter(pl.col("age") < 70).with_columns(aki=1 - pl.col("aki"))
    for task, expected in {"fold": stays, "a/b": young}.items():
        tested = predictions.filter(task=task).select("stay_id", "label").sort("stay_id")
        assert tested.rows() == expected.select("stay_id", "aki").rows()


def test_the_papers_features_are_found_by_concept_and_not_by_chance(run):
    cohort = StudyCohort.read(run[0] / "sample.parquet", run[0] / "sample.json")
    assert cohort.translate(["Temp-10%max", "RR-10%max", "sex"]) == ["temperature-10%max"]


def test_a_planted_odds_ratio_can_be_read_under_the_variables_name(run):
    picture = next(block for block in run[2].blocks if block.topic == f"{DRAIN}: mean")
    assert picture.values.title.endswith("in mL") and "tails are cut" in picture.notes[0]
    line = {row[1]: float(row[2].split()[0]) for row in picture.values.rows if "Kidney" in row[0]}
    assert line["60"] / line["50"] == pytest.approx(np.e, rel=0.25)


def test_the_page_names_what_was_left_out_and_keeps_text_as_text(run):
    folder, _, section = run
    assert (
        "training stays lack, though its name counts them: RR."
        in table(section, "tabular-5").notes[1]
    )
    counts = [row[1] for row in table(section, "tabular-1").rows]
    assert all(count.endswith("0") for count in counts) and len(counts) == 6
    page = (folder / "page.html").read_text()
    assert "<b>" not in page and "<i>injury" not in page and "ortality" not in page
