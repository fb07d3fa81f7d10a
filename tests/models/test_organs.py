"""protodoctor-organs: its parts add up, stay apart, and come from the stays that it cites."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from invented_unit import CHARTED, fit, from_events, organ_model, unit, with_values
from scipy.special import expit
from scipy.stats import rankdata

from protodoctor.metrics.ranking import auroc
from protodoctor.models.prototype import ranks
from protodoctor.models.prototype.landmarks import nearest_blend
from protodoctor.models.prototype.organs_trees import last_tree
from protodoctor.models.storage import load_model, save_model


@pytest.fixture(scope="module")
def test():
    return unit().part("test")


def test_it_learns_the_planted_organs_and_their_parts_add_up(test):
    model = organ_model()
    parts, risks = model.parts(test), model.risks(test)
    assert auroc(test.labels, risks) > 0.8
    sizes = {organ: own.std() for organ, own in model.organ_contributions(test).items()}
    assert set(sorted(sizes, key=sizes.get)[-2:]) == {"brain", "kidneys"}
    total = parts.baseline + parts.cohort + parts.contributions.sum(axis=(1, 2))
    np.testing.assert_allclose(expit(total), risks, rtol=1e-9)


@given(name=st.sampled_from(list(CHARTED)), factor=st.floats(0.5, 0.95))
def test_a_change_in_one_organ_changes_no_other(test, name, factor):
    model, organ = organ_model(), test.schema.find(name).organ
    before = model.organ_contributions(from_events(test.events))
    changed = with_values(test.events, name, factor * CHARTED[name][0])
    after = model.organ_contributions(from_events(changed))
    for other in before.keys() - {organ}:
        np.testing.assert_array_equal(after[other], before[other])
    assert (after[organ] != before[organ]).any()


@pytest.mark.parametrize(("name", "value"), [("urea_nitrogen", 100), ("coma_total", 3)])
def test_a_plainly_worse_organ_adds_more(test, name, value):
    model, variable = organ_model(), test.schema.find(name)
    last = test.trends[:, test.schema.variables.index(variable), 0]
    was_normal = np.abs(last - CHARTED[name][0]) < 3 * CHARTED[name][1]
    worse = from_events(with_values(test.events, name, value, since=8))
    before, after = (model.organ_contributions(own)[variable.organ] for own in (test, worse))
    assert np.mean((after > before)[was_normal]) >= 0.95


def test_an_organ_with_no_measurement_adds_nothing_and_cites_nobody(test):
    kidneys = ["urea_nitrogen", "creatinine"]
    model = organ_model()
    parts = model.parts(from_events(test.events.filter(~pl.col("variable").is_in(kidneys))))
    position = list(model.organs).index("kidneys")
    assert not parts.contributions[:, position].any()
    assert not parts.strengths[:, position].any()


def test_a_cited_stay_is_nearest_to_itself_and_lends_its_own_score():
    model, training = organ_model(), unit().part("train")
    position, courses = list(model.organs).index("kidneys"), model.courses["kidneys"]
    cited = training.take(courses.numbers - 1)
    assert model.parts(cited).courses[:, position, 0].tolist() == list(range(len(cited)))
    own = model.terms(cited).scores[:, position]
    np.testing.assert_allclose(courses.scores + courses.usual, own, atol=1e-5)


def test_the_same_seed_repeats_and_a_stored_model_needs_no_pytorch(test, tmp_path):
    risks = organ_model().risks(test)
    np.testing.assert_array_equal(fit(unit()).risks(test), risks)
    save_model(organ_model(), tmp_path)
    np.testing.assert_array_equal(load_model(tmp_path).risks(test), risks)
    np.testing.assert_allclose(organ_model().risks(test.take(np.array([3]))), risks[3], rtol=1e-4)
    program = (
        "import sys; from protodoctor.models.storage import load_model;"
        "model = load_model(sys.argv[1]); model.risks(model.prototypes);"
        "assert not {'torch', 'xgboost', 'sklearn'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


def test_a_tiny_cohort_caps_the_courses_and_shuffled_outcomes_teach_nothing():
    tiny = unit(30, seed=2)
    model = fit(tiny, networks=1, passes=1)
    assert max(len(own.numbers) for own in model.courses.values()) <= len(tiny.rows("train"))
    assert np.isfinite(model.risks(tiny)).all()
    shuffled, fresh = unit(600, seed=3), unit(1500, seed=4)
    shuffled.samples = shuffled.samples.with_columns(pl.col("label").shuffle(0))
    assert fit(shuffled, networks=1).risks(fresh).std() < organ_model().risks(fresh).std() / 2


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_our_trees_give_what_xgboost_gives(depth):
    rng = np.random.default_rng(depth)
    x = rng.integers(0, ranks.MISSING, (300, 5)).astype(np.uint8)
    x[rng.random(x.shape) < 0.2] = ranks.MISSING
    y = (x[:, 0] == ranks.MISSING) + np.sin(x[:, 1] / 30) + rng.random(300)
    data = xgboost.QuantileDMatrix(x, y, missing=ranks.MISSING)
    booster, ours = None, 0
    for _ in range(8):
        growth = {"max_depth": depth, "base_score": 0, "min_child_weight": 30}
        booster = xgboost.train(growth, data, 1, xgb_model=booster)
        ours += last_tree(booster, depth, 1).scores(x)
    np.testing.assert_allclose(ours, booster.predict(data), atol=1e-5)


@given(seed=st.integers(0, 1000), levels=st.integers(1, 400))
def test_ranks_are_mean_percentiles_even_with_ties(seed, levels):
    values = np.random.default_rng(seed).integers(0, levels, (500, 1)).astype(np.float32)
    ours = ranks.PERCENTILES[ranks.rank(values, ranks.learn_knots(values))]
    np.testing.assert_allclose(ours, (rankdata(values, axis=0) - 0.5) / 500, atol=0.012)


@given(seed=st.integers(0, 1000), count=st.integers(1, 12))
def test_a_blend_is_of_the_nearest_and_never_jumps(seed, count):
    rng = np.random.default_rng(seed)
    landmarks, path = rng.normal(size=(count, 2)), np.linspace([-2, 0], [2, 0.5], 20_000)
    nearest, shares = nearest_blend(path, landmarks)
    distances = np.square(path[:, None] - landmarks).sum(axis=2)
    np.testing.assert_array_equal(nearest, distances.argsort(axis=1)[:, :3])
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    if count > 3:
        assert np.abs(np.diff((shares * rng.random(count)[nearest]).sum(axis=1))).max() < 0.05
