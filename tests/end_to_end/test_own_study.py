"""A researcher's own study, from a folder of their own: the files are those of the manual."""

import re
import shutil

import numpy as np
import polars as pl
import pytest
from commands import protodoctor

from protodoctor.core.files import PIPELINE
from protodoctor.features.cohort import StoredCohort
from protodoctor.models.storage import read_card

STUDY = """
simulation: {patients: 400}
hours: 24
seeds: 0
epochs: 2
task: slow-recovery
where: age >= 50 AND sex = 'male' OR sex = 'female'
add_variables: lactate, creatinine
models: [gru, forest, lr]
tuning: {forest: {min_samples_leaf: [1000, 5]}}
"""


def snippet(page, language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", (PIPELINE / page).read_text(), re.DOTALL)
    return next(block for block in blocks if holding in block)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("my study")
    (home / "my_models.py").write_text(snippet("docs/extending.md", "python", "nn.GRU"))
    own = snippet("docs/extending.md", "yaml", "own_models") + snippet(
        "docs/tasks.md", "yaml", "tasks:"
    )
    (home / "study.yaml").write_text(STUDY + own)
    protodoctor("run", "neural", "--cores", 2, "--configfile", "study.yaml", cwd=home)
    return home


@pytest.fixture(scope="module")
def out(home):
    return home / "results/simulated-slow-recovery"


@pytest.fixture(scope="module")
def cohort(out):
    return StoredCohort(out / "restricted/corrected/24h")


def test_the_outcome_and_the_cohort_are_the_users(out, cohort):
    stays = cohort.stays
    late = (stays["los_hours"] > 120) | (stays["mortality"] == 1)
    assert cohort.labels.tolist() == late.cast(pl.Int8).to_list()
    youngest = dict(stays.group_by("sex").agg(pl.col("age").min()).rows())
    assert youngest[1] < 50 <= youngest[2]
    assert stays["age"].max() < 90
    assert set(pl.read_csv(out / "shareable/metrics.csv")["task"]) == {"slow-recovery"}


def test_the_reports_use_the_tasks_words(out):
    for page in ("data.html", "report.html"):
        text = re.sub(r'base64,[^"]*', "", (out / "shareable" / page).read_text())
        assert "Slow recoveries" in text
        assert not re.findall(r">[^<]*\b(?:Deaths|Died|ICU mortality)\b", text)


def test_two_more_variables_reach_the_grid(cohort):
    for concept in ("lactate", "creatinine"):
        mask = cohort.schema.columns.index(f"mask->{cohort.schema.find(concept).name}")
        assert cohort.grid[..., mask].any()


def test_validation_chooses_among_listed_settings(cohort):
    card = read_card(cohort.folder / "models/forest/seed0")
    losses = [candidate["validation_loss"] for candidate in card.fitted["candidates"]]
    assert card.recipe.settings["min_samples_leaf"] == [1000, 5][int(np.argmin(losses))]
    assert card.fitted["validation_loss"] == min(losses) < max(losses)


@pytest.mark.parametrize("model", ["gru", "forest"])
def test_an_own_model_opens_only_with_the_users_config(home, out, cohort, tmp_path, model):
    folder = shutil.copytree(cohort.folder / f"models/{model}/seed0", tmp_path / "model")
    events = cohort.folder / "events.parquet"
    assert "--configfile" in protodoctor("predict", folder, events, fails=True).stderr
    printed = protodoctor("predict", folder, events, "--configfile", "study.yaml", cwd=home).stdout
    theirs = pl.read_parquet(out / "restricted/predictions.parquet").filter(model=model)
    both = theirs.join(pl.read_csv(printed.encode()).drop_nulls(), on="stay_id")
    assert both.height > 0.9 * theirs.height
    np.testing.assert_allclose(both["risk_right"], both["risk"], atol=1e-6)


def test_an_edit_of_the_users_file_retrains_that_model_alone(home):
    with (home / "my_models.py").open("a") as file:
        file.write("# edited\n")
    printed = protodoctor("run", "neural", "-n", "-c1", "--configfile", "study.yaml", cwd=home)
    assert re.search(r"^train_model +1$", printed.stdout + printed.stderr, re.MULTILINE)
