"""The layers, compiled and as tensor algebra, against PyTorch's own."""

import plain_networks as plain
import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from protodoctor.models.nn import dropout, layers


@pytest.fixture(params=["compiled", "algebra"], autouse=True)
def engine(request, monkeypatch):
    torch.manual_seed(0)
    if request.param == "algebra":
        monkeypatch.setattr(layers, "has_kernels", lambda tensor: False)


def assert_same_with_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    pull = torch.randn_like(ours)
    pairs = zip(*(torch.autograd.grad(out, inputs, pull) for out in (ours, theirs)), strict=True)
    for found, expected in pairs:
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def one_torch_layer_per_channel(layer, x):
    """Return every hour's states and the final ones, with gradients that reach our weights."""
    every, last = [], []
    for k, twin in enumerate(plain.per_channel(layer)):
        start, stop = layer.starts[k : k + 2]
        states, final = torch.func.functional_call(
            twin, plain.layer_weights(layer, k), x[..., start:stop]
        )
        every.append(states)
        last.extend(final[0] if layer.cell == "lstm" else final)
    return torch.cat(every, dim=2), torch.cat(last, dim=1)


@pytest.mark.parametrize("cell", layers.GATES)
@pytest.mark.parametrize("directions", [1, 2])
@pytest.mark.parametrize("last_only", [False, True])
@pytest.mark.parametrize(("stays", "hours", "units"), [(1, 1, 3), (19, 11, 8), (33, 5, 13)])
def test_recurrent_layer(cell, directions, last_only, stays, hours, units):
    layer = layers.ChannelwiseRecurrent(cell, [2, 14, 1], units, directions)
    x = torch.randn(stays, hours, 17, requires_grad=True)
    every, last = one_torch_layer_per_channel(layer, x)
    ours, theirs = (layer.last(x), last) if last_only else (layer(x), every)
    assert_same_with_gradients(ours, theirs, [x, *layer.parameters()])


@pytest.mark.parametrize("cell", layers.GATES)
def test_extreme_values_saturate_and_a_nan_stays_in_its_own_stay_and_channel(cell):
    layer = layers.ChannelwiseRecurrent(cell, [1, 2], 4)
    x = torch.zeros(20, 3, 3)
    x[:4, :, 1] = torch.tensor([1e6, -1e6, 0, torch.nan])[:, None]
    torch.testing.assert_close(layer(x), one_torch_layer_per_channel(layer, x)[0], equal_nan=True)


@pytest.mark.parametrize("drop", [0, 0.5])
@pytest.mark.parametrize("leading", [(18,), (18, 2), (1, 3)])
@pytest.mark.parametrize(("queries", "keys", "width"), [(3, 17, 5), (13, 8, 16)])
def test_attention(drop, leading, queries, keys, width):
    shapes = (queries, width), (keys, width), (keys, 9)
    query, key, value = inputs = [torch.randn(*leading, *s, requires_grad=True) for s in shapes]
    torch.manual_seed(1)
    ours = layers.attend(query, key, value, scale=0.7, drop=drop)
    theirs = scaled_dot_product_attention(query, key, value, scale=0.7)
    if drop:
        torch.manual_seed(1)
        keep = dropout.sequence_mask((*leading, queries, keys), drop, query)
        theirs = ((query @ key.mT * 0.7).softmax(dim=-1) * keep) @ value
    assert_same_with_gradients(ours, theirs, inputs)


@pytest.mark.parametrize(("stays", "hours"), [(1, 1), (19, 7)])
def test_pooling(stays, hours):
    shapes = (stays, hours, 3, 11), (3, 11, 5), (3, 11, 5), (3, hours, 5), (3, 1, 5)
    h, of_own, of_last, offset, query = inputs = [
        torch.randn(shape, requires_grad=True) for shape in shapes
    ]
    keys = torch.einsum("stcu,cuk->sctk", h, of_own) + offset
    keys = keys + torch.einsum("scu,cuk->sck", h[:, -1], of_last)[:, :, None]
    shares = (keys.tanh() * query).sum(dim=3).softmax(dim=2)
    theirs = torch.einsum("sct,stcu->scu", shares, h)
    assert_same_with_gradients(layers.pool(*inputs), theirs, inputs)


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.5])
@pytest.mark.parametrize("shape", [(3, 100_001), (3, 11, 9_091)])
def test_dropout_drops_its_share_of_each_stay_and_keeps_the_mean(rate, shape):
    out = dropout.Dropout(rate)(torch.ones(shape)).flatten(1)
    assert (out == 0).float().mean(dim=1).tolist() == pytest.approx([rate] * 3, abs=0.007)
    assert out.mean() == pytest.approx(1, abs=0.007)
    assert out.corrcoef().triu(1).abs().max() < 0.02
