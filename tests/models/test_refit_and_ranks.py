"""The refit stops where it does not converge, and ProtoDoctor+'s ranks ignore any kind of NaN."""

from functools import partial

import numpy as np
import pytest
import scipy.optimize
import torch

from protodoctor.core.errors import NotConvergedError
from protodoctor.features.trends import TRENDS
from protodoctor.models.nn.network import Shape
from protodoctor.models.prototype.evidence import Evidence
from protodoctor.models.prototype.refit import refit


def test_a_refit_that_is_cut_short_stops_the_run(monkeypatch):
    cut_short = partial(scipy.optimize.minimize, options={"maxiter": 1})
    monkeypatch.setattr(scipy.optimize, "minimize", cut_short)
    state = torch.rand(200, 4, generator=torch.Generator().manual_seed(0))
    with pytest.raises(NotConvergedError, match="another seed"):
        refit(state, torch.ones(200, 1), state[:, 0] > 0.6, interacts=True)


def test_knots_are_right_on_a_device_that_sorts_nan_first(monkeypatch):
    sort = torch.Tensor.sort

    def nan_first(tensor, dim):
        return sort(tensor.masked_fill(tensor.isnan(), -torch.inf), dim=dim)

    monkeypatch.setattr(torch.Tensor, "sort", nan_first)
    trends = torch.full((256, 1, len(TRENDS)), -torch.nan)
    trends[::2, 0, 0] = torch.arange(128.0)
    encoder = Evidence(Shape([[0, 1]], 1, 256))
    encoder.learn_ranks(trends)
    np.testing.assert_array_equal(encoder.knots[0], np.arange(1, 128))
    assert not encoder.knots[1:].any()
