"""What the simulator plants comes back, and what it does not plant is not invented."""

import numpy as np
import polars as pl
import pytest
from commands import run

from protodoctor.core.files import read_json
from protodoctor.explain.atlas import Atlas
from protodoctor.explain.survey import survey
from protodoctor.features.cohort import StoredCohort
from protodoctor.metrics.ranking import auroc
from protodoctor.models.storage import load_model
from protodoctor.papers.gam_study.cohort import StudyCohort
from protodoctor.papers.gam_study.folds import evaluate, fit_fold
from protodoctor.papers.gam_study.selection import select_features
from protodoctor.papers.gam_study.shapes import drawn_values
from protodoctor.papers.protodoctor.statements import statements
from protodoctor.runner.plan import Plan
from protodoctor.runner.settings import resolve_settings
from protodoctor.runner.study_plan import StudyPlan

STUDY = StudyPlan(Plan(resolve_settings({})))
WORDS = {"shock": "low blood pressure", "respiratory failure": "oxygen", "coma": "deep coma"}
ORGANS = {"shock": "circulation", "respiratory failure": "breathing", "coma": "brain"}
MODELS = ["protodoctor-plus", "protodoctor-organs"]


def simulate(out, interaction, *targets):
    world = f"{{patients: 5000, filler: 0.1, interaction: {interaction}}}"
    settings = {"protocols": "corrected", "hours": 24, "models": ",".join(MODELS), "epochs": 15}
    folders = [f"restricted/corrected/24h/models/{m}/seed{n}" for m in MODELS for n in (0, 1)]
    run(folders[0], out, *folders[1:], *targets, simulation=world, **settings)
    return out


def opened(out, name):
    """Return a model's seeds, its cohort, and what is true of the cohort's stays."""
    cohort = StoredCohort(out / "restricted/corrected/24h")
    truth = pl.read_parquet(out / "restricted/raw/simulated/truth.parquet")
    seeds = [load_model(seed) for seed in sorted(cohort.folder.glob(f"models/{name}/seed*"))]
    return seeds, cohort, cohort.stays.join(truth, on="stay_id", maintain_order="left")


def stated(out, name):
    (first, second), cohort, _ = opened(out, name)
    atlas = Atlas(first, cohort, 1)
    return statements(atlas, [survey(second, atlas.training)])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A run in which no course-by-cohort effect is planted."""
    return simulate(tmp_path_factory.mktemp("plain") / "out", 0)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("planted") / "out", 1, "restricted/study/sample.json")


@pytest.fixture(scope="module")
def sample(out):
    return StudyCohort.read(
        *(out / f"restricted/study/sample.{end}" for end in ("parquet", "json"))
    )


def test_labels_and_features_are_the_papers(out, sample):
    stays = sample.table.join(
        pl.read_parquet(out / "restricted/work/corrected/stays.parquet"), on="stay_id"
    )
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
    assert min(low, high) > middle + 0.3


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


@pytest.mark.parametrize("name", MODELS)
def test_the_courses_are_found_and_the_true_risk_is_neared(out, name):
    seeds, cohort, truth = opened(out, name)
    atlas, planted = Atlas(seeds[0], cohort, 1), truth["course"].gather(cohort.rows("train"))
    for kind, words in WORDS.items():
        pure = [c for c in atlas.courses if (planted.gather(c.rows) == kind).mean() > 0.9]
        assert any(words in atlas.typical(course) for course in pure), kind
    for blend in atlas.survey.blends:
        assert np.median((blend.contributions != 0).sum(axis=1)) <= 5
    test, true_risks = cohort.part("test"), truth["risk"].to_numpy()[cohort.rows("test")]
    ours = np.mean([auroc(test.labels, model.risks(test)) for model in seeds])
    assert ours > auroc(test.labels, true_risks) - 0.04


def test_the_leading_organ_is_the_planted_one(plain):
    seeds, cohort, truth = opened(plain, "protodoctor-organs")
    parts = seeds[0].organ_contributions(cohort.part("test"))
    leading = np.array(list(parts))[np.abs(list(parts.values())).argmax(axis=0)]
    planted = truth["course"].gather(cohort.rows("test")).to_numpy()
    for kind, organ in ORGANS.items():
        assert np.mean(leading[planted == kind] == organ) >= 0.85, kind


@pytest.mark.parametrize("name", MODELS)
def test_statements_are_the_planted_effects(out, name):
    found = {
        (next(k for k, w in WORDS.items() if w in s.course), s.higher) for s in stated(out, name)
    }
    assert found == {("shock", "age 65 or over"), ("respiratory failure", "sex male")}


@pytest.mark.parametrize("name", MODELS)
def test_no_statement_is_made_where_nothing_is_planted(plain, name):
    assert stated(plain, name) == []
