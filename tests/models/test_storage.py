"""What the released version stored still opens, and a damaged model folder never gives a risk."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load_file, save_file

from protodoctor.api import InputError, load_model, predict
from protodoctor.features.cohort import Cohort, StoredCohort
from protodoctor.models.storage import save_model

RELEASED = {
    "benchmark": "aicare channelwise-lstm concare lr lstm pahnet protodoctor protodoctor-dp "
    "protorynet",
    "corrected": "ebm lr protodoctor protodoctor-no-ethnicity protodoctor-plus xgboost",
}


@pytest.fixture
def released(shared):
    return shared / "format-1"


@pytest.fixture
def saved(released, tmp_path):
    """A released model, saved again in today's format."""
    save_model(load_model(released / "corrected/protodoctor-plus"), tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("protocol", "model"), [(p, model) for p, names in RELEASED.items() for model in names.split()]
)
def test_a_released_folder_gives_the_risks_that_it_gave(released, protocol, model):
    expected = pl.read_csv(released / "risks.csv").filter(protocol=protocol, model=model)
    risks = predict(released / protocol / model, released / protocol / "events.parquet")
    assert risks["stay_id"].to_list() == expected["stay_id"].to_list()
    np.testing.assert_allclose(risks["risk"], expected["risk"], atol=1e-5)


def test_a_released_cohort_opens_whole(released):
    folder = released / "cohort/restricted/corrected/48h"
    cohort, stays = StoredCohort(folder), pl.read_parquet(folder / "stays.parquet")
    assert cohort.labels.tolist() == stays["mortality"].to_list()
    assert (cohort.identity.task.name, cohort.identity.cohort_name) == (
        "mortality",
        "corrected, 48 h",
    )
    assert cohort.facts["parts"]["train"] == {"stays": 40, "patients": 35, "positive": 5}
    assert cohort.schema.find("heart_rate").organ == "circulation"
    assert cohort.summaries.shape == (52, 714)
    again = Cohort.from_events(cohort.events, cohort.schema, 48)
    np.testing.assert_array_equal(again.grid, cohort.grid)


def test_saving_again_changes_no_risk_and_keeps_the_cited_stays(released, saved):
    old, events = released / "corrected/protodoctor-plus", released / "corrected/events.parquet"
    assert predict(saved, events).equals(predict(old, events))
    assert load_model(saved).prototypes.stays.equals(load_model(old).prototypes.stays)


def test_a_card_with_other_line_endings_opens(saved):
    card = saved / "model.json"
    card.write_bytes(card.read_bytes().replace(b"\n", b"\r\n"))
    assert load_model(saved).card.hours == 48


def zero_half_the_weights(folder):
    weights = load_file(folder / "weights.safetensors")
    zeroed = {name: array * (n % 2) for n, (name, array) in enumerate(weights.items())}
    save_file({k: np.asarray(v) for k, v in zeroed.items()}, folder / "weights.safetensors")


def edit_card(folder, **changes):
    card = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(card | changes))


def cut_prototypes(folder):
    pl.read_parquet(folder / "prototypes.parquet")[:50].write_parquet(folder / "prototypes.parquet")


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (zero_half_the_weights, "weights.safetensors"),
        (lambda folder: edit_card(folder, hours=24), "model.json"),
        (lambda folder: edit_card(folder, checksums={}), "model.json"),
        (lambda folder: (folder / "model.json").write_text("[1]"), "model.json"),
        (lambda folder: (folder / "prototypes.parquet").unlink(), "prototypes.parquet"),
        (cut_prototypes, "prototypes.parquet"),
    ],
)
def test_damage_is_named(saved, damage, named):
    damage(saved)
    with pytest.raises(InputError, match=f"{named} is missing, damaged"):
        load_model(saved)


@pytest.mark.parametrize("damage", [cut_prototypes, lambda f: (f / "prototypes.parquet").unlink()])
def test_a_released_folder_without_its_prototypes_is_named(released, tmp_path, damage):
    copy = shutil.copytree(
        released / "corrected/protodoctor", tmp_path / "model", copy_function=shutil.copyfile
    )
    copy.chmod(0o700)
    damage(copy)
    with pytest.raises(InputError, match=r"prototypes\.parquet is missing, damaged"):
        load_model(copy)


def test_a_folder_cannot_name_the_code_that_runs(released, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copyfile(released / "corrected/lr/model.json", tmp_path / "model.json")
    recipe = {"name": "planted", "code": "planted:Model", "seed": 0, "settings": {}}
    edit_card(tmp_path, recipe=recipe)
    with pytest.raises(InputError, match="cannot choose the code"):
        load_model(tmp_path)
