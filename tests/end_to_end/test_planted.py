"""What the simulator plants comes back, and what it does not plant is not invented."""

import numpy as np
import polars as pl
import pytest
from commands import run

from protodoctor.core.files import read_json
from protodoctor.explain import atlas
from protodoctor.features.cohort import StoredCohort
from protodoctor.metrics.ranking import auroc
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.folds import evaluate, fit_fold
from protodoctor.papers.gam_study.selection import select_features
from protodoctor.papers.gam_study.shapes import drawn_values
from protodoctor.papers.protodoctor.statements import statements
from protodoctor.runner.settings import resolve_settings

STUDY = resolve_settings({}).study
WORDS = {"shock": "acidaemia", "respiratory failure": "oxygen", "coma": "deep coma"}


def simulate(out, interaction, *targets):
    world = f"{{patients: 5000, filler: 0.1, interaction: {interaction}}}"
    settings = {"protocols": "corrected", "hours": 24, "models": "protodoctor-plus", "epochs": 15}
    run("neural", out, *targets, simulation=world, **settings)
    return out


def stated(out):
    cohort = StoredCohort(out / "restricted/corrected/24h")
    rows = cohort.rows("train")
    surveys = [
        atlas.Survey.of(seed, cohort, rows) for seed in sorted(cohort.folder.glob("models/*/seed*"))
    ]
    return statements(surveys, atlas.courses(surveys[0], cohort, rows), cohort)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("planted") / "out", 1, "restricted/study/sample.json")


@pytest.fixture(scope="module")
def sample(out):
    return StudyCohort.read(
        *(out / f"restricted/study/sample.{end}" for end in ("parquet", "json"))
    )


def test_labels_and_features_are_the_papers(out, sample):
    stays = sample.table.join(pl.read_parquet(out / "restricted/work/stays.parquet"), on="stay_id")
    assert stays["los_hours"].min() >= 24
    assert stays["los3"].to_list() == (stays["los_hours"].round(2) >= 72).to_list()
    assert (len(sample.pool), len(sample.feature_set("None-Sens"))) == (462, 465)
    unmeasured = sample.table.filter(pl.col("pH+100%mean").is_nan())
    assert set(unmeasured["pH-10%len"]) == {0}
    assert sample.table.group_by("subject_id").agg(pl.col("fold").n_unique())["fold"].max() == 1


@pytest.mark.parametrize("name", ["ebm", "gam-splines", "igann"])
def test_the_u_in_glucose_comes_back(sample, name):
    model = STUDY.models[name]
    model = model.model_copy(update={"preset": {"gam-splines": {"splines": 8}}.get(name, {})})
    fold = sample.fold("mortality", 0, sample.feature_set("Man-Sens"))
    (fit,) = evaluate(sample, fold, {name: model}, 1, True)
    values = drawn_values(sample, "GLU+100%mean")
    low, middle, high = np.interp([65, 145, 225], values, fit["shapes"]["GLU+100%mean"])
    assert min(low, high) > middle + 0.4


def test_shuffled_outcomes_teach_no_model_anything(out, sample, tmp_path):
    table = sample.table[:4000].with_columns(pl.col("mortality").shuffle(0))
    table.write_parquet(tmp_path / "t.parquet")
    files = tmp_path / "t.parquet", out / "restricted/study/sample.json"
    selected, fits, areas = tmp_path / "s.json", tmp_path / "f.json", {}
    # Selection and tuning are where test rows could leak. lr adds all the features.
    models = {n: m.model_copy(update={"sets": ["Auto-Sens"]}) for n, m in STUDY.models.items()}
    for fold in range(5):
        select_features(*files, "mortality", fold, 11, selected)
        fit_fold(*files, selected, "mortality", fold, models, 11, [], 1, fits)
        labels = table.filter(fold=fold)["mortality"].to_numpy()
        for fit in read_json(fits):
            area = auroc(labels, np.array(fit["risks"]))
            areas.setdefault((fit["model"], fit["feature_set"]), []).append(area)
    assert (table.height, len(areas)) == (4000, 8 + 1)
    assert np.mean(list(areas.values()), axis=1).max() < 0.55


def test_protodoctor_plus_finds_the_courses_and_nears_the_true_risk(out):
    cohort = StoredCohort(out / "restricted/corrected/24h")
    truth = cohort.stays.join(
        pl.read_parquet(out / "restricted/raw/simulated/truth.parquet"),
        on="stay_id",
        maintain_order="left",
    )
    rows, test = cohort.rows("train"), cohort.rows("test")
    survey = atlas.Survey.of(cohort.folder / "models/protodoctor-plus/seed0", cohort, rows)
    courses = atlas.courses(survey, cohort, rows)
    for kind, words in WORDS.items():
        pure = [c for c in courses if (truth["course"].gather(c.rows) == kind).mean() > 0.9]
        assert any(words in course.description for course in pure), kind
    assert len({course.stay_id for course in courses}) == len(courses)
    assert np.median((survey.parts.course_shares != 0).sum(axis=1)) <= 5
    ours = pl.read_csv(out / "shareable/metrics.csv")["auroc"].mean()
    assert ours > auroc(cohort.labels[test], truth["risk"].to_numpy()[test]) - 0.04


def test_statements_are_the_planted_effects(out):
    found = {(next(k for k, w in WORDS.items() if w in s.course), s.higher) for s in stated(out)}
    assert found == {("shock", "age 65 or over"), ("respiratory failure", "sex male")}


def test_no_statement_is_made_where_nothing_is_planted(tmp_path):
    assert stated(simulate(tmp_path / "out", 0)) == []
