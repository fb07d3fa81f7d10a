"""The compiled and the portable layers, against PyTorch's own."""

import pytest
import torch
from torch import nn
from torch.nn.functional import scaled_dot_product_attention

from protodoctor.models.nn import dropout as noise
from protodoctor.models.nn import layers as ops
from protodoctor.models.nn._kernels.layout import from_lanes, to_lanes

TORCH_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "plain": nn.RNN}


@pytest.fixture(params=["compiled", "portable"], autouse=True)
def engine(request, monkeypatch):
    torch.manual_seed(0)
    if request.param == "portable":
        monkeypatch.setattr(ops, "is_compiled", lambda tensor: False)


def assert_same_with_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    pull = torch.randn_like(ours)
    pairs = zip(*(torch.autograd.grad(out, inputs, pull) for out in (ours, theirs)), strict=True)
    for found, expected in pairs:
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def one_torch_layer_per_channel(layer, x, units, directions, last_only):
    outputs = []
    for k, (start, stop) in enumerate(zip(layer.starts, layer.starts[1:], strict=False)):
        twin = TORCH_LAYERS[layer.cell](
            int(stop - start), units, batch_first=True, bidirectional=directions == 2
        )
        weights = {}
        for d, suffix in enumerate(["", "_reverse"][:directions]):
            weights[f"weight_ih_l0{suffix}"] = layer.input_weight[d, start:stop].T
            weights[f"weight_hh_l0{suffix}"] = layer.state_weight[d, k].T
            weights[f"bias_ih_l0{suffix}"] = layer.input_bias[d, k, 0]
            weights[f"bias_hh_l0{suffix}"] = layer.state_bias[d, k, 0]
        weights = {name: weight.contiguous() for name, weight in weights.items()}
        every, final = torch.func.functional_call(twin, weights, x[..., start:stop])
        final = final[0] if layer.cell == "lstm" else final
        outputs.append(final.transpose(0, 1).flatten(1)[:, None] if last_only else every)
    return torch.stack(outputs, dim=2)


@pytest.mark.parametrize("cell", TORCH_LAYERS)
@pytest.mark.parametrize("directions", [1, 2])
@pytest.mark.parametrize("last_only", [False, True])
@pytest.mark.parametrize(("stays", "hours", "units"), [(1, 1, 3), (19, 11, 8), (33, 5, 13)])
def test_recurrent_layer(cell, directions, last_only, stays, hours, units):
    widths = [2, 14, 1]
    layer = ops.ChannelwiseRecurrent(cell, widths, units, directions)
    x = torch.randn(stays, hours, sum(widths), requires_grad=True)
    ours = from_lanes(layer(to_lanes(x), last_only), stays)
    theirs = one_torch_layer_per_channel(layer, x, units, directions, last_only)
    assert_same_with_gradients(ours, theirs, [x, *layer.parameters()])


@pytest.mark.parametrize("cell", TORCH_LAYERS)
def test_recurrent_layer_saturates_on_extreme_values_and_passes_nan_on(cell):
    layer = ops.ChannelwiseRecurrent(cell, [1], 4)
    x = torch.tensor([1e6, -1e6, 0, torch.nan]).view(4, 1, 1).expand(-1, 3, -1)
    theirs = one_torch_layer_per_channel(layer, x, 4, 1, False)
    torch.testing.assert_close(from_lanes(layer(to_lanes(x)), 4), theirs, equal_nan=True)


def test_linear_with_a_weight_per_group():
    shapes = (18, 3, 101, 5), (3, 5, 9), (3, 1, 9)
    x, weight, bias = (torch.randn(shape, requires_grad=True) for shape in shapes)
    ours = from_lanes(ops.linear(to_lanes(x), weight, bias), 18)
    assert_same_with_gradients(ours, x @ weight + bias, [x, weight, bias])


@pytest.mark.parametrize("drop", [0, 0.5])
def test_attention(drop):
    shapes = (18, 2, 3, 5), (18, 2, 17, 5), (18, 2, 17, 9)
    query, key, value = inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    lanes = [to_lanes(tensor) for tensor in inputs]
    torch.manual_seed(1)
    ours = from_lanes(ops.attend(*lanes, scale=0.7, drop=drop), 18)
    theirs = scaled_dot_product_attention(query, key, value, scale=0.7)
    if drop:
        torch.manual_seed(1)
        keep = noise.dropout_mask((len(lanes[0]), 2, 3, 17, lanes[0].shape[-1]), drop, query)
        theirs = ((query @ key.mT * 0.7).softmax(dim=-1) * from_lanes(keep, 18)) @ value
    assert_same_with_gradients(ours, theirs, inputs)


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    out = noise.Dropout(rate)(torch.ones(400_003))
    assert (out == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert out.mean() == pytest.approx(1, abs=0.005)
