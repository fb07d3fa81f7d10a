"""ProtoDoctor+'s inputs and blends, against plain formulations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from protodoctor.core.schema import Schema, Variable
from protodoctor.features.trends import TRENDS, trends
from protodoctor.models.prototype.blending import blend, fit_weights

SCHEMA = Schema(
    variables=[Variable(name=name, normal=5, limits=(0, 99)) for name in "ab"],
    statics=[],
    apply_limits=True,
)


def test_trends_by_hand():
    level, seen = [5, 5, 10, 10, 10, 30, 20, 20], [0, 0, 1, 0, 0, 1, 1, 0]
    grid = np.array([level, [5] * 8, seen, [0] * 8], np.float32).T[None]
    measured, never = trends(grid, SCHEMA)[0]
    spread = np.std([10, 30, 20])
    expected = [20, 10, 20, 10, 30, spread, 10, np.nan, 10, 20, 20, 20, 20, 20, 10, 1, 2, 1]
    np.testing.assert_allclose(measured, expected, rtol=1e-6)
    assert [name for name, x in zip(TRENDS, never, strict=True) if not np.isnan(x)] == [
        f"hours measured in half {n}" for n in (1, 2)
    ]


@given(st.integers(2, 30), st.integers(0, 1000))
def test_a_stays_trends_do_not_depend_on_other_stays(hours, seed):
    rng = np.random.default_rng(seed)
    grid = np.dstack([rng.normal(size=(9, hours, 2)), rng.random((9, hours, 2)) < 0.3]).astype("f")
    np.testing.assert_array_equal(trends(grid, SCHEMA)[4], trends(grid[4:5], SCHEMA)[0])


@given(st.integers(0, 1000))
def test_a_blend_is_the_nearest_point_of_the_simplex(seed):
    torch.manual_seed(seed)
    place, landmarks = torch.randn(1, 2), torch.randn(6, 2)
    scores = -(place - landmarks).square().sum(dim=1).double().numpy() / 2
    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(
        lambda w: np.square(w - scores).sum(),
        np.ones(6) / 6,
        bounds=[(0, 1)] * 6,
        constraints=total,
        tol=1e-10,
    )
    np.testing.assert_allclose(blend(place, landmarks, 2)[0], best.x, atol=1e-4)


def test_planted_weights_come_back():
    torch.manual_seed(0)
    state, cohorts = (3 * torch.randn(5000, 3)).softmax(dim=1).double(), torch.randint(2, (1, 5000))
    planted = torch.tensor([[-3.0, -2], [0, 3], [1, 2]]).double()
    course, cohort, interaction = fit_weights(
        state, cohorts, (state * planted.T[cohorts]).sum(2), 2
    )
    assert (course[:, None] + cohort + interaction).numpy() == pytest.approx(
        planted.numpy(), abs=0.03
    )
