"""The trends at any hour, against the window's and against plain formulas."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from protodoctor.core.schema import Schema, Variable
from protodoctor.features.trends import HOURLY_TRENDS, MEMORY_HOURS, TRENDS, hourly_trends, trends

SCHEMA = Schema(
    variables=[Variable(name=name, normal=5, limits=(0, 99)) for name in "ab"],
    statics=[],
    apply_limits=True,
)


def chart(seed, hours):
    rng = np.random.default_rng(seed)
    measured = rng.random((hours, 2)) < [0.7, 0.1]
    return np.where(measured, rng.normal(7, 2, (hours, 2)), np.nan).astype(np.float32)


def at(charted, *hours, schema=SCHEMA):
    table = hourly_trends(charted, np.zeros(len(hours), int), np.array(hours), schema)
    return dict(zip(HOURLY_TRENDS, table.transpose(2, 0, 1), strict=True))


@given(st.integers(1, MEMORY_HOURS), st.integers(0, 1000))
def test_an_hours_trends_are_those_of_the_window_that_ends_there(hour, seed):
    charted = chart(seed, 60)
    grid = np.hstack([np.nan_to_num(charted), ~np.isnan(charted)])[None, :hour]
    hourly = hourly_trends(charted, np.zeros(60, int), np.arange(1, 61), SCHEMA)
    np.testing.assert_array_equal(hourly[hour - 1, :, : len(TRENDS)], trends(grid, SCHEMA)[0])


@given(st.integers(0, 1000))
def test_samples_of_several_stays_may_come_in_any_order(seed):
    stays = [chart(seed + n, 70) for n in range(3)]
    rng = np.random.default_rng(seed)
    stay, hours = rng.integers(3, size=40), rng.integers(1, 71, size=40)
    together = hourly_trends(np.vstack(stays), 70 * stay, hours, SCHEMA)
    for found, own, hour in zip(together, stay, hours, strict=True):
        alone = hourly_trends(stays[own][:hour], np.array([0]), np.array([hour]), SCHEMA)
        np.testing.assert_array_equal(found, alone[0])


def test_recent_trends_by_hand():
    charted = np.full((20, 1), np.nan, np.float32)
    charted[[2, 9, 15, 18], 0] = [10, 40, 70, 30]
    found = {name: values.item() for name, values in at(charted, 20).items()}
    assert [found[name] for name in HOURLY_TRENDS[len(TRENDS) :]] == [
        2,
        np.float32(4 / 20),
        np.float32(40) + np.float32(70) / np.float32(6),
        30,
        70,
        30 - 10,
    ]


def test_a_value_older_than_the_window_is_carried_into_it():
    charted = np.full((100, 1), np.nan, np.float32)
    charted[[3, 10], 0] = [50, 20]
    found = at(charted, 100)
    assert [found[name].item() for name in ("last", "first", "mean", "max")] == [20] * 4
    assert found["hours measured in half 1"] == 0
    assert found["hours since measured"] == 89


def test_a_state_that_is_no_longer_charted_lapses():
    ventilated = Variable(name="ventilated", normal=0, limits=(0, 1), lasts=8)
    charted = np.full((30, 1), np.nan, np.float32)
    charted[5] = 1
    found = at(
        charted, 14, 15, schema=Schema(variables=[ventilated], statics=[], apply_limits=True)
    )
    assert found["last"].ravel().tolist() == [1, 0]
